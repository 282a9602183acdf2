"""Where to draw the players of a small graph."""

import numpy as np

STEPS = 150


def layout(source: np.ndarray, target: np.ndarray, reach: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Points (player, 2) whose distances follow those in the graph, spread over a box (width, height).

    `reach` is how far each player's label extends sideways.
    """
    players = len(reach)
    hops = np.full((players, players), np.inf)
    hops[source, target] = hops[target, source] = 1
    np.fill_diagonal(hops, 0)
    for via in range(players):
        hops = np.minimum(hops, hops[:, via, None] + hops[via])
    hops[np.isinf(hops)] = max(hops[np.isfinite(hops)].max(), 1) * 0.6 + 1  # separate parts stay close by
    points = _majorised(hops)
    points = points @ np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2].T
    return _apart(points, reach, box)


def gaps(points: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """(player, player): distances between level lines through the points, which extend `reach` to each side."""
    x, y = points.T
    return np.hypot(np.maximum(np.abs(x[:, None] - x) - reach[:, None] - reach, 0), y[:, None] - y)


def _majorised(hops: np.ndarray) -> np.ndarray:
    """Stress majorisation, from classical scaling."""
    squares = hops**2 - (hops**2).mean(axis=0)
    values, vectors = np.linalg.eigh(-(squares - squares.mean(axis=1, keepdims=True)) / 2)
    points = vectors[:, -2:] * np.sqrt(np.abs(values[-2:]))
    points += np.random.default_rng(0).normal(0, 0.05, points.shape)  # twins must not coincide
    weight = np.divide(1, hops**2, out=np.zeros_like(hops), where=hops > 0)
    inverse = np.linalg.pinv(np.diag(weight.sum(axis=1)) - weight, hermitian=True, rcond=1e-10)
    for _ in range(STEPS):
        pull = weight * hops / _distances(points)
        points = inverse @ (pull.sum(axis=1, keepdims=True) * points - pull @ points)
    return points


def _apart(points: np.ndarray, reach: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Fill the box, and push apart the players whose labels would touch."""
    extent = np.maximum(np.ptp(points, axis=0), np.ptp(points) / 3)
    points = ((points - (points.min(axis=0) + points.max(axis=0)) / 2) / extent + 0.5) * box
    room = min(0.7 * np.sqrt(box.prod() / len(points)), 0.6)
    for _ in range(STEPS // 3):
        push = np.maximum(room - gaps(points, reach), 0) / _distances(points) / 4
        np.fill_diagonal(push, 0)
        points = np.clip(points + push.sum(axis=1, keepdims=True) * points - push @ points, 0, box)
    return points


def _distances(points: np.ndarray) -> np.ndarray:
    x, y = points.T
    return np.sqrt((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2) + 1e-9
