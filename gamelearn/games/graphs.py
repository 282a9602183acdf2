"""Graph families. Each returns every player's sources as (player, in_degree), with no self-loop or repeat."""

from collections.abc import Callable
from math import isqrt

import numpy as np

REWIRED = 0.1  # share of a small world's edges that get a random source


def _random(players: int, degree: int, rng: np.random.Generator) -> np.ndarray:
    source = np.array([rng.choice(players - 1, degree, replace=False) for _ in range(players)])
    return source + (source >= np.arange(players)[:, None])


def _scale_free(players: int, degree: int, rng: np.random.Generator) -> np.ndarray:
    """Preferential attachment from a complete core: out-degrees follow a power law, in-degrees stay bounded."""
    source = [[j for j in range(degree + 1) if j != i] for i in range(degree + 1)]
    urn = [j for row in source for j in row]
    for i in range(degree + 1, players):
        chosen: set[int] = set()
        while len(chosen) < degree:
            chosen.add(urn[rng.integers(len(urn))])
        source.append(sorted(chosen))
        urn += [*source[-1], *[i] * degree]
    return np.array(source, int)


def _small_world(players: int, degree: int, rng: np.random.Generator) -> np.ndarray:
    """The nearest players on a ring, a few of them rewired."""
    steps = np.arange(degree) // 2 + 1
    source = (np.arange(players)[:, None] + np.where(np.arange(degree) % 2, -steps, steps)) % players
    for i, slot in np.argwhere(rng.random(source.shape) < REWIRED):
        j = rng.integers(players)
        if j != i and j not in source[i]:
            source[i, slot] = j
    return source


def _lattice(players: int, degree: int, rng: np.random.Generator) -> np.ndarray:
    """The nearest players on a square grid with helical boundaries, which closes for any number of players."""
    width = isqrt(players - 1) + 1
    reach = range(-width, width + 1)
    near = sorted(((row, column) for row in reach for column in reach), key=lambda p: p[0] ** 2 + p[1] ** 2)
    offsets = list(dict.fromkeys((row * width + column) % players for row, column in near))[1 : degree + 1]
    return (np.arange(players)[:, None] + np.array(offsets, int)) % players


GRAPHS: dict[str, Callable[[int, int, np.random.Generator], np.ndarray]] = {
    "random": _random,
    "scale_free": _scale_free,
    "small_world": _small_world,
    "lattice": _lattice,
}
