"""Slices through a game's payoffs: one or two actions move, and all others stay at a reference."""

import numpy as np
import xarray as xr

from gamelearn.model.aggregates import polynomials
from gamelearn.model.game import Game, to_unit


class Slices:
    """On the scale of the fit. `Game.payoffs` alone would take one evaluation for each player and action."""

    def __init__(self, game: Game, ends: np.ndarray, reference: np.ndarray | float = np.nan) -> None:
        """`ends` (player, decision, 2) are the ranges that actions move over. A `reference` of NaN is the middle."""
        self.game, self.ends = game, ends
        self.reference = np.where(np.isnan(reference), ends.mean(axis=-1), reference)
        self.rest = to_unit(self.reference, game.knots)
        self.at_rest = game.basis(self.rest)
        if game.aggregates:
            self.levels = game.aggregates.levels(self.at_rest[..., None])[..., 0]

    def moves(self, shares: np.ndarray) -> np.ndarray:
        """Unit actions (player, decision, share, decision): each in turn, at these shares of its range."""
        low, high = np.moveaxis(self.ends, -1, 0)
        moved = to_unit(low + (high - low) * shares[:, None, None], self.game.knots)
        alone = np.eye(self.game.basis.decisions, dtype=bool)[:, None]
        return np.where(alone, moved.transpose(1, 2, 0)[..., None], self.rest[:, None, None])

    def along(self, players: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """(player, decision, share, term): the terms at those moves."""
        distinct, position = np.unique(players, return_inverse=True)
        return self.game.basis(self.moves(shares)[distinct])[position]

    def own(self, shares: np.ndarray) -> np.ndarray:
        """(player, decision, share): each player's payoff along each of its own decisions."""
        game, everyone = self.game, np.arange(len(self.rest))
        field = game.own + np.einsum("psac,psc->pa", game.coefficient, self.at_rest[game.source, 1:])
        for slot in range(self.levels.shape[1]) if game.aggregates else ():
            field += self.through(everyone, slot, self.levels[:, slot, None, None])[:, 0, 0]
        change = np.einsum("pdgt,pt->pdg", self.along(everyone, shares) - self.at_rest[:, None, None], field)
        return game.payoffs(self.reference[None])[0, :, None, None] + change

    def edges(self, source: np.ndarray, target: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """(edge, decision, share, term): what the source adds to each own term of the target, less its mean."""
        game, other = self.game, self.along(source, shares)
        slots = game.source[target] == source[:, None]
        pairwise = game.coefficient[target, slots.argmax(axis=1)] * slots.any(axis=1)[:, None, None]
        for side in (0, 1) if game.joint_source.size else ():
            pairs, products = (
                game.joint_source[target],
                np.moveaxis(game.joint_coefficient[target], 2 + side, 2),
            )
            partner = self.at_rest[pairs[..., 1 - side], 1 : 1 + products.shape[-1]]
            shared = np.einsum("ej,ejac,ejc->ea", pairs[..., side] == source[:, None], products, partner)
            pairwise[:, 0, : shared.shape[1]] += shared
        moved = other[..., 1:] @ pairwise.swapaxes(1, 2)[:, None]
        if sums := game.aggregates:
            for slot in range(sums.member.shape[1]):
                member = sums.member[target, slot] == source[:, None]
                weight = np.einsum("em,emt->et", member, sums.weight[target, slot])
                weight += np.einsum("es,set->et", sums.loading[target, slot], sums.shared[:, source])
                shift = np.einsum("edgt,et->edg", other - self.at_rest[source, None, None], weight)
                width = np.ptp(sums.range[target, slot], axis=1)[:, None, None]
                level = self.levels[target, slot, None, None] + 2 * shift / np.where(width > 0, width, 1)
                moved += self.through(target, slot, level)
        return np.nan_to_num(moved - moved.mean(axis=2, keepdims=True))

    def through(self, target: np.ndarray, slot: int, level: np.ndarray) -> np.ndarray:
        """From an aggregate's levels (target, decision, share) to what it adds to each own term."""
        assert self.game.aggregates
        coefficient = self.game.aggregates.coefficient[target, slot]
        values = np.moveaxis(polynomials(level, coefficient.shape[-1]), 0, -1)
        return values @ coefficient.swapaxes(1, 2)[:, None]


def observed(dataset: xr.Dataset) -> np.ndarray:
    """(player, decision, 2): the range of each action in the samples, or in a true game its bounds."""
    ends = dataset["action_range"] if "action_range" in dataset else dataset["knots"].isel(knot=[0, -1])
    return np.nan_to_num(ends.values[0])
