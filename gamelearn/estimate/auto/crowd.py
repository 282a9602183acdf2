"""Many weak edges, as in a market where every firm's output moves the price. None stands out alone."""

import numpy as np

from gamelearn.estimate.auto.player import Player
from gamelearn.estimate.auto.proposals import FEW_PLAYERS
from gamelearn.estimate.auto.stepwise import NOISE_FLOOR, Prior
from gamelearn.estimate.auto.terms import EDGE, Term
from gamelearn.estimate.scan import scan


def is_crowded(player: Player) -> bool:
    """Whether the residual leans on the other players' actions, all told, far more than by chance."""
    table = player.features.table
    least = max(10 * player.rules.min_share * player.variance, 100 * NOISE_FLOOR)  # to hold ten more edges
    if not 10 < table.shape[1] <= FEW_PLAYERS or player.fit.noise < least:
        return False
    others = player.allowed.copy()
    others[player.fit.sources] = False
    residual = player.weight * player.residual
    squares = np.minimum(scan(residual, table[1:2])[0, others] ** 2 / (residual @ residual + 1e-300), 16)
    return bool(squares.sum() > 1.5 * len(squares) + 6 * np.sqrt(2 * len(squares)) + 10)


def start(player: Player) -> dict[Term, Prior]:
    """Priors for the new edges that show once every player's linear effect is fitted, if the samples allow that."""
    table, kind = player.features.table, player.rules.kinds[EDGE]
    others, root = np.flatnonzero(player.allowed), np.sqrt(player.weight)
    own = table[: 2 if 2 * len(others) < 0.7 * player.fit.rows else 1, player.position]
    nuisance = np.concatenate([each[:-1] for _, each in player.columns([player.own])], axis=1)
    columns = np.vstack([(table[1, others, None] * own * root).reshape(-1, len(root)), nuisance])
    if len(columns) > 0.8 * player.count:
        return {}
    inverse = np.linalg.inv(columns @ columns.T + 1e-3 * np.eye(len(columns)))
    mean = inverse @ (columns @ (root * player.response))
    noise = np.sum((root * player.response - mean @ columns) ** 2) / (player.count - len(columns))
    scores = (mean**2 / np.diag(inverse))[: -len(nuisance)].reshape(len(others), -1).sum(axis=1)
    ridge = np.diag(np.where((kind.left < len(own)) & (kind.right == 1), 0.1, 100.0 * player.count))
    likely = set(others[scores > 9 * noise].tolist()) - set(player.fit.sources)
    return {Term(EDGE, player.position, source): Prior(ridge) for source in sorted(likely)}
