"""How the samples of one replicate hang together, as far as the actions and the clusters tell."""

from functools import cached_property

import numpy as np

from gamelearn.estimate.design import Design
from gamelearn.estimate.observed.clusters import Groups
from gamelearn.estimate.observed.evidence import Shapes
from gamelearn.estimate.observed.patterns import patterns
from gamelearn.estimate.observed.regression import Span
from gamelearn.estimate.observed.series import serial_players, standard
from gamelearn.model.basis import DEFAULT_ORDER, Basis

FALSE_EDGES = 0.1  # expected in a whole graph, at most
WITHIN = 0.15  # the share of the actions' variance from which comparisons within clusters are worth making
LOOSEST = 2e-3  # chance of a false edge for a pair of players, however few they are


class Structure:
    """Of the samples at `rows`, which are in the order of time. It reads no payoff, so players share it."""

    def __init__(self, design: Design, distinct: bool = False) -> None:
        rows = np.unique(design.first) if distinct else np.arange(len(design.actions))
        if (labels := design.samples["sample"].values).dtype.kind in "iufM":  # text comes sorted from a table
            rows = rows[np.argsort(labels[rows], kind="stable")]
        self._design, self.rows, players = design, rows, len(design.players)
        whole = np.array_equal(rows, np.arange(len(design.actions)))
        self._actions = design.actions if whole else design.actions[rows]
        self.level = min(FALSE_EDGES / max(players * (players - 1), 1), LOOSEST)
        self.cluster = design.samples["cluster"].values[rows] if "cluster" in design.samples else None
        if self.cluster is None:
            self.serial = serial_players(self._actions)
            self.lagged = self.ordered = bool(self.serial.any())
        else:
            groups, actions = Groups(self.cluster), standard(self._actions.reshape(len(rows), -1)).T
            within = groups.centred(actions)
            within[np.abs(within) < 1e-9] = 0
            self._means = groups.means(actions)
            self.serial = serial_players(within.T.reshape(self._actions.shape))
            self.lagged = bool(self.serial.any())  # an error may carry over to the next sample
            self.drifting = bool(serial_players(self._means.T.reshape(-1, *self._actions.shape[1:])).any())
            self.ordered = self.lagged or self.drifting  # or to the next cluster

    @property
    def independent(self) -> bool:
        return self.cluster is None and not self.ordered

    @cached_property
    def varies_within(self) -> bool:
        """Whether actions differ enough within clusters, beyond what the controls explain."""
        if self.cluster is None:
            return False
        rest = Groups(self.cluster).centred(self.controls.residual(self.table[0]))
        return bool(np.median(rest.var(axis=1)) > WITHIN)

    @cached_property
    def shapes(self) -> Shapes:
        degrees = self._basis.degrees.sum(axis=1)
        return Shapes(degrees, degrees[1:])

    @cached_property
    def table(self) -> np.ndarray:
        """(term, player, sample): orthonormal polynomials of each action, without the constant."""
        samples, players, _ = self._actions.shape
        table = np.zeros((self._basis.size - 1, players, samples), np.float32)
        for player in range(players):
            x = _bridged(self._actions[:, player]) if self.serial[player] else self._actions[:, player]
            if (known := ~np.isnan(x).any(axis=1)).any():
                x = x[known] - x[known].min(axis=0)
                table[:, player, known] = _orthonormal(self._basis(x / np.maximum(x.max(axis=0), 1e-300)))
        return table

    @cached_property
    def controls(self) -> Span:
        shared = self._design.shared_controls[:, self.rows]
        return Span(np.concatenate([np.ones((1, len(self.rows))), standard(shared.T).T]))

    @cached_property
    def persistence(self) -> np.ndarray:
        """Each action's correlation with the previous one."""
        linear = self.table[0]
        return np.abs(np.einsum("ps,ps->p", linear[:, 1:], linear[:, :-1])) / linear.shape[1]

    @cached_property
    def patterns(self) -> np.ndarray:
        """(pattern, sample)"""
        if self.cluster is None:
            return patterns(self.table[0, self.serial])
        if not self.drifting:
            return np.empty((0, len(self.rows)))
        return patterns(standard(self._means.T).T)[:, Groups(self.cluster).index]

    @cached_property
    def _basis(self) -> Basis:
        decisions = self._actions.shape[2]
        return Basis("legendre", DEFAULT_ORDER[decisions], decisions)


def _bridged(series: np.ndarray) -> np.ndarray:
    """With gaps filled from both sides. The mean would put a jump into the series."""
    result, time = series.copy(), np.arange(len(series))
    for column in result.T:
        if (known := ~np.isnan(column)).any():
            column[:] = np.interp(time, time[known], column[known])
    return result


def _orthonormal(terms: np.ndarray) -> np.ndarray:
    """From (sample, term) to (term, sample), less the first. A term that adds nothing becomes 0."""
    result = terms.T.copy()
    for at, term in enumerate(result):
        term -= (result[:at] @ term / len(term)) @ result[:at]
        spread = np.sqrt(np.mean(term**2))
        term *= 1 / spread if spread > 1e-6 else 0
    return result[1:]
