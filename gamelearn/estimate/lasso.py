"""The paper's estimator: for each player, the exact minimiser of (1/N) ‖u − Φθ − Ψβ‖² + λ ‖β‖₁."""

import numpy as np
from scipy.special import ndtri

from gamelearn.estimate import working_set
from gamelearn.estimate.constants import WORST_R2
from gamelearn.estimate.controls import PlayerControls, filled
from gamelearn.estimate.design import Design
from gamelearn.estimate.scan import SCAN_VALUES, peaks, scan, screen, weigh
from gamelearn.model.basis import NUDGE, Basis
from gamelearn.model.game import to_unit
from gamelearn.model.status import CANNOT_TELL, FAILED, FITTED, NO_NEIGHBORS, WORSE_THAN_CONSTANT

NEWCOMERS = 12  # candidates that join at once, unless there are more already
WAVY = 0.75  # a smaller share of a fit in the lower terms calls for a scan of all terms in some samples
GROUP_VALUES = 2**22  # most numbers in the unpenalised columns of players that are fitted together


class Lasso:
    """Fits tiles of players. `penalty` is λ for each player, or None for the scaled lasso."""

    def __init__(self, design: Design, basis: Basis, penalty: np.ndarray | None) -> None:
        self.design, self.basis, self.penalty = design, basis, penalty
        self.knots = design.bounds
        self.table = design.terms(basis, self.knots)
        self.scan_table = self.table.astype(np.float32)
        self.norms = np.sqrt(np.vecdot(self.table, self.table).max(axis=0))
        self.derivatives = self._derivatives()
        width = np.diff(self.knots)[..., 0]
        self.steepness = design.varies[:, None] / np.where(width > 0, width, np.inf)  # (player, decision)

    def fit(self, tile: np.ndarray) -> list[dict]:
        others, players, samples = self.table.shape
        columns = self.basis.size + len(self.design.controls.names)
        step = max(
            1, min(SCAN_VALUES // (self.basis.size * others * players), GROUP_VALUES // (columns * samples))
        )
        payoffs, fits = self.design.payoffs(tile), []
        for start in range(0, len(tile), step):
            group = _Group(self, tile[start : start + step], payoffs[start : start + step])
            group.optimise()
            fits += group.results()
        return fits

    def _derivatives(self) -> np.ndarray:
        """Of the table (decision, term, player, sample), in unit coordinates. A missing action has their mean."""
        result = np.empty((self.basis.decisions, *self.table.shape), np.float32)
        step = max(1, 2**16 // self.table[:, 0].size)
        for part in (slice(start, start + step) for start in range(0, len(self.knots), step)):
            t = to_unit(self.design.actions[:, part], self.knots[part]).swapaxes(0, 1)
            for d, nudge in enumerate(NUDGE * np.eye(self.basis.decisions)):
                change = np.moveaxis(self.basis(np.add(t, nudge, order="C")), -1, 0)[1:]
                change -= self.table[:, part]
                np.multiply(
                    filled(change) if self.design.incomplete else change, 1 / NUDGE, out=result[d, :, part]
                )
        return result


class _Group:
    """The problems of a few players, each with its payoff scaled to unit spread. Arrays start with the player."""

    def __init__(self, lasso: Lasso, positions: np.ndarray, payoffs: np.ndarray) -> None:
        self.lasso, self.positions, design = lasso, positions, lasso.design
        known = ~np.isnan(payoffs)
        self.rows, observed = known.sum(axis=1), np.where(known, payoffs, 0)
        self.own = np.empty((len(positions), lasso.basis.size, known.shape[1]))
        self.own[:, 0] = known
        np.multiply(lasso.table[:, positions].swapaxes(0, 1), self.own[:, :1], out=self.own[:, 1:])
        self.controls = [design.controls.of(at) for at in positions] if design.controls.names else []
        columns = self.own
        if self.controls:
            columns = np.hstack([columns, np.array([*map(_columns, self.controls)]) * known[:, None]])
        self.nuisance, self.to_columns, self.rank = _orthonormal(columns)
        self.reasons = [
            design.obstacle(y[seen], rank) for y, seen, rank in zip(payoffs, known, self.rank, strict=True)
        ]

        size, rows = np.abs(observed).max(axis=1), np.maximum(self.rows, 1)
        size[size == 0] = 1
        observed /= size[:, None]  # or squares could overflow
        shares = np.vecdot(self.nuisance, observed[:, None])
        payoff = observed - (shares[:, None] @ self.nuisance)[:, 0]
        spread = np.sqrt(np.vecdot(payoff, payoff) / rows)
        payoff[spread <= 1e-13], spread[spread <= 1e-13] = 0, 1  # only rounding is left
        self.scale, self.shares, self.payoff = (
            size * spread,
            shares / spread[:, None],
            payoff / spread[:, None],
        )
        observed -= self.own[:, 0] * (observed.sum(axis=1) / rows)[:, None]
        self.variance = np.vecdot(observed, observed) / rows / spread**2

        if lasso.penalty is None:
            self.floor, self.ratio = np.full(len(rows), 1e-6), self._noise_ratio()
        else:
            self.floor, self.ratio = lasso.penalty[positions] / 2 / self.scale, np.zeros(len(rows))
        self.threshold, self.largest = np.maximum(self.floor, self.ratio), np.zeros(len(rows))
        self.residual, self.absorbed = self.payoff.copy(), np.zeros_like(shares)
        self.candidates = [np.empty(0, np.int64)] * len(rows)
        self.beta = [np.empty((0, lasso.basis.size, lasso.basis.size - 1))] * len(rows)

    def _noise_ratio(self) -> np.ndarray:
        """The correlation with noise of unit sd that no column of any player exceeds, but with chance 1/√N."""
        others, players, samples = self.lasso.table.shape
        rows, columns = np.maximum(self.rows, 2), (others + 1) * others * players**2
        # Terms are near unit size only for evenly spread actions.
        size = np.maximum(1, np.vecdot(self.own, self.own).mean(axis=1) / rows)
        size *= max(1.0, np.mean(self.lasso.norms**2) / samples)
        return -ndtri(0.5 / np.sqrt(rows) / columns) * np.sqrt(size / rows)

    def optimise(self) -> None:
        """Partial scans find most neighbours, so the first full scan is usually also the last."""
        size, waiting = self.lasso.basis.size, [i for i, reason in enumerate(self.reasons) if not reason]
        lower, samples = size // 2 + 1, self.payoff.shape[1]
        waiting = self._scan(waiting, lower, samples)
        self._scan([i for i in waiting if self._is_wavy(i, lower)], size, samples // 4 + 1)
        while waiting:
            waiting = self._scan(waiting, size, samples)

    def _is_wavy(self, i: int, lower: int) -> bool:
        """Whether much of the fit so far lies past the `lower` terms, so that other edges may lie there alone."""
        energy = self.beta[i] ** 2
        return bool(energy[:, :lower, : lower - 1].sum() < WAVY * energy.sum())

    def _scan(self, players: list[int], terms: int, samples: int) -> list[int]:
        """Scan the first terms in the first samples, and refit. Returns the players whose optimum is not certain."""
        table = self.lasso.scan_table
        if not players:
            return []
        part = table[: terms - 1, :, :samples]
        products = scan(weigh(self.own, self.residual, np.array(players), terms)[..., :samples], part)
        found = peaks(products.reshape(len(players), -1, products.shape[-1])) * (table.shape[2] / samples)
        whole = part.shape == table.shape
        return [i for i, peak in zip(players, found, strict=True) if not self._refine(i, peak, whole)]

    def _refine(self, i: int, peak: np.ndarray, whole: bool) -> bool:
        """Use a scan's largest product for each source. Returns whether the optimum is certain."""
        lasso, own, residual, rows = self.lasso, self.own[i], self.residual[i], self.rows[i]
        scanned, moved = residual.copy(), False
        self._drop_unused(i)
        peak[self.positions[i]] = -np.inf
        while True:
            level, peak[self.candidates[i]] = self.threshold[i] * rows, -np.inf
            suspects, sizes = screen(own, residual, scanned, peak, lasso.norms, level)
            if moved and len(suspects) > max(64, len(peak) // 4):  # checking them costs as much as a scan
                return False
            if moved and len(suspects):
                sizes = working_set.pulls(own, residual, lasso.table, suspects).max(axis=(1, 2))
            violators = np.empty(max(NEWCOMERS, len(self.candidates[i])), np.int64)
            if not (count := working_set.worst(sizes, level, violators)):
                return whole
            self._solve(i, suspects[violators[:count]])
            if not whole:
                return False
            moved = True

    def _solve(self, i: int, more: np.ndarray) -> None:
        candidates = np.concatenate([self.candidates[i], more])
        beta = np.concatenate([self.beta[i], np.zeros((len(more), *self.beta[i].shape[1:]))])
        self.residual[i], self.threshold[i], self.largest[i], self.absorbed[i] = working_set.solve(
            self.own[i], self.lasso.table, self.nuisance[i], self.payoff[i], self.rows[i],
            candidates, beta, self.floor[i], self.ratio[i],
        )  # fmt: skip
        self.candidates[i], self.beta[i] = candidates, beta

    def _drop_unused(self, i: int) -> None:
        if not (used := self.beta[i].any(axis=(1, 2))).all():
            self.candidates[i], self.beta[i] = self.candidates[i][used], self.beta[i][used]

    def results(self) -> list[dict]:
        energy, aligned = np.vecdot(self.residual, self.residual), np.vecdot(self.residual, self.payoff)
        shrink = self.threshold / np.maximum(self.largest, self.threshold)  # makes the residual dual feasible
        gaps = ((1 + shrink**2) * energy - 2 * shrink * aligned) / np.maximum(self.rows, 1)
        gaps += 2 * self.threshold * [np.abs(beta).sum() for beta in self.beta]
        unpenalised = np.vecdot(self.to_columns, (self.shares - self.absorbed)[:, None]) * self.scale[:, None]
        # By generalised cross-validation. A lasso's degrees of freedom are its non-zero coefficients.
        free = self.rows - self.rank - [np.count_nonzero(beta) for beta in self.beta]
        free = np.where((free > 0) & [not reason for reason in self.reasons], free, np.nan)
        r2 = 1 - energy * self.rows / free**2 / self.variance
        each = zip(unpenalised, gaps.tolist(), r2.tolist(), strict=True)
        return [self._result(i, *values) for i, values in enumerate(each)]

    def _result(self, i: int, unpenalised: np.ndarray, gap: float, r2: float) -> dict:
        self._drop_unused(i)
        order = self.candidates[i].argsort()
        lasso, source, scale, rows = (
            self.lasso,
            self.candidates[i][order],
            float(self.scale[i]),
            int(self.rows[i]),
        )
        own, coefficient, reason = (
            unpenalised[: lasso.basis.size],
            scale * self.beta[i][order],
            self.reasons[i],
        )
        status = CANNOT_TELL if reason else FITTED if len(source) else NO_NEIGHBORS
        if r2 < WORST_R2:
            status, reason = FAILED, WORSE_THAN_CONSTANT
        if not gap <= 1e-6:
            status, reason = FAILED, "the solver did not converge"
        result = {
            "source": source,
            "coefficient": coefficient,
            "own": own if rows else np.full(len(own), np.nan),
            "status": status,
            "reason": reason,
            "samples_used": rows,
            "penalty": 2 * self.threshold[i] * scale,
            "duality_gap": min(max(gap, 0.0) * scale * scale, 1e308),
            "r2": r2,
        }
        if status in (FITTED, NO_NEIGHBORS):
            slopes = working_set.slopes(
                self.own[i],
                lasso.table,
                lasso.derivatives,
                lasso.steepness,
                self.positions[i],
                own,
                source,
                coefficient,
            )
            result["slope"], result["own_slope"] = slopes[:-1], slopes[-1]
        if self.controls:
            result["control_coefficient"], at_means = _effects(self.controls[i], unpenalised[len(own) :])
            own[0] += at_means
        return result


def _orthonormal(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each player: orthonormal rows that span its columns, padded with zeros; the map from their weights to
    the least weights of the columns; and the rank."""
    values, vectors = np.linalg.eigh(columns @ columns.swapaxes(1, 2))
    sound = values[:, 0] > 1e-3 * values[:, -1]  # the Gram matrix squares the condition number
    maps = vectors * sound[:, None, None] / np.sqrt(np.where(sound[:, None], values, 1))[:, None]
    rows, ranks = maps.swapaxes(1, 2) @ columns, np.full(len(columns), columns.shape[1])
    for i in np.flatnonzero(~sound):
        left, values, right = np.linalg.svd(columns[i].T, full_matrices=False)
        ranks[i] = rank = np.sum(values > 1e-10 * values[0])
        rows[i, :rank], maps[i, :, :rank] = left[:, :rank].T, right[:rank].T / values[:rank]
    return rows, maps, ranks


def _columns(controls: PlayerControls) -> np.ndarray:
    labels = (label for label in controls.labels if not label.optional)
    return np.vstack(
        [controls.quantities, *(np.arange(len(each.slots) + 1)[:, None] == each.codes for each in labels)]
    )


def _effects(controls: PlayerControls, weights: np.ndarray) -> tuple[np.ndarray, float]:
    sizes = {at: len(label.slots) + 1 for at, label in enumerate(controls.labels) if not label.optional}
    slopes, *effects = np.split(weights, np.cumsum([len(controls.quantities), *sizes.values()])[:-1])
    return controls.coefficients(slopes, dict(zip(sizes, effects, strict=True)))
