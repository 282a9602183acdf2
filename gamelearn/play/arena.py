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
        return project(self.region, t)

    def terms(self, t: np.ndarray) -> np.ndarray:
        return self._evaluate(t, self.links.own)[0]

    def slopes(self, t: np.ndarray, fields: np.ndarray) -> np.ndarray:
        """The gradient of each row's field times its terms."""
        return self._evaluate(t, fields)[1]

    def fields(self, terms: np.ndarray) -> np.ndarray:
        return self._pass(self.links.block, self.links.other, self.player, terms, self.links.own.copy())

    def link_fields(self, terms: np.ndarray) -> np.ndarray:
        """(link, term): what each link adds to its player's field."""
        out = np.zeros((len(self.player), terms.shape[1]))
        return self._pass(self.links.block, self.links.other, np.arange(len(out)), terms, out)

    def pull_back(self, amounts: np.ndarray) -> np.ndarray:
        """The gradient of Σ amounts·fields with respect to the terms."""
        return self._pass(~self.links.block, self.player, self.links.other, amounts, np.zeros_like(amounts))

    def respond(self, t: np.ndarray, fields: np.ndarray | None = None, fine: bool = False) -> kernels.State:
        """Everyone's best response to `t` and its gain, with no one moving."""
        state, links = Walk(self, t).state, self.links
        if fields is not None:
            links = links._replace(own=fields, start=np.zeros_like(links.start))
        grid = space(self.basis, self.region, fine=True) if fine else self.space
        kernels.sweep(grid, links, state, np.zeros(len(t)), 1e-9 if fine else ROUGH, kernels.scratch(grid))
        return state

    def gains(self, t: np.ndarray) -> np.ndarray:
        """What each player gains by its best response, searched on the fine grid. Rounding counts as 0."""
        gain = self.respond(t, fine=True).gain
        return np.where(gain > kernels.TIE * self.scale, gain, 0.0)

    def _evaluate(self, t: np.ndarray, fields: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        terms, slopes = np.empty(fields.shape), np.empty(t.shape)
        kernels.evaluate(
            self.space, np.ascontiguousarray(t), fields, terms, slopes, kernels.scratch(self.space)
        )
        return terms, slopes

    def _pass(
        self, block: np.ndarray, source: np.ndarray, target: np.ndarray, terms: np.ndarray, out: np.ndarray
    ) -> np.ndarray:
        kernels.add_links(self.links.blocks, block, self.links.weight, source, target, terms, out)
        return out


class Walk:
    """Best-response dynamics from one point."""

    def __init__(self, arena: Arena, t: np.ndarray) -> None:
        self.arena, self.t, self.gap = arena, t.copy(), np.ones(len(t))
        self.state = kernels.State(self.t, arena.terms(t), t.copy(), np.zeros(len(t)), self.gap)

    def sweep(
        self, steps: np.ndarray | float = 1.0, shocks: np.ndarray | None = None, precision: float = PRECISION
    ) -> bool:
        """Let each player go `steps` of the way, with `shocks` added to the fields. Say whether all were there."""
        grid, links = self.arena.space, self.arena.links
        if shocks is not None:
            links, self.gap[:] = links._replace(own=links.own + shocks), 1
        kernels.sweep(
            grid, links, self.state, np.full(len(self.t), steps, float), precision, kernels.scratch(grid)
        )
        return bool(self.gap.max() < precision)

    def settle(self, sweeps: int, step: float = 1.0, precision: float = PRECISION) -> bool:
        return any(self.sweep(step, precision=precision) for _ in range(sweeps))


def project(region: np.ndarray, t: np.ndarray) -> np.ndarray:
    out = np.empty(t.shape)
    kernels.project(region, np.ascontiguousarray(t), out)
    return out
