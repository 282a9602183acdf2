"""General methods for a black box, as peers of `gamelearn.solve`. Each has its best settings, and the truth stops it."""

from contextlib import suppress
from itertools import product

import numpy as np
from scipy.optimize import minimize


class Done(Exception):
    pass


class Counted:
    """A problem in the unit box, which counts its calls."""

    def __init__(self, problem, most=np.inf):
        self.problem, self.most, self.calls, self.size = problem, most, 0, len(problem.low)

    def real(self, x):
        return self.problem.low + x * (self.problem.high - self.problem.low)

    def __call__(self, x):
        self.calls += len(x)
        if self.calls > self.most:
            raise Done
        return self.problem.payoffs(self.real(x))


def finite_differences(problem, tolerance, most=3000):
    """Calls to that regret by Newton steps of each player on its own slope, with or without Anderson mixing."""
    for damping, memory, refresh in product((1, 0.7, 0.4), (5, 0), (1, 3, 100)):
        game, history = Counted(problem, most), []
        x, own = np.full(game.size, 0.5), np.eye(game.size)
        with suppress(Done):
            for step in range(most):
                h = np.where(x < 0.5, 1e-5, -1e-5)
                here, near = game(x[None])[0], game(x + own * h).diagonal()
                if step % refresh == 0:
                    bend = np.abs(game(x + 2 * own * h).diagonal() - 2 * near + here) / h**2 + 1e-9
                reply = np.clip(x + damping * np.clip((near - here) / h / bend, -0.4, 0.4), 0, 1)
                history = [*history, (reply, reply - x)][-memory - 1 :]
                replies, moves = np.diff(history, axis=0).swapaxes(0, 1)
                x = np.clip(reply - np.linalg.lstsq(moves.T, reply - x, rcond=1e-8)[0] @ replies, 0, 1)
                if problem.regret(game.real(x)) <= tolerance:
                    most = game.calls
                    break
    return most


def simultaneous_perturbation(problem, noisy, calls, rng):
    """The least regret over a grid of gains, with each player climbing its own payoff and the iterates averaged."""
    game, regrets = Counted(problem), []
    spread = problem.payoffs(game.real(rng.random((500, game.size)))).std(0)
    for gain, width, kept in product((0.01, 0.03, 0.1, 0.3), (0.03, 0.06, 0.12), (0.25, 0.5)):
        path = [np.full(game.size, 0.5)]
        for step in range(calls // 2):
            move = width * rng.choice([-1, 1], game.size)
            pair = np.clip(path[-1] + [move, -move], 0, 1)
            slope = np.subtract(*noisy(game.real(pair))) / np.subtract(*pair) / spread
            path.append(np.clip(path[-1] + gain / (1 + step / 10) ** 0.6 * slope, 0, 1))
        regrets.append(problem.regret(game.real(np.mean(path[-int(kept * len(path)) :], axis=0))))
    return min(regrets)


def best_total(problem, rng, starts=6):
    """Of many climbs."""
    points = [np.full(len(problem.low), 0.5), *rng.random((starts, len(problem.low))) ** 2]
    real, box = Counted(problem).real, [(0, 1)] * len(problem.low)
    return max(-minimize(lambda x: -problem.total(real(x)), x, bounds=box).fun for x in points)


def optimizers(problem, wanted, most=3000):
    """Calls until one reaches the `wanted` total: the best of SciPy's methods, and of CMA-ES where it is installed."""
    size = len(problem.low)
    methods = [("L-BFGS-B", {}), ("SLSQP", {}), *(("COBYQA", {"initial_tr_radius": r}) for r in (0.2, 0.5))]
    reached = np.inf
    for method, options in [*methods, ("CMA-ES", {})]:
        game = Counted(problem, min(most, reached))

        def loss(x, game=game):
            nonlocal reached
            total = game(np.clip(x, 0, 1)[None]).sum()
            if total >= wanted:
                reached = game.calls
                raise Done
            return -total

        with suppress(Done, ImportError):
            if method == "CMA-ES":
                import cma

                cma.fmin2(loss, np.full(size, 0.5), 0.25, {"bounds": [0, 1], "verbose": -9, "seed": 1})
            else:
                minimize(loss, np.full(size, 0.5), method=method, bounds=[(0, 1)] * size, options=options)
    return reached
