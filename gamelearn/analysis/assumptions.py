"""A known game as the lasso sees it, and the paper's assumptions on one player's samples."""

from functools import cached_property
from itertools import product

import numpy as np
import xarray as xr
from scipy.linalg import orth, solve_triangular
from scipy.linalg.lapack import dpstrf

from gamelearn.errors import InputError
from gamelearn.estimate import working_set
from gamelearn.estimate.design import Design
from gamelearn.estimate.scan import SCAN_VALUES
from gamelearn.model.basis import FAMILIES, Basis, quadrature
from gamelearn.model.game import Game
from gamelearn.model.kernel import kernel

TAIL_ORDER = {1: 32, 2: 12, 3: 6, 4: 4}  # by decisions: how far a game of another family is expanded
ROUNDING = 1e-10  # relative size of a coefficient or an eigenvalue that counts as zero


class Truth:
    """One replicate's game and samples, in the lasso's basis."""

    def __init__(self, game: xr.Dataset, samples: xr.Dataset, basis: Basis) -> None:
        self.game, self.design, self.basis = Game.from_dataset(game), Design(samples), basis
        if not (
            np.array_equal(self.game.players, self.design.players)
            and np.array_equal(self.game.knots, self.design.bounds)
            and self.design.present.all()
            and not (self.game.joint_source.size or {"control", "player_control"} & set(samples))
        ):
            raise InputError("Expected a generated game and the samples that `query_oracle` drew from it.")
        self.table = self.design.terms(basis, self.design.bounds)
        self.scan_table = self.table.astype(np.float32)
        true = self.game.basis
        order = true.order if true.family == basis.family else TAIL_ORDER[basis.decisions]
        self.change = _change(true, Basis(basis.family, max(order, basis.order), basis.decisions))

    @cached_property
    def peak(self) -> float:
        """ψ̄, the largest value of a kept column on the box."""
        peaks = np.abs(FAMILIES[self.basis.family](np.linspace(0, 1, 4097), self.basis.order)).max(axis=0)
        return float(peaks[self.basis.degrees].prod(axis=1).max() ** 2)


class Player:
    """One player's true support S, with the own block projected out of its columns and its payoff."""

    def __init__(self, truth: Truth, position: int, payoff: np.ndarray) -> None:
        if np.isnan(payoff).any():
            raise InputError(f"The player {truth.game.players[position]!r} has missing payoffs.")
        self.truth, self.position = truth, position
        size, used = truth.basis.size, truth.game.source[position] >= 0
        self.source = truth.game.source[position, used]
        whole = truth.change @ truth.game.coefficient[position, used] @ truth.change[1:, 1:].T
        whole[np.abs(whole) < ROUNDING * np.abs(whole).max(initial=0)] = 0
        self.kept = whole[:, :size, : size - 1].copy()  # (neighbour, own term, other term)
        whole[:, :size, : size - 1] = 0
        self.tail = float(np.abs(whole).sum(axis=(1, 2)).max(initial=0))

        slot, own_term, other_term = np.nonzero(self.kept)
        self.support = own_term, other_term, self.source[slot]  # indexes the products of a scan
        self.beta = self.kept[slot, own_term, other_term]
        self.own = np.concatenate([np.ones((1, len(payoff))), truth.table[:, position]])
        self.nuisance = np.ascontiguousarray(orth(self.own.T, ROUNDING).T)
        self.columns = self._projected(self.own[own_term] * truth.table[self.support[1:]])
        self.payoff = self._projected(payoff)
        self.gram = self.columns @ self.columns.T / len(payoff)

    @cached_property
    def smallest_eigenvalue(self) -> float:
        """C_min; infinite for an empty support."""
        smallest = float(np.linalg.eigvalsh(self.gram).min(initial=np.inf))
        return smallest if smallest > ROUNDING else 0.0

    def duals(self) -> np.ndarray:
        """(column of S × own term, sample): their scan is H_SS⁻¹ H_{S·}. Empty where H_SS has no inverse."""
        if not self.smallest_eigenvalue:
            return np.empty((0, len(self.payoff)))
        duals = np.linalg.solve(self.gram, self.columns) / len(self.payoff)
        return (duals[:, None] * self.own).reshape(-1, len(self.payoff))

    def theory_penalty(self, sigma: float, incoherence: float) -> float:
        """Equation 26, with α held to [0, 1], where the paper defines it."""
        _, players, samples = self.truth.table.shape
        degree, alpha = len(self.source), np.clip(np.nan_to_num(incoherence), 0, 1)
        size = max(20 * np.sqrt(degree * self.tail), 10 * sigma * np.abs(self.beta).sum())
        reach = max(np.sqrt(np.log(max(degree, 1))), np.sqrt(np.log(players - degree)) / (1 - alpha / 2))
        # With neither noise nor tail it is zero, and the lasso needs a penalty above rounding.
        floor = 1e-6 * (float(np.linalg.norm(self.beta)) or 1.0)
        return max(floor, float(np.sqrt(2 / samples) * self.truth.peak * size * reach))

    def restricted(self, penalty: float) -> tuple[np.ndarray, np.ndarray]:
        """The lasso on S alone, and the rows (own term, sample) whose scan gives its dual variables."""
        samples, scale = len(self.payoff), float(self.payoff.std()) or 1.0
        beta, residual = np.zeros((len(self.beta), 1, 1)), self.payoff / scale
        if len(beta):  # each column of S stands as a candidate of its own
            residual, *_ = working_set.solve(
                np.ones((1, samples)), self.columns[None], self.nuisance, residual, samples,
                np.arange(len(beta)), beta, penalty / 2 / scale, 0.0,
            )  # fmt: skip
        return scale * beta.ravel(), self.own * residual * (2 * scale / samples / penalty)

    def error_bound(self, penalty: float) -> float:
        """(‖Ψ_Sᵀw/N‖₂ + λ √#S / 2) / C_min, with w the noise and the tail."""
        if not self.smallest_eigenvalue:
            return np.inf
        pull = self.columns @ self.payoff / len(self.payoff) - self.gram @ self.beta
        return float(np.linalg.norm(pull) + penalty * np.sqrt(len(pull)) / 2) / self.smallest_eigenvalue

    def _projected(self, rows: np.ndarray) -> np.ndarray:
        return rows - (rows @ self.nuisance.T) @ self.nuisance

    def margin(self, sizes: np.ndarray) -> float:
        """1 − the largest of a scan's sizes outside S."""
        sizes[self.support] = sizes[..., self.position] = 0
        return 1 - float(sizes.max())


