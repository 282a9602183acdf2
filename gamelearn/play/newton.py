"""Newton's method on everyone's first-order conditions. It finds what best responses run away from."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import gmres

from gamelearn.play.arena import Arena, project

DENSE = 300  # unknowns up to which a direct solve is the quicker
RATE = 0.02  # of the gradient step whose fixed points are sought
NUDGE = 1e-6  # of finite differences
RIDGE = 1e-9  # keeps the step finite on a continuum of solutions


def newton(arena: Arena, t: np.ndarray, steps: int = 12) -> np.ndarray | None:
    """A point near `t` from which no projected gradient leads away, or None. It may be no equilibrium."""
    residual = _residual(arena, t)
    for _ in range(steps):
        size = np.linalg.norm(residual)
        if np.abs(residual).max() < 1e-14:
            break
        direction = _solve(_jacobian(arena, t, residual), residual.ravel()).reshape(t.shape)
        for length in (1, 0.3, 0.05):
            trial = arena.project(t + length * direction)
            trial_residual = _residual(arena, trial)
            if np.linalg.norm(trial_residual) < (1 - length / 4) * size:
                t, residual = trial, trial_residual
                break
        else:
            break
    return t if np.abs(residual).max() < 1e-9 else None


def _stepped(arena: Arena, t: np.ndarray, fields: np.ndarray, player: np.ndarray | slice) -> np.ndarray:
    return project(arena.region[player], t + RATE * arena.slopes(t, fields) / arena.scale[player, None])


def _residual(arena: Arena, t: np.ndarray) -> np.ndarray:
    return _stepped(arena, t, arena.fields(arena.terms(t)), slice(None)) - t


def _jacobian(arena: Arena, t: np.ndarray, residual: np.ndarray) -> sparse.coo_array:
    """Of minus the residual: one small block for each player and one for each link."""
    players, decisions = t.shape
    terms, base = arena.terms(t), t + residual
    fields = arena.fields(terms)
    row, column = np.r_[np.arange(players), arena.player], np.r_[np.arange(players), arena.links.other]
    blocks = np.empty((len(row), decisions, decisions))
    for d, nudge in enumerate(NUDGE * np.eye(decisions)):
        moved = np.r_[fields, fields[arena.player] + arena.link_fields(arena.terms(t + nudge) - terms)]
        blocks[..., d] = (base[row] - _stepped(arena, np.r_[t + nudge, t[arena.player]], moved, row)) / NUDGE
    blocks[:players] += (1 + RIDGE) * np.eye(decisions)
    inner = np.indices((decisions, decisions))
    rows, columns = (
        index[:, None, None] * decisions + at for index, at in zip((row, column), inner, strict=True)
    )
    return sparse.coo_array((blocks.ravel(), (rows.ravel(), columns.ravel())), shape=(t.size, t.size))


def _solve(matrix: sparse.coo_array, right: np.ndarray) -> np.ndarray:
    if len(right) > DENSE:
        diagonal = np.abs(matrix.diagonal())
        scaling = sparse.diags_array(1 / np.maximum(diagonal, 1e-3))
        return gmres(scaling @ matrix.tocsr(), scaling @ right, rtol=1e-4, restart=50, maxiter=2)[0]
    try:
        return np.linalg.solve(matrix.toarray(), right)
    except np.linalg.LinAlgError:
        return np.zeros_like(right)
