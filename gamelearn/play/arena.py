"""Players who each maximise their field: the moves from which every search is made."""

from functools import cached_property

import numpy as np

from gamelearn.model.basis import Basis
from gamelearn.play import kernels
from gamelearn.play.space import space

PRECISION = 1e-11  # of a finished point, in unit coordinates
ROUGH = 1e-4  # of a step in a search


class Arena:
    def __init__(self, basis: Basis, region: np.ndarray, links: kernels.Links) -> None:
        self.basis, self.region, self.links = basis, region, links
        self.space = space(basis, region)
        self.moves = links.scale > 0
        self.scale = np.where(self.moves, links.scale, 1.0)
        self.player = np.repeat(np.arange(len(region)), np.diff(links.start))  # of each link
        self._zero = np.zeros_like(links.own)

    @cached_property
    def work(self) -> float:
        """Roughly the multiplications in a sweep. Effort is budgeted in these, never by the clock."""
        size, decisions = self.basis.size, self.basis.decisions
        each = len(self.space.grid) * (size / 4 + 8 * decisions) + 100 * size * decisions**3
        return 1e5 + len(self.player) * size**2 + float(self.moves.sum()) * each

    def at(self, share: np.ndarray | float) -> np.ndarray:
        """The allowed point nearest to this share of everyone's range."""
        return self.project(self.region[..., 0] + share * (self.region[..., 1] - self.region[..., 0]))

    def random(self, rng: np.random.Generator) -> np.ndarray:
        return self.at(rng.random(self.region.shape[:2]))

    def project(self, t: np.ndarray) -> np.ndarray:
        return kernels.project(self.space, np.ascontiguousarray(t))

    def terms(self, t: np.ndarray) -> np.ndarray:
        return kernels.evaluate(self.space, t, self._zero)[0]

    def slopes(self, t: np.ndarray, fields: np.ndarray) -> np.ndarray:
        return kernels.evaluate(self.space, t, fields)[1]

    def fields(self, terms: np.ndarray) -> np.ndarray:
        return kernels.fields(self.links, terms)

    def gains(self, t: np.ndarray) -> np.ndarray:
        """What each player gains by its best response, searched on the fine grid. Rounding counts as 0."""
        fine, t = space(self.basis, self.region, fine=True), np.ascontiguousarray(t)
        gain = kernels.respond(fine, self.links.scale, self.fields(self.terms(t)), t, 1e-9)[1]
        return np.where(gain > kernels.TIE * self.scale, gain, 0.0)


class Walk:
    """Best-response dynamics from one point."""

    def __init__(self, arena: Arena, t: np.ndarray) -> None:
        self.arena, self.t = arena, t.copy()
        self.terms, self.gap = arena.terms(self.t), np.ones(len(t))

    def sweep(
        self, steps: np.ndarray | float = 1.0, shocks: np.ndarray | None = None, precision: float = PRECISION
    ) -> bool:
        """Let each player move once, `steps` of the way. Say whether all were at their best responses."""
        steps, shocks = np.full(len(self.t), steps, float), self.terms[:0] if shocks is None else shocks
        kernels.sweep(
            self.arena.space, self.arena.links, self.t, self.terms, self.gap, steps, shocks, precision
        )
        return bool(self.gap.max() < precision)

    def settle(self, sweeps: int, step: float = 1.0, precision: float = PRECISION) -> bool:
        return any(self.sweep(step, precision=precision) for _ in range(sweeps))
