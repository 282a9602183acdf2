"""Players who each maximise their field: the moves from which every search is made."""

from copy import copy
from functools import cached_property

import numpy as np

from gamelearn.model.basis import Basis
from gamelearn.play import kernels
from gamelearn.play.objectives import Objectives
from gamelearn.play.space import Space, State, scratch, space

PRECISION = 1e-11  # of a finished point, in unit coordinates
ROUGH = 1e-4  # of a step in a search
WORK = 8e6  # of one sweep from every start, by default
SMALL = 300  # decisions up to which a search spares no effort, and seeks unstable equilibria too
LEAST_STARTS, MOST_STARTS = 2, 48


class BestResponses:
    def __init__(self, basis: Basis, region: np.ndarray, levels: np.ndarray, objectives: Objectives) -> None:
        self.basis, self.region, self.objectives = basis, region, objectives
        self.space = space(basis, region, levels)
        self.moves = (objectives.links.scale > 0) & (region[..., 0] < region[..., 1]).any(axis=1)
        self.scale = np.where(self.moves, objectives.links.scale, 1.0)

    def unilateral(self, t: np.ndarray) -> "BestResponses":
        """Where each owner moves alone, and finds the others at `t`."""
        return BestResponses(
            self.basis, self.region, self.space.levels, self.objectives.unilateral(self.terms(t))
        )

    def within(self, limits: np.ndarray) -> "BestResponses":
        """Where decisions also keep to `limits` (player, decision, 2)."""
        region, levels = self.region.copy(), self.space.levels
        region[..., :2] = np.clip(limits, region[..., :1], region[..., 1:2])
        levels = np.where((levels >= region[..., :1]) & (levels <= region[..., 1:2]), levels, np.nan)
        return BestResponses(self.basis, region, np.sort(levels), self.objectives)

    def perturbed(self, shocks: np.ndarray) -> "BestResponses":
        """With these added to the players' own terms."""
        responses, objectives = copy(self), copy(self.objectives)
        responses.objectives, objectives.own = objectives, objectives.own + shocks
        objectives.links = objectives.links._replace(own=objectives.own)
        return responses

    @cached_property
    def work(self) -> float:
        """Roughly the multiplications in a sweep. Effort is budgeted in these, never by the clock."""
        size, decisions, sums = self.basis.size, self.basis.decisions, self.objectives.sums
        each = len(self.space.grid) * (size / 4 + 8 * decisions) + 100 * size * decisions**3
        coupled = 4e5 + 10 * (sums.weight.size + sums.coefficient.size) if sums else 0
        return 1e5 + coupled + len(self.objectives.player) * size**2 + float(self.moves.sum()) * each

    @property
    def starts(self) -> int:
        return int(np.clip(WORK / self.work, LEAST_STARTS, MOST_STARTS))

    def at(self, share: np.ndarray | float) -> np.ndarray:
        """The allowed point nearest to this share of everyone's range."""
        return self.project(self.region[..., 0] + share * (self.region[..., 1] - self.region[..., 0]))

    def random(self, rng: np.random.Generator) -> np.ndarray:
        return self.at(rng.random(self.region.shape[:2]))

    def project(self, t: np.ndarray) -> np.ndarray:
        return self.on_levels(project(self.region, t))

    def on_levels(self, t: np.ndarray) -> np.ndarray:
        if (discrete := self.space.counts > 0).any():
            t[discrete] = nearest(self.space.levels[discrete], t[discrete])
        return t

    def terms(self, t: np.ndarray) -> np.ndarray:
        return self._evaluate(t, self.objectives.own)[0]

    def slopes(self, t: np.ndarray, fields: np.ndarray) -> np.ndarray:
        """The gradient of each row's field times its terms."""
        return self._evaluate(t, fields)[1]

    def fields(self, t: np.ndarray) -> np.ndarray:
        return self.objectives.fields(self.terms(t))

    def respond(self, t: np.ndarray, fine: bool = False) -> State:
        """Everyone's best response to `t` and its gain, with no one moving."""
        dynamics = Dynamics(
            self, t, space(self.basis, self.region, self.space.levels, True) if fine else None
        )
        dynamics.sweep(0.0, precision=1e-9 if fine else ROUGH)
        return dynamics.state

    def _evaluate(self, t: np.ndarray, fields: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        terms, slopes = np.empty(fields.shape), np.empty(t.shape)
        kernels.evaluate(self.space, np.ascontiguousarray(t), fields, terms, slopes, scratch(self.space))
        return terms, slopes


class Dynamics:
    """Best-response dynamics from one point, with `shocks` added to the fields."""

    def __init__(self, responses: BestResponses, t: np.ndarray, grid: Space | None = None) -> None:
        self.responses, self.space = responses, grid or responses.space
        self.t, self.gap = t.copy(), np.ones(len(t))
        terms, turns = responses.objectives.table(responses.terms(t)), np.arange(len(t))
        self.state = State(self.t, terms, t.copy(), np.zeros(len(t)), self.gap, turns)
        self.shocks: np.ndarray | None = None
        self._rng = np.random.default_rng(0) if responses.objectives.sums else None

    def sweep(self, steps: np.ndarray | float = 1.0, precision: float = PRECISION) -> bool:
        """Let each player go `steps` of the way. Say whether all were there."""
        responses, t = self.responses, self.t
        links, coupling = responses.objectives.expansion(
            self.state.terms[: len(t)], lambda players, fields: responses.slopes(t[players], fields)
        )
        if self.shocks is not None:
            links = links._replace(own=links.own + self.shocks)
        if links is not responses.objectives.links:  # every field may have changed
            self.gap[:] = 1
        if self._rng:  # in a fixed order, n players who share a sum would need n² sweeps
            self._rng.shuffle(self.state.order)
        links, steps = links._replace(scale=responses.scale * responses.moves), np.full(len(t), steps, float)
        changes = np.zeros((2, len(coupling.curvature)))
        kernels.sweep(self.space, links, coupling, self.state, steps, precision, changes, scratch(self.space))
        return bool(self.gap.max() < precision)

    def settle(self, sweeps: int, step: float = 1.0, precision: float = PRECISION) -> bool:
        return any(self.sweep(step, precision) for _ in range(sweeps))


def project(region: np.ndarray, t: np.ndarray) -> np.ndarray:
    out = np.empty(t.shape)
    kernels.project(region, np.ascontiguousarray(t), out)
    return out


def nearest(levels: np.ndarray, t: np.ndarray) -> np.ndarray:
    """For each row of `levels`, the one nearest to `t`."""
    return levels[np.arange(len(t)), np.nanargmin(np.abs(levels - t[:, None]), axis=1)]
