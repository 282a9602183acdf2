"""The paper's estimator: for each player, the exact minimiser of (1/N) ‖u − Φθ − Ψβ‖² + λ ‖β‖₁."""

import numpy as np
from scipy.linalg import norm
from scipy.special import ndtri

from gamelearn.estimate import working_set
from gamelearn.estimate.constants import WORST_R2
from gamelearn.estimate.design import Design
from gamelearn.estimate.scan import SCAN_VALUES, scan
from gamelearn.model.basis import Basis
from gamelearn.model.status import CANNOT_TELL, FAILED, FITTED, NO_NEIGHBORS, WORSE_THAN_CONSTANT

NEWCOMERS = 12  # candidates that join at once, unless there are more already
SCAN_ERROR = 1e-5  # of a float32 inner product, relative to the norms of its factors


class Lasso:
    """Fits tiles of players. `penalty` is λ for each player, or None for the scaled lasso."""

    def __init__(self, design: Design, basis: Basis, penalty: np.ndarray | None) -> None:
        self.design, self.basis, self.penalty = design, basis, penalty
        self.knots = design.bounds
        self.table = design.terms(basis, self.knots)
        self.scan_table = self.table.astype(np.float32)
        self.norms = np.sqrt(np.einsum("cjs,cjs->cj", self.table, self.table).max(axis=0))

    def fit(self, tile: np.ndarray) -> list[dict]:
        others, players, samples = self.table.shape
        step = max(1, SCAN_VALUES // (self.basis.size * max(others * players, samples)))
        payoffs, fits = self.design.payoffs(tile), []
        for start in range(0, len(tile), step):
            group = [
                _Player(self, i, y) for i, y in zip(tile[start : start + step], payoffs[start:], strict=False)
            ]
            self._optimise([player for player in group if not player.reason])
            fits += [player.result() for player in group]
        return fits

    def _optimise(self, players: list["_Player"]) -> None:
        # The lower half of the own terms finds most neighbours, so the first full scan is usually also the last.
        own_terms = self.basis.size // 2 + 1
        while players:
            weighted = np.empty((len(players), own_terms, self.table.shape[2]), np.float32)
            for rows, player in zip(weighted, players, strict=True):
                np.multiply(player.own[:own_terms], player.residual, out=rows, casting="same_kind")
            products = scan(weighted, self.scan_table)
            peaks = working_set.peaks(products.reshape(len(players), -1, products.shape[-1]))
            whole = own_terms == self.basis.size
            players = [
                player for player, peak in zip(players, peaks, strict=True) if not player.refine(peak, whole)
            ]
            own_terms = self.basis.size


class _Player:
    """One player's problem, with the payoff scaled to unit spread."""

    def __init__(self, lasso: Lasso, position: int, payoff: np.ndarray) -> None:
        self.lasso, self.position = lasso, position
        known = ~np.isnan(payoff)
        self.rows = int(known.sum())
        self.own = np.concatenate([known[None], lasso.table[:, position] * known])
        self.observed = np.where(known, payoff, 0)
        self.candidates = np.empty(0, np.int64)
        self.beta = np.empty((0, lasso.basis.size, lasso.basis.size - 1))

        self.controls = lasso.design.controls.of(position)
        self.labels = {at: label for at, label in enumerate(self.controls.labels) if not label.optional}
        indicators = [
            np.arange(len(label.slots) + 1)[:, None] == label.codes for label in self.labels.values()
        ]
        controls = np.vstack([self.controls.quantities, *indicators]) * known
        left, values, right = np.linalg.svd(np.concatenate([self.own, controls]).T, full_matrices=False)
        rank = int(np.sum(values > 1e-10 * values[0]))
        self.nuisance = np.ascontiguousarray(left[:, :rank].T)
        self.to_own = right[:rank].T / values[:rank]
        payoff = self.observed - (self.nuisance @ self.observed) @ self.nuisance
        self.reason = lasso.design.obstacle(self.observed[known], rank)
        self.scale = float(norm(payoff) / np.sqrt(max(self.rows, 1)))
        if self.scale <= 1e-13 * np.abs(self.observed).max():  # only rounding is left
            payoff, self.scale = np.zeros_like(payoff), float(np.abs(self.observed).max()) or 1.0
        self.payoff = self.residual = payoff / self.scale

        if lasso.penalty is None:
            self.floor, self.ratio = 1e-6, self._noise_ratio()
        else:
            self.floor, self.ratio = lasso.penalty[position] / 2 / self.scale, 0.0
        self.threshold, self.largest = max(self.floor, self.ratio), 0.0

    def _noise_ratio(self) -> float:
        """The correlation with noise of unit sd that no column of any player exceeds, but with chance 1/√N."""
        others, players, samples = self.lasso.table.shape
        rows = max(self.rows, 2)
        columns = len(self.own) * others * players**2
        # Terms are near unit size only for evenly spread actions.
        size = max(1.0, float(np.mean(self.own**2)) * samples / rows) * max(
            1.0, np.mean(self.lasso.norms**2) / samples
        )
        return float(-ndtri(0.5 / np.sqrt(rows) / columns) * np.sqrt(size / rows))

    def refine(self, peak: np.ndarray, whole: bool) -> bool:
        """Use a scan's largest product for each source. Returns whether the optimum is certain."""
        scanned, lasso, used = self.residual, self.lasso, self.beta.any(axis=(1, 2))
        self.candidates, self.beta = self.candidates[used], self.beta[used]
        peak[self.position] = -np.inf
        while True:
            peak[self.candidates] = -np.inf
            bound = peak + lasso.norms * working_set.drift(self.own, self.residual, scanned, SCAN_ERROR)
            suspects = (bound > self.threshold * self.rows).nonzero()[0]
            if self.residual is scanned:
                sizes = bound[suspects]
            elif len(suspects) > max(64, len(peak) // 4):  # checking them costs as much as a scan
                return False
            else:
                sizes = working_set.pulls(self.own, self.residual, lasso.table, suspects).max(axis=(1, 2))
            worst = (-sizes).argsort(kind="stable")[: max(NEWCOMERS, len(self.candidates))]
            violators = suspects[worst[sizes[worst] > self.threshold * self.rows]]
            if len(violators):
                self._solve(violators)
            if not (len(violators) and whole):
                return whole

    def _solve(self, more: np.ndarray) -> None:
        self.candidates = np.concatenate([self.candidates, more])
        self.beta = np.concatenate([self.beta, np.zeros((len(more), *self.beta.shape[1:]))])
        self.residual, self.threshold, self.largest = working_set.solve(
            self.own, self.lasso.table, self.nuisance, self.payoff, self.rows,
            self.candidates, self.beta, self.floor, self.ratio,
        )  # fmt: skip

    def result(self) -> dict:
        used = np.flatnonzero(self.beta.any(axis=(1, 2)))
        used = used[np.argsort(self.candidates[used])]
        source, coefficient = self.candidates[used], self.scale * self.beta[used]
        weights = coefficient.transpose(1, 2, 0).reshape(len(self.own), -1)
        terms = self.lasso.table[:, source].reshape(-1, self.own.shape[1])
        rest = self.observed - np.einsum("as,as->s", weights @ terms, self.own)
        unpenalised = self.to_own @ (self.nuisance @ rest)
        sizes = [
            len(self.own),
            len(self.controls.quantities),
            *(len(each.slots) + 1 for each in self.labels.values()),
        ]
        own, slopes, *effects = np.split(unpenalised, np.cumsum(sizes)[:-1])
        control, at_means = self.controls.coefficients(slopes, dict(zip(self.labels, effects, strict=True)))
        own[0] += at_means

        shrink = self.threshold / max(self.largest, self.threshold)  # makes the residual dual feasible
        energy, aligned = self.residual @ self.residual, self.residual @ self.payoff
        gap = ((1 + shrink**2) * energy - 2 * shrink * aligned) / max(self.rows, 1)
        gap += 2 * self.threshold * np.abs(self.beta).sum()
        status, reason = CANNOT_TELL if self.reason else FITTED if len(used) else NO_NEIGHBORS, self.reason
        if (r2 := self._r2(energy)) < WORST_R2:
            status, reason = FAILED, WORSE_THAN_CONSTANT
        if not gap <= 1e-6:
            status, reason = FAILED, "the solver did not converge"
        return {
            "source": source,
            "coefficient": coefficient,
            "own": own if self.rows else np.full(len(self.own), np.nan),
            "control_coefficient": control,
            "status": status,
            "reason": reason,
            "samples_used": self.rows,
            "penalty": 2 * self.threshold * self.scale,
            "duality_gap": min(max(gap, 0.0) * self.scale * self.scale, 1e308),
            "r2": r2,
        }

    def _r2(self, energy: float) -> float:
        """By generalised cross-validation. A lasso's degrees of freedom are its non-zero coefficients."""
        free = self.rows - len(self.nuisance) - np.count_nonzero(self.beta)
        if self.reason or free <= 0:
            return np.nan
        return float(1 - energy * self.rows / free**2 / (self.observed[self.own[0] > 0] / self.scale).var())