def incoherences(players: list[Player]) -> list[float]:
    """α = 1 − ‖H_{SᶜS} H_SS⁻¹‖_∞ of each; NaN where H_SS has no inverse. They share their scans."""
    table, size = players[0].truth.scan_table, players[0].truth.basis.size
    spanning, mixtures, orders = zip(
        *(_skeleton(player.duals(), table[..., 0].size) for player in players), strict=True
    )
    rows, ends = np.concatenate(spanning, dtype=np.float32), np.cumsum([*map(len, spanning)])
    totals, step = np.zeros((len(players), size, *table.shape[:2])), SCAN_VALUES // (4 * len(rows) + 1) + 1
    for term, start in product(range(len(table)), range(0, table.shape[1], step)):
        scanned = np.split(rows @ table[term, start : start + step].T, ends[:-1])
        for total, products, mixture, order in zip(totals, scanned, mixtures, orders, strict=True):
            _add_sizes(products, order[: len(products)] % size, total, term, start)
            _add_sizes(mixture @ products, order[len(products) :] % size, total, term, start)
    return [
        player.margin(total) if player.smallest_eigenvalue else np.nan
        for player, total in zip(players, totals, strict=True)
    ]


def witnesses(players: list[Player], penalties: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """For each, the lasso on S alone, and 1 − the largest dual variable outside S. NaN where its penalty is."""
    unfitted = np.array(np.nan), np.full_like(players[0].own, np.nan)
    fits = [
        player.restricted(penalty) if penalty > 0 else unfitted
        for player, penalty in zip(players, penalties, strict=True)
    ]
    # In float64, unlike a scan: the sign of the margin is a proof.
    duals = np.abs(np.tensordot([rows for _, rows in fits], players[0].truth.table, (2, 2)))
    return [(beta, player.margin(dual)) for player, (beta, _), dual in zip(players, fits, duals, strict=True)]


def _skeleton(rows: np.ndarray, columns: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows that span the rest, the rest's weights on them, and the places of both: an interpolative decomposition.

    Products of own terms span few functions, so it spares about half of a scan of many `columns`.
    """
    if not 0 < 16 * len(rows) < columns:
        return rows, np.empty((0, len(rows)), np.float32), np.arange(len(rows))
    factor, order, rank, _ = dpstrf(rows @ rows.T)
    weights = solve_triangular(factor[:rank, :rank], factor[:rank, rank:], check_finite=False)
    return rows[order[:rank] - 1], weights.T.astype(np.float32), order.astype(np.int64) - 1


@kernel
def _add_sizes(products: np.ndarray, own_terms: np.ndarray, total: np.ndarray, term: int, start: int) -> None:
    for u in range(len(products)):
        row, sums = products[u], total[own_terms[u], term][start:]
        for j in range(len(row)):
            sums[j] += abs(row[j])


def _change(old: Basis, new: Basis) -> np.ndarray:
    """(new term, old term): the old terms expanded in the new ones. Both are orthonormal on the box."""
    t, weight = quadrature(1, False)
    line = (Basis(new.family, new.order)(t) * weight[:, None]).T @ Basis(old.family, old.order)(t)
    return line[new.degrees[:, None], old.degrees[None]].prod(axis=2)
