"""The joint action of greatest total payoff."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gamelearn.model.parallel import parallel_map
from gamelearn.model.streams import stream
from gamelearn.play.arena import ROUGH, Arena, Walk
from gamelearn.play.links import TeamLinks
from gamelearn.play.newton import newton
from gamelearn.play.problem import Problem
from gamelearn.play.search import default_starts

COOLING = np.linspace(0.5, 0.02, 20)  # shocks to the fields, as shares of their size


class Team:
    def __init__(self, problem: Problem) -> None:
        self.problem, self._links = problem, TeamLinks(problem.game, problem.known)
        self._plain = problem.arena_of(*self._links(np.ones(len(problem.known))))

    def optimum(
        self, starts: int | None = None, seed: int = 0, near: Sequence[np.ndarray] = ()
    ) -> np.ndarray:
        """The best of annealed searches, crossed part by part. It is no worse than any point in `near`."""

        def explore(k: int) -> np.ndarray:
            if k < len(near):
                return self.climb(near[k])
            rng = stream(seed, "team", k - len(near))
            start = self._plain.random(rng)
            arena = self._arena(start)
            walk, size = Walk(arena, start), arena.scale[:, None] / np.sqrt(arena.basis.size - 1)
            for heat in COOLING * rng.uniform(0.3, 1.5):
                walk.sweep(
                    shocks=heat * size * rng.standard_normal(arena.links.own.shape), precision=100 * ROUGH
                )
            return self.climb(walk.t)

        found = parallel_map(
            explore, range(len(near) + (starts or default_starts(self._plain))), "team optimum"
        )
        best, *others = sorted(found, key=self.total, reverse=True)
        for other in others:
            best = max(best, self._crossed(best, other), key=self.total)
        best = self.climb(best, 1e-7)
        for _ in range(10 if self.problem.log_payoff else 1):
            polished = newton(self._arena(best), best)
            if polished is not None and self.total(polished) >= self.total(best) - 1e-13 * abs(
                self.total(best)
            ):
                best = polished
        return best

    def total(self, t: np.ndarray) -> float:
        return float(np.nansum(self.problem.payoffs(t)))

    def climb(self, t: np.ndarray, precision: float = ROUGH) -> np.ndarray:
        """Let each player in turn do what is best for all."""
        t = self._plain.project(t)
        rounds, sweeps = (25, 3) if self.problem.log_payoff else (1, 40)
        for _ in range(rounds):
            walk = Walk(self._arena(t), t)
            walk.settle(sweeps, precision=precision)
            t, moved = walk.t, np.abs(walk.t - t).max()
            if moved < precision:
                break
        return t

    def _arena(self, t: np.ndarray) -> Arena:
        """Where logs were fitted, the total gives way to its tangent at `t`, which never lies above it."""
        if not self.problem.log_payoff:
            return self._plain
        weights = np.nan_to_num(self.problem.payoffs(t))
        links = self._links(weights / (weights.max() or 1))[0]
        return Arena(
            self._plain.basis, self._plain.region, links._replace(scale=links.scale * self._plain.moves)
        )

    def _crossed(self, t: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Take from `other` each connected group of differing players in which it does better."""
        arena = self._arena(t)
        differs = np.abs(other - t).max(axis=1) > 0.03
        before, after = arena.terms(t), arena.terms(np.where(differs[:, None], other, t))
        # The total is quadratic in the terms, so the trapezoid rule is exact.
        gain = np.sum((after - before) * (arena.fields(before) + arena.fields(after)), axis=1)
        inside = differs[arena.player] & differs[arena.links.other]
        pairs = arena.player[inside], arena.links.other[inside]
        group = connected_components(sparse.coo_array((np.ones(inside.sum()), pairs), shape=(len(t),) * 2))[1]
        taken = differs & (np.bincount(group, gain)[group] > 0)
        return self.climb(np.where(taken[:, None], other, t)) if taken.any() else t
