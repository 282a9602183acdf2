"""Which joint actions the samples support, and the best of them for a team."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.optimize import Bounds, minimize

from gamelearn.play import team
from gamelearn.play.best_responses import SMALL, BestResponses, nearest, project
from gamelearn.play.problem import Problem
from gamelearn.play.sums import Sums

PENALTIES = (3, 30, 300, 1000, 1000, 1000)  # on leaving the support, in turn until a descent ends inside it
MARGIN = 0.03  # by which that penalty starts inside it
STEPS = 40, 15  # of each descent in a small game, and in a large one


def supported(problem: Problem, t: np.ndarray) -> bool:
    """Whether the samples pin down every known payoff at this point. A true game needs none."""
    return bool(problem.known.any()) and _excess(problem, t) <= 0


def team_optimum(
    problem: Problem, starts: int | None, seed: int, near: Sequence[np.ndarray] = ()
) -> np.ndarray:
    """The point of greatest total payoff among those that the samples support."""
    responses = problem.team
    best = team.optimum(responses, starts or problem.starts(responses), seed, near)
    if not problem.uncertainty or not problem.known.any() or supported(problem, best):
        return best
    safe = [responses.project(problem.typical), *near]
    descent = _PenaltyMethod(problem)
    found = [descent.run(best)]
    if best.size <= SMALL or not supported(problem, found[0]):
        found.append(descent.run(safe[0]))
    if not any(supported(problem, t) for t in found):  # as with levels that must keep a relation
        safe += sorted(
            map(responses.project, problem.uncertainty.samples[:256]),
            key=lambda t: -team.totals(responses, t)[0],
        )[:32]
    return max(found + safe, key=lambda t: (-max(_excess(problem, t), 0), team.totals(responses, t)[0]))


def credible_step(problem: Problem, origin: np.ndarray, best: np.ndarray) -> np.ndarray:
    """`best`, unless a point on the way there from `origin` has over twice its credible gain.

    That is the low end of the gain's interval. At the rim of the support, the errors may swamp a gain that
    is certain further in.
    """
    if not (model := problem.uncertainty) or not problem.known.any():
        return best
    way = [origin, *(problem.team.project(origin + k / 8 * (best - origin)) for k in range(1, 8)), best]
    errors = total_errors(problem, way)
    totals = np.array([problem.payoffs(t)[problem.known].sum() for t in way])
    low = totals - totals[0] + [model.total_margins(error - errors[0])[0] for error in errors]
    surer = (k for k in np.argsort(-low) if low[k] > max(2 * low[-1], 0))
    return next((way[k] for k in surer if supported(problem, way[k])), best)


def total_errors(problem: Problem, points: Sequence[np.ndarray]) -> np.ndarray:
    """(point, player, 1 + draw): what each payoff's error adds to the total, in the user's units."""
    model = problem.uncertainty
    assert model
    units = np.nan_to_num([problem.payoff_units(t) * model.spread * problem.known for t in points])
    return np.moveaxis(model.errors(model.at(np.array(points))), -1, 0) * units[..., None]


def reach(problem: Problem, t: np.ndarray) -> np.ndarray:
    """(player, decision, 2): how far each decision can move alone with its player's payoff pinned down."""
    model, limits, axis = problem.uncertainty, np.empty((*t.shape, 2)), np.linspace(0, 1, 21)
    assert model
    for d in range(t.shape[1]):
        moves = np.where(np.arange(t.shape[1]) == d, axis[:, None, None], t)
        own = np.stack(
            [problem.selfish.on_levels(each) for each in moves], axis=1
        )  # between them is no action
        lost = model.excess(model.errors(model.alone(model.at(t[None]), own))) > 0
        limits[:, d, 0] = np.max(np.where(lost & (axis < t[:, d, None]), axis + axis[1] / 2, 0), axis=1)
        limits[:, d, 1] = np.min(np.where(lost & (axis > t[:, d, None]), axis - axis[1] / 2, 1), axis=1)
    return np.stack([np.minimum(limits[..., 0], t), np.maximum(limits[..., 1], t)], axis=-1)


class Inputs:
    """From slopes in the inputs of each player's error to fields on the players of the same owner."""

    def __init__(self, problem: Problem, responses: BestResponses) -> None:
        assert problem.uncertainty
        self.model, owner = problem.uncertainty, responses.objectives.owner
        self.sums = Sums(self.model.sums, problem.known, owner)
        self.inside = owner[self.model.player] == owner[:, None]

    def fields(self, slopes: np.ndarray) -> np.ndarray:
        singles = self.inside.shape[1]
        fields = self.sums.pull_back(slopes[:, singles:], within_owners=True)
        np.add.at(fields, (self.model.player, self.model.term), slopes[:, :singles] * self.inside)
        return fields


