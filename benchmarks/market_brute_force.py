"""Whether the market of `outside_games` has a pure equilibrium: a global search for the least regret.

`python -m benchmarks.market_brute_force` needs PYPOWER. That is too slow for a million calls, so the market is cleared here
by an active-set method, which is first compared with it.
"""

import numba
import numpy as np
from pypower.api import case30, ext2int, makePTDF
from scipy.optimize import differential_evolution

from benchmarks.outside_games import market

CASE = case30()
CASE["bus"][:, 2] *= 1.2
FLOWS = makePTDF(*(ext2int(CASE)[key] for key in ("baseMVA", "bus", "branch")), 0)
LOAD, LIMIT, SHIFT = CASE["bus"][:, 2], CASE["branch"][:, 5], FLOWS[:, CASE["gen"][:, 0].astype(int) - 1]
ROWS = np.vstack([np.ones(6), SHIFT, -SHIFT, np.eye(6), -np.eye(6)])  # the first is the balance
BOUNDS = np.r_[LOAD.sum(), LIMIT + FLOWS @ LOAD, LIMIT - FLOWS @ LOAD, CASE["gen"][:, 8], -CASE["gen"][:, 9]]
SQUARE, LINEAR = CASE["gencost"][:, 4:6].T.copy()


@numba.njit
def profits(markups):
    found = np.full(markups.shape, np.nan)
    for at, markup in enumerate(markups):
        active, ease = [0], 1 / (2 * SQUARE * markup)
        for _ in range(60):
            chosen = np.array(active)
            rows = ROWS[chosen]
            system = (rows * ease) @ rows.T + 1e-13 * np.eye(len(active))
            dual = np.linalg.solve(system, -(rows * ease) @ (LINEAR * markup) - BOUNDS[chosen])
            output = -ease * (LINEAR * markup + rows.T @ dual)
            excess = (ROWS @ output - BOUNDS)[1:]
            if len(active) > 1 and dual[1:].min() < -1e-9:
                active.pop(1 + dual[1:].argmin())
            elif excess.max() > 1e-7:
                active.append(1 + excess.argmax())
            else:
                price = -(dual * (chosen < len(ROWS) - 12)) @ rows
                found[at] = (price - LINEAR - SQUARE * output) * output
                break
    return found


def regret(x, levels=41):
    """The worst, as a share of profit. A finer grid can only raise it."""
    rows, own = np.tile(x, (6, levels, 1)), np.arange(6)
    rows[own, :, own] = np.linspace(1, 2, levels)
    best = np.nanmax(profits(rows.reshape(-1, 6)).reshape(rows.shape)[own, :, own], axis=1)
    return np.nan_to_num(np.max(best / np.maximum(profits(x[None])[0], 1e-9) - 1), nan=np.inf)


if __name__ == "__main__":
    points = np.random.default_rng(0).uniform(1, 2, (20, 6))
    print(
        f"Profits differ from PYPOWER's by at most {np.abs(profits(points) - market().payoffs(points[..., None])).max():.1g}."
    )
    for seed in range(3):
        least = differential_evolution(regret, [(1, 2)] * 6, seed=seed, maxiter=150, polish=False)
        print(
            f"The least regret of {least.nfev:,} points is {least.fun:.2%} of profit, at {least.x.round(2)}.",
            flush=True,
        )
