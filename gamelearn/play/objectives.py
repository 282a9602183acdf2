"""What each owner maximises, the summed payoff of its players, as fields on each player's terms.

Selfish players own themselves, and a team is one owner.
"""

from collections.abc import Callable
from copy import copy
from typing import Self

import numpy as np

from gamelearn.model.game import Game
from gamelearn.play import kernels
from gamelearn.play.space import TIE, Coupling, Links
from gamelearn.play.sums import Sums


class Objectives:
    def __init__(self, game: Game, known: np.ndarray, owner: np.ndarray, log_payoff: bool) -> None:
        players, size = game.own.shape
        self.known, self.owner, self.own = known, owner, np.where(known[:, None], game.own, 0.0)
        self.sums = Sums(game.aggregates, known, owner) if game.aggregates else None
        self.joint = np.bincount(owner)[owner] > 1  # its owner has other players too
        self.reweighted = log_payoff and bool(self.joint.any())
        self.held = np.empty((0, size))  # terms of other owners' players, in a unilateral deviation

        # Each pair adds φ_firstᵀ block φ_second to the payoff of its payer.
        payer, slot = np.nonzero((game.source >= 0) & game.coefficient.any(axis=(2, 3)) & known[:, None])
        first, second, blocks = payer, game.source[payer, slot], game.coefficient[payer, slot]
        if game.joint_source.size:
            player, slot = np.nonzero((game.joint_source[..., 0] >= 0) & known[:, None])
            joints = np.zeros((len(player), size, size - 1))
            rows, columns = game.joint_coefficient.shape[2:]
            joints[:, 1 : rows + 1, :columns] = game.joint_coefficient[player, slot]
            left, right = game.joint_source[player, slot].T
            payer, first, second = np.r_[payer, player], np.r_[first, left], np.r_[second, right]
            blocks = np.concatenate([blocks, joints])
        self.pairs = np.array([payer, first, second], np.int64)

        # A pair links each of its sides that the payer's owner controls.
        player, other, payer = (np.concatenate(self.pairs[ends, :]) for ends in ([1, 2], [2, 1], [0, 0]))
        unit = max(np.abs(self.own).max(), np.abs(blocks).max(initial=0)) or 1.0  # or squares could overflow
        block, squares = np.r_[np.arange(len(blocks)), ~np.arange(len(blocks))], (blocks / unit) ** 2
        energy = np.r_[squares.sum(axis=2), np.pad(squares.sum(axis=1), ((0, 0), (1, 0)))]
        used = np.flatnonzero((owner[player] == owner[payer]) & energy[:, 1:].any(axis=1))
        used = used[np.argsort(player[used], kind="stable")]
        self.player, self.payer, total = player[used], payer[used], (self.own / unit) ** 2
        np.add.at(total, self.player, energy[used])
        if sums := self.sums:
            total += np.sum((sums.coefficient / unit) ** 2, axis=(1, 3))
            sizes = sums.rows(np.sum((sums.coefficient / unit) ** 2, axis=(2, 3)), sums.sum_inside, 2)
            np.add.at(total, sums.member, sizes[sums.inside, None] * sums.weight**2)
        self.matters = total @ (game.basis.degrees > 0) > TIE**2 * total.sum(axis=1, keepdims=True)
        start = np.searchsorted(self.player, np.arange(players + 1))
        scale = unit * np.sqrt(total[:, 1:].sum(axis=1))
        self.links = Links(self.own, scale, start, other[used], block[used], np.ones(len(used)), blocks)
        none, no_sums = np.empty(0, np.int64), np.empty((players, 0), np.int64)
        self._uncoupled = Coupling(
            np.zeros(players + 1, np.int64), none, none, np.empty((0, size)), no_sums, no_sums,
            np.empty((players, 0, 0)), np.empty((players, 0, size)), np.empty(0), np.zeros(game.knots.shape[:2]),
        )  # fmt: skip

    def unilateral(self, terms: np.ndarray) -> Self:
        """The objectives of owners who each move alone, and find the others' players at `terms`."""
        alone, owner, count = copy(self), self.owner, len(terms)
        alone.held, alone.sums = terms, self.sums and self.sums.unilateral(terms)
        alone.pairs = self.pairs + count * (owner[self.pairs] != owner[self.pairs[0]])
        outside = owner[self.links.other] != owner[self.player]
        alone.links = self.links._replace(other=self.links.other + count * outside)
        return alone

    def table(self, terms: np.ndarray) -> np.ndarray:
        """The terms that links and pairs refer to."""
        return np.concatenate([terms, self.held]) if len(self.held) else terms

    def payoffs(self, terms: np.ndarray) -> np.ndarray:
        """Of each player, on the scale on which they were fitted; 0 where unknown."""
        (payer, first, second), table = self.pairs, self.table(terms)
        each, passed = np.arange(len(payer)), np.zeros((len(payer), terms.shape[1]))
        kernels.add_links(self.links.blocks, ~each, np.ones(len(each)), first, each, table, passed)
        own = self.own + self.sums.fields(self.sums.levels(terms)).sum(axis=1) if self.sums else self.own
        return np.sum(own * terms, axis=1) + np.bincount(
            payer, np.sum(passed * table[second], axis=1), len(own)
        )

    def weights(self, terms: np.ndarray) -> np.ndarray:
        """Where logs were fitted, a sum of payoffs gives way to its tangent, which never lies above it."""
        if not self.reweighted:
            return np.ones(len(terms))
        logs, largest = np.where(self.known, self.payoffs(terms), -1e300), np.full(len(terms), -np.inf)
        np.maximum.at(largest, self.owner, logs)
        return np.exp(logs - largest[self.owner])

    def expansion(
        self, terms: np.ndarray, slopes: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None
    ) -> tuple[Links, Coupling]:
        """What the kernels need at a point. `slopes`(players, fields) lets owners see how aggregates curvature."""
        if not (self.sums or self.reweighted):
            return self.links, self._uncoupled
        weights, coupling = self.weights(terms), self._uncoupled
        own = weights[:, None] * self.own
        if sums := self.sums:
            levels = sums.levels(terms)
            curvature, stiffness = np.zeros(len(sums.base)), coupling.stiffness.copy()
            own += weights[:, None] * sums.fields(levels).sum(axis=1)
            gradient = np.ascontiguousarray(weights[:, None, None] * sums.fields(levels, 1))
            if len(sums.staked):
                own += sums.pull_back(np.einsum("pat,pt->pa", gradient, terms), within_owners=True)
            if len(sums.staked) and slopes:
                concavity = -np.einsum("pat,pt,p->pa", sums.fields(levels, 2), terms, weights)
                curvature = np.maximum(sums.rows(concavity, sums.sum_inside, 2), 0)
                member = sums.member[sums.staked]
                steepness = slopes(member, sums.weight[sums.staked]) ** 2
                np.add.at(stiffness, member, curvature[sums.inside[sums.staked], None] * steepness / 2)
            layout = sums.start, sums.row, sums.inside, sums.weight, sums.sum_row, sums.sum_inside
            coupling = Coupling(*layout, sums.loading, gradient, curvature, stiffness)
        return self.links._replace(own=own, weight=weights[self.payer]), coupling

    def fields(self, terms: np.ndarray) -> np.ndarray:
        """The gradient of its owner's objective in each player's terms."""
        links = self.expansion(terms)[0]
        out = links.own.copy()
        kernels.add_links(
            links.blocks, links.block, links.weight, links.other, self.player, self.table(terms), out
        )
        return out

    def pull_back(self, terms: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """The gradient of Σ amounts·fields in the terms, exact for players that own themselves."""
        links, coupling = self.expansion(terms)
        out = (
            self.sums.pull_back(np.einsum("pat,pt->pa", coupling.gradient, amounts))
            if self.sums
            else 0 * amounts
        )
        kernels.add_links(links.blocks, ~links.block, links.weight, self.player, links.other, amounts, out)
        return out
