"""The basis as the kernels read it, and a grid from which best responses are searched."""

from functools import cache

import numpy as np

from gamelearn.model.basis import Basis
from gamelearn.play.kernels import Space

PIECES = 1024
DENSITY = {1: 4, 2: 3, 3: 2, 4: 1.5}  # grid points for each degree of the basis, by decisions
GRID_VALUES = 2**23


def space(basis: Basis, region: np.ndarray, fine: bool = False) -> Space:
    """The search uses the coarse grid, and reported regrets the `fine` one."""
    side = (DENSITY[basis.decisions] * basis.order + 3) * (1 + 3 * fine / basis.decisions)
    side = int(min(side, (GRID_VALUES / basis.size) ** (1 / basis.decisions)))
    budgeted = region[..., 3].any(axis=1)
    inscribed = bool(budgeted.any() and np.allclose(region[budgeted, :, 2:], (-1, 2)))
    grid, terms = _grid(basis, side, inscribed)
    return Space(
        _table(basis.family, basis.order), np.ascontiguousarray(basis.degrees), side, grid, terms, region
    )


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
