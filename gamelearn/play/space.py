"""What the kernels read: the basis as tables, a grid from which best responses are searched, and the game."""

from functools import cache
from typing import NamedTuple

import numpy as np

from gamelearn.model.basis import Basis

PIECES = 1024
DENSITY = {1: 4, 2: 3, 3: 2, 4: 1.5}  # grid points for each degree of the basis, by decisions
GRID_VALUES = 2**23
TIE = 1e-12  # share of a player's scale below which payoffs differ by rounding alone
STIFFNESS, ANCHOR = -8, -9  # rows of the scratch array that hold the proximal term, stiffness·(t − anchor)²


class Space(NamedTuple):
    """The basis, and where each player may act: low ≤ t ≤ high, ‖offset + width·t‖ ≤ 1, and on its levels."""

    table: np.ndarray  # (piece, power, degree): the basis of one decision as cubic pieces
    degrees: np.ndarray  # (term, decision)
    side: int  # grid points along each decision
    grid: np.ndarray  # (point, decision)
    grid_terms: np.ndarray  # (term, point)
    region: np.ndarray  # (player, decision, 4): low, high, offset, width
    levels: np.ndarray  # (player, decision, level)
    counts: np.ndarray  # (player, decision): how many levels; 0 for a continuous decision


class Links(NamedTuple):
    """How fields depend on others' terms. Player i has the links start[i] to start[i + 1]."""

    own: np.ndarray  # (player, term)
    scale: np.ndarray  # (player,): size of what the own action moves; 0 for a player that stays
    start: np.ndarray
    other: np.ndarray
    block: np.ndarray  # position in `blocks`; its complement (~) where the block applies transposed
    weight: np.ndarray
    blocks: np.ndarray  # (block, term, term - 1)


class Coupling(NamedTuple):
    """The aggregates, to second order around the point at which a sweep starts. See `Sums` for the rows."""

    start: np.ndarray  # player i adds to rows through the entries start[i] to start[i + 1]
    row: np.ndarray  # (entry,)
    inside: np.ndarray  # (entry,): that row as the player's owner sees it; the idle row if it has no stake
    weight: np.ndarray  # (entry, term)
    sum_row: np.ndarray  # (player, shared)
    sum_inside: np.ndarray  # (player, shared)
    loading: np.ndarray  # (player, aggregate, shared)
    gradient: np.ndarray  # (player, aggregate, term): slope of the player's field in the level
    curvature: np.ndarray  # (row,): how concave the owner's payoff is in it
    stiffness: np.ndarray  # (player, decision): half of that concavity, summed, in the player's action


class State(NamedTuple):
    """Where the players are, and what each found at its last turn."""

    t: np.ndarray  # (player, decision)
    terms: np.ndarray  # (player, term)
    best: np.ndarray  # (player, decision): its best response
    gain: np.ndarray  # (player,): what that would gain
    gap: np.ndarray  # (player,): how far away it was
    order: np.ndarray  # of the turns


def scratch(space: Space) -> np.ndarray:
    """Rows for the terms and two for each decision; from the end, for slopes, points, a field, heights and a region."""
    return np.zeros((12 + 3 * space.degrees.shape[1], max(4, *space.grid_terms.shape)))


def space(basis: Basis, region: np.ndarray, levels: np.ndarray, fine: bool = False) -> Space:
    """The search uses the coarse grid, and reported regrets the `fine` one."""
    side = (DENSITY[basis.decisions] * basis.order + 3) * (1 + 3 * fine / basis.decisions)
    side = int(min(side, (GRID_VALUES / basis.size) ** (1 / basis.decisions)))
    budgeted = region[..., 3].any(axis=1)
    inscribed = bool(budgeted.any() and np.allclose(region[budgeted, :, 2:], (-1, 2)))
    grid, terms = _grid(basis, side, inscribed)
    table, degrees = _table(basis.family, basis.order), np.ascontiguousarray(basis.degrees)
    counts = np.sum(~np.isnan(levels), axis=-1) * (region[..., 0] < region[..., 1])
    return Space(table, degrees, side, grid, terms, region, np.ascontiguousarray(levels), counts)


@cache
def _table(family: str, order: int) -> np.ndarray:
    """Cubic pieces through four values each, which give any family a derivative."""
    nodes = np.array([0, 0.25, 0.75, 1])
    values = Basis(family, order)(((np.arange(PIECES)[:, None] + nodes) / PIECES)[..., None])
    table = np.linalg.solve(np.vander(nodes, increasing=True), values - values[:, :1])
    table[:, 0] = values[:, 0]
    return np.ascontiguousarray(table)


@cache
def _grid(basis: Basis, side: int, inscribed: bool) -> tuple[np.ndarray, np.ndarray]:
    even = np.linspace(-1, 1, side)
    axis = (even + np.sin(np.pi * even / 2)) / 2  # polynomials turn fastest near the ends
    x = np.stack(np.meshgrid(*[axis] * basis.decisions, indexing="ij"), axis=-1).reshape(-1, basis.decisions)
    if inscribed:
        x *= (np.abs(x).max(axis=1) / np.maximum(np.linalg.norm(x, axis=1), 1e-300))[:, None]
    return (x + 1) / 2, np.ascontiguousarray(basis((x + 1) / 2).T)
