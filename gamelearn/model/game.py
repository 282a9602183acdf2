"""A game, true or learned, as arrays and as a dataset."""

from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.model.aggregates import VARIABLES as AGGREGATE_VARIABLES
from gamelearn.model.aggregates import Aggregates
from gamelearn.model.basis import Basis, strengths
from gamelearn.model.kernel import exact_kernel
from gamelearn.model.schema import Variable, build, names, positions

VARIABLES = {
    "source": Variable(("player", "neighbor"), "position in player of the neighbour, -1 for an empty slot"),
    "coefficient": Variable(("player", "neighbor", "k"), "coefficient of own_term times other_term", 0.0),
    "own_coefficient": Variable(("player", "term"), "coefficient of a term of the own action alone"),
    "joint_source": Variable(("player", "joint", "side"), "positions of two neighbours that act together"),
    "joint_coefficient": Variable(
        ("player", "joint", "first_term", "second_term"), "coefficient of a product of their terms", 0.0
    ),
    "knots": Variable(("player", "decision", "knot"), "actions that map to equal steps from 0 to 1"),
    "strength": Variable(("player", "neighbor"), "sd of the part of the payoff that the neighbour moves"),
    "strategic_strength": Variable(
        ("player", "neighbor"), "sd of the part that also involves the own action"
    ),
} | AGGREGATE_VARIABLES
_JOINT = {"joint_source": np.int32, "joint_coefficient": float}


