"""Slices through a game's payoffs: one or two actions move, and all others stay at a reference."""

import numpy as np
import xarray as xr

from gamelearn.model.aggregates import VARIABLES, Aggregates, polynomials
from gamelearn.model.basis import Basis


class Effects:
    """Of one replicate, on the scale of the fit. A `Game` would take one evaluation for each player and action."""

    def __init__(self, game: xr.Dataset, reference: np.ndarray | None = None) -> None:
        """`reference` is (player, decision). Where it is not given or NaN, it is the middle of the range."""
        self.game, self.basis = (
            game,
            Basis(game.attrs["basis"], int(game.attrs["order"]), game.sizes["decision"]),
        )
        self.knots, self.source = game["knots"].values[0], game["source"].values[0]
        seen = game["action_range"].values[0] if "action_range" in game else self.knots[..., [0, -1]]
        self.ends = np.nan_to_num(seen)
        middle = self.ends.mean(axis=-1)
        self.reference = middle if reference is None else np.where(np.isnan(reference), middle, reference)
        self.at_rest = self.terms(self.reference[:, None])[:, 0]
        self.coefficient = game["coefficient"].values[0].reshape(*self.source.shape, self.basis.size, -1)
        self.sums = None
        if "aggregate_member" in game:
            self.sums = Aggregates(*(game[name].values[0] for name in VARIABLES))
            self.levels = self.sums.levels(self.at_rest[..., None])[..., 0]

    def terms(self, actions: np.ndarray, players: np.ndarray | slice = slice(None)) -> np.ndarray:
        """From (player, point, decision) to (player, point, term)."""
        t, knots = np.empty(actions.shape), self.knots[players]
        steps = np.linspace(0, 1, knots.shape[-1])
        for player, d in np.ndindex(*knots.shape[:2]):
            t[player, :, d] = np.interp(actions[player, :, d], knots[player, d], steps)
        return self.basis(np.nan_to_num(t))

    def along(self, players: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """(player, decision, share, term): each decision in turn, at these shares of its observed range."""
        distinct, position = np.unique(players, return_inverse=True)
        low, high, decisions = self.ends[distinct, :, :1], self.ends[distinct, :, 1:], self.basis.decisions
        moved, rest = (low + (high - low) * shares)[..., None], self.reference[distinct, None, None]
        actions = np.where(np.eye(decisions, dtype=bool)[:, None], moved, rest)
        terms = self.terms(actions.reshape(len(distinct), decisions * len(shares), decisions), distinct)
        return terms.reshape(*actions.shape[:3], self.basis.size)[position]

    def own(self, shares: np.ndarray) -> np.ndarray:
        """(player, decision, share): each player's payoff along each of its own decisions."""
        others = self.at_rest[:, 1:]
        weight = self.game["own_coefficient"].values[0] + np.einsum(
            "psac,psc->pa", self.coefficient, others[self.source]
        )
        for who, whom, products in self._joints(slice(None)):
            weight[:, 0] += np.einsum("pja,pjac,pjc->p", who[1], products, whom[1]) / 2
        if self.sums:
            weight += np.einsum("patd,dpa->pt", self.sums.coefficient, self._polynomials(self.levels))
        return np.einsum("pdgt,pt->pdg", self.along(np.arange(len(weight)), shares), weight)

    def edges(self, source: np.ndarray, target: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """(edge, decision, share, term): what the source adds to each own term of the target, less its mean."""
        other = self.along(source, shares)
        slots = self.source[target] == source[:, None]
        pairwise = self.coefficient[target, slots.argmax(axis=1)] * slots.any(axis=1)[:, None, None]
        for who, whom, products in self._joints(target):
            shared = np.einsum("ej,ejac,ejc->ea", who[0] == source[:, None], products, whom[1])
            pairwise[:, 0, : shared.shape[1]] += shared
        moved = other[..., 1:] @ pairwise.swapaxes(1, 2)[:, None]
        if sums := self.sums:
            for slot in range(sums.member.shape[1]):
                weight = np.einsum(
                    "em,emt->et", sums.member[target, slot] == source[:, None], sums.weight[target, slot]
                )
                weight += np.einsum("es,set->et", sums.loading[target, slot], sums.shared[:, source])
                shift = np.einsum("edgt,et->edg", other - self.at_rest[source, None, None], weight)
                width = np.ptp(sums.range[target, slot], axis=1)[:, None, None]
                level = self.levels[target, slot, None, None] + 2 * shift / np.where(width > 0, width, 1)
                moved += self.through(target, slot, level)
        return np.nan_to_num(moved - moved.mean(axis=2, keepdims=True))

    def through(self, target: np.ndarray, slot: int, level: np.ndarray) -> np.ndarray:
        """From an aggregate's levels (target, decision, share) to what it adds to each own term."""
        assert self.sums
        return (
            np.moveaxis(self._polynomials(level), 0, -1)
            @ self.sums.coefficient[target, slot].swapaxes(1, 2)[:, None]
        )

    def _polynomials(self, level: np.ndarray) -> np.ndarray:
        return polynomials(level, self.game.sizes["aggregate_degree"])

    def _joints(self, players: np.ndarray | slice) -> list[tuple]:
        """The terms of two neighbours, seen from each side: its (players, terms), the other's, and the coefficients."""
        if "joint_source" not in self.game:
            return []
        pairs, products = (
            self.game[name].values[0][players] for name in ("joint_source", "joint_coefficient")
        )
        first, second = (
            (side, self.at_rest[side, 1 : 1 + products.shape[-1]]) for side in np.moveaxis(pairs, 2, 0)
        )
        return [(first, second, products), (second, first, products.swapaxes(2, 3))]
