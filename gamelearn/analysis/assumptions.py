"""A known game as the lasso sees it, and the paper's assumptions on one player's samples."""

from functools import cached_property

import numpy as np
import xarray as xr
from scipy.linalg import orth

from gamelearn.errors import InputError
from gamelearn.estimate import working_set
from gamelearn.estimate.design import Design
from gamelearn.estimate.scan import SCAN_VALUES, scan
from gamelearn.model.basis import FAMILIES, Basis, quadrature
from gamelearn.model.game import Game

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

    @cached_property
    def incoherence(self) -> float:
        """α = 1 − ‖H_{SᶜS} H_SS⁻¹‖_∞; NaN where H_SS has no inverse."""
        if not self.smallest_eigenvalue:
            return np.nan
        others, players, samples = self.truth.table.shape
        dual = (np.linalg.solve(self.gram, self.columns) / samples).astype(np.float32)
        own, total = self.own.astype(np.float32), np.zeros((len(self.own), others, players))
        step = max(1, SCAN_VALUES // (len(own) * max(others * players, samples)))
        for start in range(0, len(dual), step):
            products = scan(dual[start : start + step, None] * own, self.truth.scan_table)
            total += np.abs(products, out=products).sum(axis=0)
        return 1 - self._largest_outside(total)

    def theory_penalty(self, sigma: float) -> float:
        """Equation 26, with α held to [0, 1], where the paper defines it."""
        _, players, samples = self.truth.table.shape
        degree, alpha = len(self.source), np.clip(np.nan_to_num(self.incoherence), 0, 1)
        size = max(20 * np.sqrt(degree * self.tail), 10 * sigma * np.abs(self.beta).sum())
        reach = max(np.sqrt(np.log(max(degree, 1))), np.sqrt(np.log(players - degree)) / (1 - alpha / 2))
        # With neither noise nor tail it is zero, and the lasso needs a penalty above rounding.
        floor = 1e-6 * (float(np.linalg.norm(self.beta)) or 1.0)
        return max(floor, float(np.sqrt(2 / samples) * self.truth.peak * size * reach))

    def witness(self, penalty: float) -> tuple[np.ndarray, float]:
        """The lasso on S alone, and 1 − the largest dual variable outside S."""
        samples, scale = len(self.payoff), float(self.payoff.std()) or 1.0
        beta, residual = np.zeros((len(self.beta), 1, 1)), self.payoff / scale
        if len(beta):  # each column of S stands as a candidate of its own
            residual, *_ = working_set.solve(
                np.ones((1, samples)), self.columns[None], self.nuisance, residual, samples,
                np.arange(len(beta)), beta, penalty / 2 / scale, 0.0,
            )  # fmt: skip
        # In float64, unlike a scan: the sign of the margin is a proof.
        products = np.tensordot(self.own * residual, self.truth.table, (1, 2))
        dual = self._largest_outside(np.abs(products)) * 2 * scale / samples / penalty
        return scale * beta.ravel(), 1 - dual

    def error_bound(self, penalty: float) -> float:
        """(‖Ψ_Sᵀw/N‖₂ + λ √#S / 2) / C_min, with w the noise and the tail."""
        if not self.smallest_eigenvalue:
            return np.inf
        pull = self.columns @ self.payoff / len(self.payoff) - self.gram @ self.beta
        return float(np.linalg.norm(pull) + penalty * np.sqrt(len(pull)) / 2) / self.smallest_eigenvalue

    def _projected(self, rows: np.ndarray) -> np.ndarray:
        return rows - (rows @ self.nuisance.T) @ self.nuisance

    def _largest_outside(self, sizes: np.ndarray) -> float:
        sizes[self.support] = sizes[..., self.position] = 0
        return float(sizes.max())


def _change(old: Basis, new: Basis) -> np.ndarray:
    """(new term, old term): the old terms expanded in the new ones. Both are orthonormal on the box."""
    t, weight = quadrature(1, False)
    line = (Basis(new.family, new.order)(t) * weight[:, None]).T @ Basis(old.family, old.order)(t)
    return line[new.degrees[:, None], old.degrees[None]].prod(axis=2)
