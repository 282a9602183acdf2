"""Newton's method on everyone's first-order conditions. It finds what best responses run away from."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, gmres

from gamelearn.play.best_responses import BestResponses, project

RATE = 0.02  # of the gradient step whose fixed points are sought
NUDGE = 1e-7  # of finite differences
KRYLOV = 50  # most directions in one step


def newton(responses: BestResponses, t: np.ndarray, rough: bool = False) -> np.ndarray | None:
    """A point near `t` from which no projected gradient leads away, or None. It may be no equilibrium.

    The Jacobian is never formed, since a shared sum makes it dense. Decisions with levels stay as they are.
    If `rough`, it is wherever a few steps lead.
    """
    t, region, discrete = responses.project(t), responses.region.copy(), responses.space.counts > 0
    region[discrete, :2] = t[discrete, None]

    def residual(t: np.ndarray, fields: np.ndarray | None = None) -> np.ndarray:
        slopes = responses.slopes(t, responses.fields(t) if fields is None else fields)
        return project(region, t + RATE * slopes / responses.scale[:, None]) - t

    def direction(t: np.ndarray, now: np.ndarray) -> np.ndarray:
        fields, nudges = responses.fields(t), NUDGE * np.eye(t.shape[1])
        own = np.stack([(now - residual(t + nudge, fields))[:, d] for d, nudge in enumerate(nudges)], axis=1)
        diagonal = np.where(np.abs(own) > 1e-3 * NUDGE, own, 1e-3 * NUDGE) / NUDGE

        def change(along: np.ndarray) -> np.ndarray:
            length = NUDGE / (np.abs(along).max() or 1)
            return ((now - residual(t + length * along.reshape(t.shape))) / (length * diagonal)).ravel()

        jacobian, right = LinearOperator((t.size, t.size), change, dtype=float), (now / diagonal).ravel()
        return gmres(jacobian, right, rtol=1e-4, restart=KRYLOV, maxiter=1)[0].reshape(t.shape)

    now = residual(t)
    for _ in range(3 if rough else 12):
        if np.abs(now).max() < (1e-5 if rough else 1e-14):
            break
        step = direction(t, now)
        for length in (1, 0.3, 0.05):
            trial = project(region, t + length * step)
            if np.linalg.norm(then := residual(trial)) < (1 - length / 4) * np.linalg.norm(now):
                t, now = trial, then
                break
        else:
            break
    return t if rough or np.abs(now).max() < 1e-9 else None