def _excess(problem: Problem, t: np.ndarray) -> float:
    if not (model := problem.uncertainty):
        return 0.0
    payoffs = model.excess(model.errors(model.at(t[None])))[problem.known]
    return float(np.r_[payoffs.ravel(), model.constraints.excess(problem.actions(t))].max())


class _PenaltyMethod:
    """L-BFGS-B on the total payoff, less a penalty that grows outside the support."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.responses, self.inputs = problem, problem.team, Inputs(problem, problem.team)
        sizes = np.nan_to_num(problem.payoff_units(problem.typical) * self.inputs.model.spread)
        self.unit = sizes[problem.known].mean()
        self.weight = np.maximum(sizes / self.unit, 0.3) * problem.known

    def run(self, t: np.ndarray) -> np.ndarray:
        region, levels = self.responses.region.copy(), self.responses.space.levels
        loose = self.responses.space.counts > 0
        for earlier, penalty in pairwise((0, *PENALTIES)):
            t = self._descend(self._retreat(t) if penalty == earlier else t, region, penalty)
            if supported(self.problem, t):
                break
        while loose.any():  # those nearest to a level take it, and the rest make up for that
            distance = np.full(t.shape, np.inf)
            distance[loose] = np.abs(nearest(levels[loose], t[loose]) - t[loose])
            fixed = distance <= max(np.quantile(distance[loose], 0.4), 1e-3)
            region[fixed, :2], loose = nearest(levels[fixed], t[fixed])[:, None], loose & ~fixed
            t = self._descend(t, region, PENALTIES[2])
        inside = self.responses.project(self.problem.typical)
        points = [
            self.responses.project(t + share * (inside - t)) for share in (0, 0.003, 0.01, 0.03, 0.1, 0.3)
        ]
        return next((t for t in points if supported(self.problem, t)), points[0])

    def _retreat(self, t: np.ndarray) -> np.ndarray:
        """An error may have a local minimum outside the support. The players behind it go half way to typical."""
        model, t = self.inputs.model, t.copy()
        lost = (model.excess(model.errors(model.at(t[None]))) > 0) & self.problem.known[:, None]
        who = model.player[lost & model.used[:, : model.player.shape[1], 0]]
        t[who] = (t[who] + self.problem.typical[who]) / 2
        return t

    def _descend(self, t: np.ndarray, region: np.ndarray, penalty: float) -> np.ndarray:
        start = project(region, t)
        if (region[..., 0] == region[..., 1]).all():
            return start
        bounds = Bounds(region[..., 0].ravel(), region[..., 1].ravel())
        origin = team.totals(self.responses, start)[0]
        steps = STEPS[t.size > SMALL]
        options = {"maxiter": steps, "maxfun": 2 * steps, "ftol": 1e-6}
        found = minimize(
            self._loss, start.ravel(), (penalty, origin), "L-BFGS-B", True, bounds=bounds, options=options
        )
        return found.x.reshape(t.shape)

    def _loss(self, flat: np.ndarray, penalty: float, origin: float) -> tuple[float, np.ndarray]:
        problem, responses, model = self.problem, self.responses, self.inputs.model
        t = flat.reshape(problem.typical.shape)
        inputs = model.at(t[None])
        errors = model.errors(inputs)
        over = np.maximum(model.excess(errors)[:, 0] + MARGIN, 0)
        pressure = 2 * penalty * self.weight * over / (np.sum(errors**2, axis=(1, 2)) + 1e-30)
        amounts = (pressure[:, None, None] * errors).swapaxes(1, 2).astype(np.float32) @ model.root
        fields = self.inputs.fields(model.slopes(inputs, amounts[:, 0]))
        largest = np.nanmax(problem.payoff_units(t)) if responses.objectives.reweighted else 1.0
        slope = responses.slopes(t, fields - responses.fields(t) * (largest / self.unit))
        loss = penalty * self.weight @ over**2 - (team.totals(responses, t)[0] - origin) / self.unit

        if len(model.constraints.offset):
            actions, inward = problem.actions(t), np.where(t > 0.5, -1e-6, 1e-6)
            broken = np.maximum(model.constraints.excess(actions) + MARGIN / 3, 0) * 3
            stretch = (problem.actions(t + inward) - actions) / inward
            slope += model.constraints.pull_back(actions, 6 * penalty * broken) * stretch
            loss += penalty * broken @ broken
        outside = t - project(responses.region, t)  # the budget
        return loss + 100 * penalty * np.sum(outside**2), (slope + 200 * penalty * outside).ravel()
