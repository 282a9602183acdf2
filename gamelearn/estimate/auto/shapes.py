"""Empirical Bayes: the slab that fits a game's edges, which tend to share a few shapes."""

import numpy as np
from scipy.special import comb, logsumexp

from gamelearn.estimate.auto.slab import COUNTS, Slab
from gamelearn.estimate.constants import BROAD, EDGES_PER_SHAPE, MOST_SHAPES, RANK

TURNS = 12


def learn_slab(coefficients: np.ndarray, noise: np.ndarray, broad: Slab) -> Slab:
    """By expectation-maximisation, from `coefficients` (edge, column) with noise of variance `noise` (edge)."""
    size = coefficients.shape[1]
    energy = np.maximum(np.sum(coefficients**2, axis=1) - size * noise, 10 * noise)
    # Shapes are only so alike, and a precise edge must not outweigh all others.
    unit, noise = coefficients / np.sqrt(energy)[:, None], np.maximum(noise / energy, 1e-3)
    usual = np.maximum(np.mean(unit**2 - noise[:, None], axis=0), 0) + 0.1 * np.diag(broad.shapes[1])
    usual /= usual.sum()
    fixed = np.array([*(_likelihood(unit, noise, shape) for shape in [*broad.shapes, np.diag(usual)])])
    fixed = np.vstack([fixed, _singles(unit, noise)])

    learned = [0.7 * np.outer(seed, seed) + 0.3 * np.diag(usual) for seed in _seeds(unit)]
    weights = np.ones(len(learned) + len(fixed))
    for turn in range(TURNS + 1):
        scores = np.vstack([*(_likelihood(unit, noise, shape) for shape in learned), fixed])
        scores += np.log(weights[:, None] / weights.sum())
        members = np.exp(scores - logsumexp(scores, axis=0))
        weights = members.sum(axis=1) + 0.1
        if turn == TURNS:
            break
        learned = [
            _refit(unit, noise, shape, share, usual) for shape, share in zip(learned, members, strict=False)
        ]
        if turn in (TURNS // 2, TURNS - 2):  # a shape must gain more than its free parameters would by chance
            gains = np.sum(members * (scores - logsumexp(scores[len(learned) :], axis=0)), axis=1)
            keep = (gains > 2.5 * size) | (np.arange(len(gains)) >= len(learned))
            learned, weights = (
                [shape for shape, kept in zip(learned, keep, strict=False) if kept],
                weights[keep],
            )

    floor = np.concatenate([np.zeros(len(learned)), broad.shape_weights, [0], broad.weights[-len(COUNTS) :]])
    return Slab(
        np.array([*learned, *broad.shapes, np.diag(usual)]),
        (1 - BROAD) * weights / weights.sum() + BROAD * floor,
    )


def _seeds(unit: np.ndarray) -> list[np.ndarray]:
    """Directions of edges that many others, not yet covered, point along."""
    directions = unit / np.linalg.norm(unit, axis=1, keepdims=True)
    alike, covered, seeds = (directions @ directions.T) ** 8, np.zeros(len(unit)), []
    for _ in range(min(MOST_SHAPES, len(unit) // EDGES_PER_SHAPE)):
        best = np.argmax(np.maximum(alike, covered).sum(axis=1))
        covered = np.maximum(covered, alike[best])
        seeds.append(directions[best])
    return seeds


def _likelihood(unit: np.ndarray, noise: np.ndarray, shape: np.ndarray) -> np.ndarray:
    variances, axes = np.linalg.eigh(shape)
    total = variances + noise[:, None]
    return -np.sum((unit @ axes) ** 2 / total + np.log(total), axis=1) / 2


def _singles(unit: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The likelihoods (count, edge) of 1, 2, ... single columns, averaged over which they are."""
    noise = noise[:, None]
    totals = noise + np.append(1 / COUNTS, 0)[:, None, None]
    densities = -(unit**2 / totals + np.log(totals)) / 2
    sums = np.full((len(COUNTS) + 1, len(COUNTS), len(unit)), -np.inf)  # over the subsets of each size so far
    sums[0] = densities[-1].sum(axis=1)
    for odds in np.moveaxis(densities[:-1] - densities[-1], -1, 0):
        sums[1:] = np.logaddexp(sums[1:], sums[:-1] + odds)
    return sums[COUNTS, COUNTS - 1] - np.log(comb(unit.shape[1], COUNTS))[:, None]


def _refit(
    unit: np.ndarray, noise: np.ndarray, shape: np.ndarray, share: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    variances, axes = np.linalg.eigh(shape)
    gain = variances / (variances + noise[:, None])
    means = (unit @ axes * gain) @ axes.T
    moments = (means.T * share) @ means + (axes * (share * noise @ gain)) @ axes.T + 0.3 * np.diag(usual)
    variances, axes = np.linalg.eigh(moments)
    main = (axes[:, -RANK:] * variances[-RANK:]) @ axes[:, -RANK:].T
    shape = main + np.diag(np.diag(moments - main) + 0.1 * usual)
    return shape / np.trace(shape)