@dataclass(frozen=True, eq=False)
class Game:
    """One replicate. With φ the basis at a player's action, scaled to [0, 1] by its knots, player i gets

    own[i]·φ_i + Σ_slots φ_iᵀ coefficient[i, slot] φ_source[1:] + Σ_joints φ_first[1:]ᵀ joint[i, j] φ_second[1:]

    and what its `aggregates` add. A neighbour that acts only through an aggregate has a slot of zeros.
    """

    players: np.ndarray
    basis: Basis
    knots: np.ndarray  # (player, decision, knot): the first and last are the bounds
    own: np.ndarray  # (player, term); NaN for a player whose payoff is unknown
    source: np.ndarray  # (player, slot)
    coefficient: np.ndarray  # (player, slot, term, term - 1)
    budget: float | None = None  # where set, actions also lie in the ball of this radius
    joint_source: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 2), np.int32))
    joint_coefficient: np.ndarray = field(
        default_factory=lambda: np.empty((0, 0, 0, 0))
    )  # leading terms only
    aggregates: Aggregates | None = None

    @property
    def ball(self) -> bool:
        return self.budget is not None and self.basis.decisions > 1

    def payoffs(self, actions: np.ndarray) -> np.ndarray:
        """From (sample, player, decision) to (sample, player)."""
        result = np.empty(actions.shape[:2])
        step = max(64, 2**21 // (len(self.players) * self.basis.size))
        for start in range(0, len(actions), step):
            t = to_unit(actions[start : start + step], self.knots)
            terms = np.ascontiguousarray(
                np.moveaxis(self.basis(np.ascontiguousarray(t.swapaxes(0, 1))), -1, 0)
            )
            result[start : start + step] = _payoffs(
                terms, self.own, self.source, self.coefficient, self.joint_source, self.joint_coefficient
            ).T
            if self.aggregates:
                result[start : start + step] += self.aggregates.payoffs(terms.swapaxes(0, 1)).T
        return result

    def to_dataset(self, replicate: int = 0) -> xr.Dataset:
        size = self.basis.size
        total, strategic = strengths(self.coefficient, self.basis, self.ball)
        values = {
            "source": self.source.astype(np.int32),
            "coefficient": self.coefficient.reshape(*self.source.shape, size * (size - 1)),
            "own_coefficient": self.own,
            "knots": self.knots,
            "strength": np.where(self.source >= 0, total, np.nan),
            "strategic_strength": np.where(self.source >= 0, strategic, np.nan),
        }
        own_term, other_term = np.divmod(np.arange(size * (size - 1)), size - 1)
        coords = {
            "player": self.players,
            **positions(np.arange(len(self.players))),
            "own_term": xr.Variable("k", own_term, {"long_name": "term of the own action"}),
            "other_term": xr.Variable("k", other_term + 1, {"long_name": "term of the neighbour's action"}),
            "degree": xr.Variable(
                ("term", "decision"), self.basis.degrees, {"long_name": "degree of the term"}
            ),
        }
        if self.joint_source.size:
            values |= {
                "joint_source": self.joint_source.astype(np.int32),
                "joint_coefficient": self.joint_coefficient,
            }
            coords["first_term"] = coords["second_term"] = 1 + np.arange(self.joint_coefficient.shape[-1])
        if self.aggregates:
            arrays = (getattr(self.aggregates, each.name) for each in fields(Aggregates))
            values |= dict(zip(AGGREGATE_VARIABLES, arrays, strict=True))
            coords["aggregate_degree"] = 1 + np.arange(self.aggregates.coefficient.shape[-1])
            coords["bound"] = ["low", "high"]
        attrs = {"basis": self.basis.family, "order": self.basis.order}
        return build(
            VARIABLES, values, coords, attrs | ({"budget": self.budget} if self.budget else {}), replicate
        )

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        """From a dataset of one replicate."""
        if "coefficient" not in dataset or "basis" not in dataset.attrs:
            raise InputError("Expected a game or an estimate, as `learn` returns it.")

        def array(name: str, dtype: type = float) -> np.ndarray:
            values = dataset[name].squeeze("replicate").transpose(*VARIABLES[name].dims).values
            return np.require(values, dtype, ["C", "W"])

        basis = Basis(dataset.attrs["basis"], int(dataset.attrs["order"]), dataset.sizes["decision"])
        source = array("source", np.int32)
        coefficient = array("coefficient").reshape(*source.shape, basis.size, basis.size - 1)
        more: dict[str, Any] = {name: array(name, kind) for name, kind in _JOINT.items() if name in dataset}
        if "aggregate_member" in dataset:
            member, *rest = AGGREGATE_VARIABLES
            more["aggregates"] = Aggregates(array(member, np.int32), *map(array, rest))
        own, budget = array("own_coefficient"), dataset.attrs.get("budget")
        return cls(names(dataset), basis, array("knots"), own, source, coefficient, budget, **more)


def to_unit(actions: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Scale (..., player, decision) to [0, 1], piecewise linearly. Beyond the bounds, it stays at the bound."""
    flat = np.require(actions.reshape(-1, knots.shape[0] * knots.shape[1]), float, ["C", "W"])
    return _to_unit(flat, np.require(knots.reshape(flat.shape[1], -1), float, ["C", "W"])).reshape(
        actions.shape
    )


def from_unit(t: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """The inverse of `to_unit`."""
    steps = knots.shape[-1] - 1
    piece = np.clip(np.nan_to_num(t * steps).astype(int), 0, steps - 1)
    player, decision = np.arange(len(knots))[:, None], np.arange(knots.shape[1])
    low, high = knots[player, decision, piece], knots[player, decision, piece + 1]
    return np.clip(low + (t * steps - piece) * (high - low), low, high)


@exact_kernel
def _to_unit(actions: np.ndarray, knots: np.ndarray) -> np.ndarray:
    t = np.empty_like(actions)
    steps = knots.shape[1] - 1
    for s in range(actions.shape[0]):
        for p in range(actions.shape[1]):
            x, piece = actions[s, p], 0
            for k in range(1, steps):  # without a branch, which would be mispredicted
                piece += x > knots[p, k]
            width = knots[p, piece + 1] - knots[p, piece]
            within = min(max((x - knots[p, piece]) / width, 0.0), 1.0) if width > 0 else 0.5
            t[s, p] = np.nan if np.isnan(x) else (piece + within) / steps
    return t


@exact_kernel
def _payoffs(
    terms: np.ndarray,
    own: np.ndarray,
    source: np.ndarray,
    coefficient: np.ndarray,
    joint_source: np.ndarray,
    joint_coefficient: np.ndarray,
) -> np.ndarray:
    size, players, samples = terms.shape
    result, inner = np.zeros((players, samples)), np.empty(samples)
    for i in range(players):
        total = result[i]
        for a in range(size):
            inner[:] = own[i, a]
            for slot in range(source.shape[1]):
                for c in range(size - 1):
                    weight, other = coefficient[i, slot, a, c], source[i, slot]
                    for s in range(samples if weight else 0):
                        inner[s] += weight * terms[c + 1, other, s]
            for s in range(samples):
                total[s] += inner[s] * terms[a, i, s]
        for j in range(joint_source.shape[1]):
            if joint_source[i, j, 0] < 0:
                continue
            for a in range(joint_coefficient.shape[2]):
                inner[:] = 0.0
                for c in range(joint_coefficient.shape[3]):
                    weight, other = joint_coefficient[i, j, a, c], joint_source[i, j, 1]
                    for s in range(samples if weight else 0):
                        inner[s] += weight * terms[c + 1, other, s]
                for s in range(samples):
                    total[s] += inner[s] * terms[a + 1, joint_source[i, j, 0], s]
    return result
