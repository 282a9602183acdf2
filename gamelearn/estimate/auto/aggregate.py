"""An aggregate as a term: products of the own action's polynomials and those of a sum Σ w_j h(x_j)."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from gamelearn.estimate.auto.features import Features, whitening
from gamelearn.estimate.auto.terms import AGGREGATE, Kind
from gamelearn.estimate.constants import CURVE_DECAY, DEGREE, MOST_MEMBERS, TERM_COST, VOUCHED
from gamelearn.estimate.scan import scan
from gamelearn.model.aggregates import polynomials


class Members:
    """What a sum can be made of: the players, and after them the `shared` sums (sum, player) of their actions."""

    def __init__(self, features: Features, shared: np.ndarray | None) -> None:
        degrees, self.players = features.degrees[1 : features.to_powers.shape[1]], len(features.knots)
        self.features, degrees = features, degrees[degrees <= 3]
        self.curvature = CURVE_DECAY ** (1.0 - degrees)  # prior precision of a curve's coefficients
        self.curved = slice(1, 1 + len(degrees))  # the powers that a curve is made of
        self.shared = np.empty((0, self.players)) if shared is None else shared
        sums = features.sums(self.shared if len(self.shared) else np.ones((1, self.players)))[self.curved]
        self.sums, self.totals = sums[:, : len(self.shared)], sums[0]
        self._mix = features.to_powers[:, self.curved, self.curved].transpose(1, 2, 0).astype(np.float32, "C")
        few = self.players <= MOST_MEMBERS
        self._all = features.powers(np.arange(self.players), self.curved) if few else None

    def powers(self, players: np.ndarray | list[int]) -> np.ndarray:
        return self.features.powers(players, self.curved) if self._all is None else self._all[:, players]

    def of(self, members: np.ndarray, position: int) -> np.ndarray:
        """(power, member, sample), for ascending members. A shared sum leaves out the player's own part."""
        sums = members[members.searchsorted(self.players) :] - self.players
        players = self.powers(members[: len(members) - len(sums)])
        if not len(sums):
            return players
        own = self.shared[sums, position, None].astype(np.float32) * self.powers([position])
        return np.concatenate([players, self.sums[:, sums] - own], axis=1)

    def scan(self, rows: np.ndarray) -> np.ndarray:
        """The products (..., power, player) of `rows` with the powers, as far as the first functions hold them."""
        if self._all is not None:
            return scan(rows, self._all)
        return np.einsum(
            "cfp,...fp->...cp", self._mix, scan(rows, self.features.table[: len(self.curvature)])
        )


@dataclass(frozen=True, eq=False)
class Aggregate:
    """The weights and the curve h are at their posterior mode. Laplace's method gives what that costs."""

    kind: ClassVar[int] = AGGREGATE
    sources: ClassVar[tuple[int, ...]] = ()  # its members pay their way inside `cost`

    among: Members
    position: int
    own: np.ndarray  # (power, sample): of the player's action
    members: np.ndarray
    weights: np.ndarray
    curve: np.ndarray  # a unit vector over the powers
    ridge: np.ndarray = field(
        default_factory=lambda: np.empty((0, 0))
    )  # of the `tangents`, for a slope of rms 1
    cost: float = 0.0  # minus the log prior of the members, and the Occam factor
    penalty: float = 0.0  # what the prior adds to the residual sum of squares
    freedom: float = 0.0  # the effective number of parameters
    diffuse: bool = False  # everyone is a member, and the game's other players vouch for it
    _functions: dict[int, np.ndarray] = field(default_factory=dict, init=False)
    named: frozenset[int] = frozenset()  # the members that stand out singly

    @cached_property
    def level(self) -> np.ndarray:
        return self.curve @ self._sums

    @cached_property
    def _sums(self) -> np.ndarray:
        """(power, sample)"""
        return self.weights @ self.among.of(self.members, self.position)

    @cached_property
    def range(self) -> tuple[float, float]:
        return self.level.min(), max(self.level.max(), self.level.min() + 1e-12)

    @cached_property
    def mix(self) -> np.ndarray:
        """From the constant and the Legendre polynomials of the level to nearly orthonormal functions."""
        plain = self._plain(0)
        mix = whitening(plain @ plain.T / plain.shape[1], min(self.among.features.trust, 0.97))
        mix[1:, 0] -= mix[1:] @ plain.mean(axis=1)
        return mix

    @cached_property
    def table(self) -> np.ndarray:
        """The functions of the level but the constant, laid out like those of one player."""
        return self.functions(0)[1:].astype(np.float32)[:, None].copy()

    @cached_property
    def bends(self) -> np.ndarray:
        """(power, direction): an orthonormal basis of the curve's turns, by a reflection; and last, minus the curve."""
        mirror = self.curve.copy()
        mirror[0] += np.copysign(1, mirror[0])
        bends = np.eye(len(mirror), k=-1) - mirror[:, None] * np.append(mirror[1:], 0) * (
            2 / (mirror @ mirror)
        )
        bends[:, -1] = -self.curve
        return bends

    def is_vouched(self, factor: float) -> bool:
        """Whether, with this log Bayes factor, it is in the fit only on the other players' word."""
        return self.diffuse and factor < self.cost + VOUCHED + TERM_COST

    def functions(self, derivative: int) -> np.ndarray:
        if derivative not in self._functions:
            self._functions[derivative] = self.mix @ self._plain(derivative)
        return self._functions[derivative]

    def surface(self, kind: Kind, coefficients: np.ndarray) -> np.ndarray:
        """The term's coefficients as a matrix (own function, function of the level)."""
        matrix = np.zeros((len(self.own), DEGREE + 1))
        matrix[kind.left, kind.right] = coefficients
        return matrix

    def slope(self, surface: np.ndarray, derivative: int = 1) -> np.ndarray:
        """A derivative of the payoff by the level, at each sample."""
        return np.einsum("as,as->s", surface @ self.functions(derivative), self.own)

    def tangents(self, members: np.ndarray) -> np.ndarray:
        """The level's derivatives (parameter, sample), by these members' weights and then by the curve's turns."""
        own = self.curve.astype(np.float32) @ self.among.of(members, self.position).swapaxes(0, 1)
        return np.concatenate([own, self.bends[:, :-1].T @ self._sums])

    def share_of(self, players: list[int]) -> np.ndarray:
        """(player, member): how much of each member's weight falls on these players."""
        sums = self.members[self.members >= self.among.players] - self.among.players
        own = np.equal.outer(players, self.members[: len(self.members) - len(sums)])
        return np.hstack([own, self.among.shared[sums][:, players].T])

    def _plain(self, derivative: int) -> np.ndarray:
        low, high = self.range
        values = np.full((DEGREE + 1, len(self.level)), float(not derivative))
        values[1:] = polynomials((2 * self.level - low - high) / (high - low), DEGREE, derivative)
        return values * (2 / (high - low)) ** derivative


@dataclass(frozen=True, eq=False)
class Extra:
    """Further columns (column, sample) beside a fit's terms."""

    sources: ClassVar[tuple[int, ...]] = ()

    values: np.ndarray
    kind: int = -1
