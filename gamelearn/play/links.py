"""A game's edges as the kernels' links: for players who seek their own payoff, and for a team."""

import numpy as np

from gamelearn.model.game import Game
from gamelearn.play.kernels import TIE, Links


def selfish_links(game: Game, known: np.ndarray) -> tuple[Links, np.ndarray]:
    """The links, and which decisions (player, decision) move their player's payoff."""
    target, source, block, blocks = _edges(game, known)
    energy = np.einsum("bac,bac->ba", blocks, blocks)[block]
    own = np.where(known[:, None], game.own, 0.0)
    return _links(game, own, target, source, block, np.ones(len(block)), blocks, energy)


class TeamLinks:
    """A weighted sum of payoffs is a sum over pairs, so a team is a game whose edges act both ways."""

    def __init__(self, game: Game, known: np.ndarray) -> None:
        self.game, self.own = game, np.where(known[:, None], game.own, 0.0)
        first, second, block, self.blocks = _edges(game, known)
        owner = first
        if game.joint_source.size:
            player, slot = np.nonzero((game.joint_source[..., 0] >= 0) & known[:, None])
            joints = np.zeros((len(player), *self.blocks.shape[1:]))
            rows, columns = game.joint_coefficient.shape[2:]
            joints[:, 1 : rows + 1, :columns] = game.joint_coefficient[player, slot]
            owner = np.r_[owner, player]
            first = np.r_[first, game.joint_source[player, slot, 0]]
            second = np.r_[second, game.joint_source[player, slot, 1]]
            block = np.r_[block, len(self.blocks) + np.arange(len(player))]
            self.blocks = np.concatenate([self.blocks, joints])
        self.owner, self.block = np.r_[owner, owner], np.r_[block, ~block]
        self.player, self.other = np.r_[first, second], np.r_[second, first]
        columns = np.pad(np.einsum("bac,bac->bc", self.blocks, self.blocks), ((0, 0), (1, 0)))
        self.energy = np.r_[np.einsum("bac,bac->ba", self.blocks, self.blocks)[block], columns[block]]

    def __call__(self, weights: np.ndarray) -> tuple[Links, np.ndarray]:
        """Like `selfish_links`, for the sum of the payoffs with these weights."""
        own, weight = self.own * weights[:, None], weights[self.owner]
        energy = self.energy * weight[:, None] ** 2
        return _links(self.game, own, self.player, self.other, self.block, weight, self.blocks, energy)


def _edges(game: Game, known: np.ndarray) -> tuple[np.ndarray, ...]:
    target, slot = np.nonzero((game.source >= 0) & known[:, None])
    blocks = np.ascontiguousarray(game.coefficient.reshape(-1, *game.coefficient.shape[2:]), float)
    return target, game.source[target, slot].astype(np.int64), target * game.source.shape[1] + slot, blocks


def _links(
    game: Game,
    own: np.ndarray,
    player: np.ndarray,
    other: np.ndarray,
    block: np.ndarray,
    weight: np.ndarray,
    blocks: np.ndarray,
    energy: np.ndarray,
) -> tuple[Links, np.ndarray]:
    """`energy` (link, term) is the squared size of what a link adds to a field. Idle links are dropped."""
    total = own**2
    np.add.at(total, player, energy)
    matters = total @ (game.basis.degrees > 0) > TIE**2 * total.sum(axis=1, keepdims=True)
    active = np.flatnonzero(energy[:, 1:].any(axis=1))
    order = active[np.argsort(player[active], kind="stable")]
    start = np.searchsorted(player[order], np.arange(len(own) + 1))
    scale = np.sqrt(total[:, 1:].sum(axis=1))
    return Links(own, scale, start, other[order], block[order], weight[order], blocks), matters
