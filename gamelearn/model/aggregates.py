"""Aggregates: weighted sums of others' transformed actions, of which a payoff is a smooth function."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.polynomial import legendre
from scipy import sparse

from gamelearn.model.schema import Variable

_SLOT = ("player", "aggregate")
VARIABLES = {
    "aggregate_member": Variable((*_SLOT, "member"), "position in player of a member, -1 for an empty slot"),
    "aggregate_weight": Variable((*_SLOT, "member", "term"), "weight of a term of the member's action", 0.0),
    "aggregate_loading": Variable((*_SLOT, "shared"), "weight of a shared sum, less the player's part", 0.0),
    "aggregate_range": Variable((*_SLOT, "bound"), "lowest and highest value in the samples", 0.0),
    "aggregate_coefficient": Variable(
        (*_SLOT, "term", "aggregate_degree"), "coefficient of an own term times a Legendre polynomial", 0.0
    ),
    "shared_weight": Variable(
        ("shared", "shared_member", "term"),
        "weight in a shared sum of a term of the player at this position",
        0.0,
    ),
}


@dataclass(frozen=True, eq=False)
class Aggregates:
    """With φ the basis at a player's action, an aggregate of player i has the level

        s = Σ_members weight·φ_member + Σ_shared loading Σ_{j≠i} shared[j]·φ_j,

    and adds φ_iᵀ coefficient `polynomials`(s) to its payoff, where s is scaled to [-1, 1] by its `range`.
    The fields are in the order of `VARIABLES`. An empty slot has no coefficients.
    """

    member: np.ndarray  # (player, aggregate, member)
    weight: np.ndarray  # (player, aggregate, member, term)
    loading: np.ndarray  # (player, aggregate, shared)
    range: np.ndarray  # (player, aggregate, 2)
    coefficient: np.ndarray  # (player, aggregate, term, degree), from degree 1 on
    shared: np.ndarray  # (shared, player, term)

    def levels(self, terms: np.ndarray) -> np.ndarray:
        """From terms (player, term, sample) to the scaled levels (player, aggregate, sample)."""
        flat = terms.reshape(-1, terms.shape[-1])
        private, loading, shared = self._matrices
        sums = (private @ flat + loading @ (shared @ flat)).reshape(*self.range.shape[:2], -1)
        low, high = self.range[..., :1], self.range[..., 1:]
        return (2 * sums - low - high) / np.where(high > low, high - low, 1)

    def payoffs(self, terms: np.ndarray) -> np.ndarray:
        """From terms (player, term, sample) to what the aggregates add (player, sample)."""
        values = polynomials(self.levels(terms), self.coefficient.shape[-1])
        return np.einsum("patd,pts,dpas->ps", self.coefficient, terms, values, optimize=True)

    @cached_property
    def _matrices(self) -> tuple[sparse.csr_array, ...]:
        """Sparse, so that a missing action spoils only the levels that it is part of."""
        players, slots, _, size = self.weight.shape
        own = np.broadcast_to(np.arange(players)[:, None, None], (players, slots, 1))
        own_part = np.einsum("pag,gpt->pat", self.loading, self.shared)[:, :, None]
        member, weight = np.concatenate([self.member, own], 2), np.concatenate([self.weight, -own_part], 2)
        player, slot, at, term = np.nonzero(weight)
        entries = (
            weight[player, slot, at, term],
            (player * slots + slot, member[player, slot, at] * size + term),
        )
        return (
            sparse.csr_array(entries, shape=(players * slots, players * size)),
            sparse.csr_array(self.loading.reshape(players * slots, len(self.shared))),
            sparse.csr_array(self.shared.reshape(len(self.shared), players * size)),
        )


def polynomials(level: np.ndarray, degree: int, derivative: int = 0) -> np.ndarray:
    """Legendre polynomials (degree, ...) from degree 1 on, of unit variance on [-1, 1] and straight beyond."""
    inside = np.clip(level, -1, 1)
    powers, beyond = np.empty((degree + 1, level.size)), (level - inside).ravel()
    powers[0] = 1
    for power in range(degree):
        np.multiply(powers[power], inside.ravel(), out=powers[power + 1])
    values = _monomials(degree, derivative) @ powers
    if beyond.any() and derivative != 1:
        values = values * (beyond == 0) if derivative else values + beyond * (_monomials(degree, 1) @ powers)
    return values.reshape(degree, *level.shape)


@cache
def _monomials(degree: int, derivative: int) -> np.ndarray:
    """(polynomial, power): the coefficients of those polynomials, or of a derivative."""
    result = np.zeros((degree, degree + 1))
    for at, series in enumerate(np.diag(np.sqrt(2 * np.arange(degree + 1) + 1))[1:]):
        coefficients = legendre.leg2poly(legendre.legder(series, derivative))
        result[at, : len(coefficients)] = coefficients
    return result
