"""The prior on a term's coefficients: a mixture of Gaussian shapes, and of a few single columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import comb

from gamelearn.estimate.constants import SCALES, SINGLES

COUNTS = np.arange(1, SINGLES + 1)


@dataclass(frozen=True, eq=False)
class Slab:
    shapes: np.ndarray  # (shape, column, column): covariances of trace 1
    weights: np.ndarray  # of each shape, and then of 1, 2, ... single columns

    @property
    def shape_weights(self) -> np.ndarray:
        return self.weights[:-SINGLES]

    @cached_property
    def singles(self) -> tuple[float, float]:
        """The chance that a term is single columns, and their mean number."""
        weights = self.weights[-SINGLES:]
        return float(weights.sum()), float(weights @ COUNTS / weights.sum())

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What `evidence.weigh` takes. A state is a shape at a scale."""
        size, states = self.shapes.shape[-1], np.concatenate([scale * self.shapes for scale in SCALES])
        precisions, choices = np.linalg.inv(states), comb(size, COUNTS)
        diagonals = np.zeros((size + 1, size + 1, len(states)))
        row, column = np.tril_indices(size)
        diagonals[row - column, column] = precisions[:, row, column].T
        return (
            diagonals.reshape(size + 1, -1),
            np.log(np.tile(self.shape_weights, len(SCALES)) / len(SCALES)) - np.linalg.slogdet(states)[1] / 2,
            np.where(choices > 0, np.log(self.weights[-SINGLES:] / np.maximum(choices, 1)), -1e100),
        )

    @cached_property
    def axes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each shape's variances (shape, axis) along its principal axes (shape × axis, column)."""
        variances, axes = np.linalg.eigh(self.shapes)
        return variances, axes.swapaxes(1, 2).reshape(-1, axes.shape[-1]).astype(np.float32)

    @cached_property
    def screen(self) -> tuple[np.ndarray, np.ndarray]:
        """Gains (shape, column) and offsets that turn squared z-scores into rough log Bayes factors."""
        signal = 25 * np.diagonal(self.shapes, axis1=1, axis2=2)  # about the weakest term that can be found
        offset = np.log(self.shape_weights / self.shape_weights.max()) - np.log1p(signal).sum(axis=1) / 2
        return (signal / (1 + signal) / 2).astype(np.float32), offset.astype(np.float32)[:, None]


def broad_slab(left: np.ndarray, right: np.ndarray) -> Slab:
    """The slab before any data, for columns that multiply functions of these degrees."""
    product, total = np.maximum(left, 1.0) * right, left + right * 1.0
    profiles = [
        (0.22, product**-4),
        (0.16, product**-2),
        (0.04, product**-0.5),
        (0.10, total**-6),
        (0.05, right**-4.0 * 0.01 ** np.minimum(left, 1) * np.maximum(left, 1.0) ** -2),  # hardly strategic
        (0.05, 0.05**total),
        (0.04, 0.2**total),
        (0.04, 0.1 ** np.maximum(left, 1) * right**-3.0),  # the source's effect, scaled by the own action
    ]
    variances = np.array([np.maximum(profile / profile.sum(), 1e-9) for _, profile in profiles])
    weights = np.concatenate([[weight for weight, _ in profiles], 0.135 * 0.7**COUNTS])
    return Slab(variances[:, None] * np.eye(len(left)), weights / weights.sum())


def aggregate_slab(left: np.ndarray, right: np.ndarray) -> Slab:
    """Like the broad slab, but a third of the time an aggregate only adds to the payoff, as in a ridge regression."""
    broad, linear = broad_slab(left, right), np.where(left + right == 1, 1, 1e-9)
    return Slab(np.concatenate([np.diag(linear)[None], broad.shapes]), np.append(1, 2 * broad.weights) / 3)
