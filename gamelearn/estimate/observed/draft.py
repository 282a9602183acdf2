"""A draft of one player's payoff, by generalised least squares. It proposes edges on easy terms."""

from dataclasses import replace

import numpy as np

from gamelearn.estimate.observed.clusters import Groups, between_clusters
from gamelearn.estimate.observed.regression import Errors, fit
from gamelearn.estimate.observed.structure import Structure

ROUNDS = 5
SHORTLIST = 8  # new sources that a round looks at
MOST_LAGS = 4
MOST_COLUMNS = 200  # of edges


class Draft:
    """`chosen` holds the sources so far, each with the columns by which it enters.

    Among clusters, a draft either gives less weight to the noisy ones, or compares only `within` each.
    """

    def __init__(
        self,
        structure: Structure,
        position: int,
        payoff: np.ndarray,
        controls: np.ndarray,
        within: bool = False,
    ) -> None:
        self.structure, self.within, self.rows = structure, within, np.flatnonzero(~np.isnan(payoff))
        count, known = len(self.rows), payoff[self.rows]
        self.scale = known.std()
        self.payoff = (known - known.mean()) / self.scale
        self.own = np.concatenate([np.ones((1, count)), structure.table[:, position, self.rows]])
        controls = controls[:, self.rows] / np.maximum(np.abs(controls).max(axis=1, keepdims=True), 1e-300)
        self.base = np.concatenate([structure.patterns[:, self.rows], self.own, controls])
        self.lags = min(1 + count // 50, MOST_LAGS) * structure.lagged
        self.groups = None if structure.cluster is None else Groups(structure.cluster[self.rows[self.lags :]])
        self.chosen: dict[int, list[int]] = {}
        self.fit = fit(self.base, self.payoff, Errors(np.zeros(self.lags)).fitted_to(self.payoff))
        if self.groups:
            self._allow_for(self.groups)

    def propose(self, known: set[int], allowed: np.ndarray) -> None:
        self.chosen = {source: [] for source in sorted(known)}
        for _ in range(ROUNDS):
            if not self._extend([*self.chosen, *self._shortlist(allowed)]):
                break

    def drop(self, sources: list[int]) -> None:
        for source in sources:
            del self.chosen[source]
        self._refit()
        self._extend(list(self.chosen))

    def set_aside(self, effect: np.ndarray) -> None:
        """Take out a part of the payoff that is known from elsewhere."""
        self.payoff = self.payoff - effect
        self._refit()

    def effect(self, source: int) -> np.ndarray:
        """The fitted part of the payoff that a chosen source moves."""
        sources, used = list(self.chosen), self.chosen[source]
        start = len(self.base) + sum(len(self.chosen[other]) for other in sources[: sources.index(source)])
        return self.fit.coefficients[start : start + len(used)] @ self.columns(source)[used]

    def columns(self, source: int, unexplained: bool = False) -> np.ndarray:
        """An edge's columns; if `unexplained`, from what the shared controls leave of the source's action."""
        terms = self.structure.table[:, source]
        terms = self.structure.controls.residual(terms) if unexplained else terms
        products = self.own[:, None] * terms[:, self.rows]
        return products.reshape(-1, len(self.rows))[self.structure.shapes.order]

    def model(self, without: int = -1) -> np.ndarray:
        """The patterns in time, the own terms, the controls, and the chosen columns."""
        edges = [self.columns(source)[used] for source, used in self.chosen.items() if source != without]
        return np.concatenate([self.base, *edges])

    def pieces(self, values: np.ndarray) -> np.ndarray:
        """Whitened values, summed to parts that are independent of each other."""
        return self.groups.sums(values) if self.groups else values

    def _allow_for(self, groups: Groups) -> None:
        residual, drifting = self.fit.innovation, self.structure.drifting
        even = groups.centred if self.within else between_clusters(groups, residual, drifting)
        self.fit = fit(self.base, self.payoff, replace(self.fit.errors, even=even))

    def _refit(self) -> None:
        self.fit = fit(self.model(), self.payoff, self.fit.errors)

    def _shortlist(self, allowed: np.ndarray) -> list[int]:
        """From one product with the table, taking each column to be as long as is typical of its kind."""
        table, shapes = self.structure.table, self.structure.shapes
        candidates = np.setdiff1d(np.flatnonzero(allowed), list(self.chosen))
        if len(candidates) <= 2 * SHORTLIST:
            return candidates.tolist()
        weighted = np.zeros((table.shape[2], len(self.own)), np.float32)
        weighted[self.rows] = (self.own * self.fit.errors.transposed(self.fit.innovation)).T
        products = (table @ weighted)[:, candidates].transpose(1, 2, 0).reshape(len(candidates), -1)
        square = products[:, shapes.order].astype(float) ** 2
        square *= 0.455 / np.maximum(np.median(square, axis=0), 1e-100)  # the median of χ² with one degree
        merit = np.max(square / 2 + np.log(shapes.single), axis=1)
        return candidates[np.argsort(-merit, kind="stable")[:SHORTLIST]].tolist()

    def _crowding(self, columns: np.ndarray, residual: np.ndarray) -> np.ndarray | float:
        """How many samples of a cluster count as one, for each column."""
        if not self.groups:
            return 1.0
        parts = columns * residual
        alone, together = np.sum(parts**2, axis=1), np.sum(self.groups.sums(parts) ** 2, axis=1)
        crowding = np.maximum(together / np.maximum(alone, 1e-300), 1)
        return np.maximum(crowding, np.median(crowding))

    def _extend(self, sources: list[int]) -> bool:
        """Forward selection among the columns of `sources`. Returns whether it added any."""
        if not sources:
            return False
        whitened = self.fit.errors.whiten(np.concatenate([self.columns(source) for source in sources]))
        floor = 1e-8 * np.einsum("ks,ks->k", whitened, whitened) + 1e-20
        columns, residual = self.fit.span.residual(whitened), self.fit.innovation
        products, norms = columns @ residual, np.einsum("ks,ks->k", columns, columns)
        cost, entry = 2 - 2 * np.log(self.structure.shapes.single), -np.log(self.structure.level) / 2
        left, directions = residual @ residual, np.empty((0, len(columns)))
        crowding = self._crowding(columns, residual)
        for rank in range(self.fit.span.rank, min(len(residual) // 2, len(self.base) + MOST_COLUMNS)):
            if left < 1e-10 * len(residual):  # the table's rounding
                break
            gain = np.where(norms > floor, products**2, 0) / np.maximum(norms, floor)
            evidence = -(len(residual) - rank) * np.log(np.maximum(1 - gain / left, 1e-16))
            costs = np.concatenate([cost + entry * (source not in self.chosen) for source in sources])
            surplus = evidence / crowding - costs
            best = int(np.argmax(surplus))
            if surplus[best] <= 0:
                break
            self.chosen.setdefault(sources[best // len(cost)], []).append(best % len(cost))
            direction = (columns @ columns[best] - directions[:, best] @ directions) / np.sqrt(norms[best])
            products = products - direction * products[best] / np.sqrt(norms[best])
            norms, left = norms - direction**2, left - gain[best]
            directions = np.vstack([directions, direction])
        if len(directions):
            self._refit()
        return bool(len(directions))
