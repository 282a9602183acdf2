"""The search for pure equilibria: best responses, then Newton's method, then descent on the regret."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from gamelearn.model.parallel import parallel_map
from gamelearn.model.streams import stream
from gamelearn.play.best_responses import ROUGH, SMALL, WORK, BestResponses, Dynamics
from gamelearn.play.newton import newton
from gamelearn.play.problem import Problem

TOLERANCE = 1e-8  # regret, as a share of what its own action moves a player's payoff, that counts as none
SAME = 1e-5  # distance in unit coordinates within which two points are one
TINY = 1.5e5  # work of a sweep whose cost is mostly the call
STEPS = [1.0] * 10 + [None] * 25 + [0.5] * 25 + [0.2] * 10  # of each sweep; None for random pauses
PATIENCE = 2  # fresh starts of the unsettled players that may fail in a row


@dataclass(eq=False)
class Point:
    t: np.ndarray
    response: np.ndarray
    regret: np.ndarray
    payoff: np.ndarray
    is_equilibrium: bool
    stable: bool = False
    isolated: bool = True
    objection: str = ""  # why the samples do not support it: a key of `results.OBJECTIONS`

    @property
    def worst(self) -> float:
        return float(np.nanmax(self.regret, initial=0))


def find(
    problem: Problem, starts: int | None = None, seed: int = 0, near: Sequence[np.ndarray] = ()
) -> list[Point]:
    """The distinct equilibria found, or else the one point of least regret. `near` are further starts.

    They are sorted by largest regret; among equals the stable come first, then those of greater total payoff.
    """
    responses = problem.selfish
    starts = starts or problem.starts(responses)
    given = [responses.project(t) for t in near] + [responses.at(share) for share in (0.5, 0.0, 1.0)][
        : starts - 1
    ]

    def explore(k: int) -> tuple[np.ndarray, list[np.ndarray]]:
        rng = stream(seed, "equilibria", k)
        start = given[k] if k < len(given) else responses.random(rng)
        end, settled = play_out(responses, start, rng)
        # From the start itself, Newton's method may also reach an equilibrium that repels play.
        direct = (
            newton(responses, start)
            if k <= len(near) or k * start.size <= min(SMALL, starts**2 / 2)
            else None
        )
        return end, [end if settled else _polished(responses, end)] + ([] if direct is None else [direct])

    ends, candidates = zip(*parallel_map(explore, range(len(near) + starts), "equilibria"), strict=True)
    found = _equilibria(responses, [t for some in candidates for t in some])
    if not found:
        ranked = sorted(ends, key=lambda t: responses.respond(t).gain.max())[: max(1, starts // 4)]
        if responses.work < TINY:  # the least regret may lie far from where play goes
            ranked += [responses.random(stream(seed, "least regret", k)) for k in range(starts // 2 - 2)]
        ends = tuple(parallel_map(lambda t: minimize_regret(problem, t), ranked, "least regret"))
        found = _equilibria(responses, [_polished(responses, t) for t in ends])
    if not found:
        return [min((point(problem, t) for t in ends), key=lambda one: one.worst)]
    if responses.region[..., 0].size <= SMALL:  # two basins meet at an unstable equilibrium
        between = [newton(responses, (a + b) / 2) for a, b in islice(combinations(found, 2), starts)]
        found = _equilibria(responses, found + [t for t in between if t is not None])
    points = [_owners_agree(problem, one, stream(seed, "owners")) for one in _merged(problem, found)]
    points = [one for one in points if one.is_equilibrium] or [min(points, key=lambda one: one.worst)]
    points = [one for k, one in enumerate(points) if _is_new(one.t, [other.t for other in points[:k]])]
    for one in points:
        one.stable = (
            one.is_equilibrium and one.isolated and _is_stable(responses, one.t, stream(seed, "stability"))
        )
    return sorted(points, key=lambda one: (one.worst, not one.stable, -np.nansum(one.payoff)))


def point(problem: Problem, t: np.ndarray) -> Point:
    response, gain = problem.best_responses(t)
    settled = problem.known.any() and (gain <= TOLERANCE * problem.pooled(problem.selfish.scale)).all()
    return Point(t, response, problem.regrets(t, gain), problem.payoffs(t), bool(settled))


def play_out(
    responses: BestResponses, start: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, bool]:
    """Where best responses lead, and whether they settled there.

    Where only part of the game is unsettled, that part starts afresh for as long as it shrinks, so that the
    parts need not all be lucky at once.
    """
    dynamics = respond_in_turn(responses, start, rng)
    unsettled = dynamics.gap > ROUGH
    patience = PATIENCE
    while patience and 0 < unsettled.sum() < 0.8 * responses.moves.sum():
        retry = respond_in_turn(
            responses, np.where(unsettled[:, None], responses.random(rng), dynamics.t), rng
        )
        patience -= 1
        if np.sum(retry.gap > ROUGH) < 0.9 * unsettled.sum():
            dynamics, unsettled, patience = retry, retry.gap > ROUGH, PATIENCE
    if unsettled.any():
        return dynamics.t, False
    exact = Dynamics(responses, dynamics.t)
    return (exact.t, True) if exact.settle(30) else (dynamics.t, False)


def respond_in_turn(responses: BestResponses, start: np.ndarray, rng: np.random.Generator) -> Dynamics:
    """In full, then with random pauses to break cycles, then damped to calm spirals."""
    dynamics = Dynamics(responses, start)
    for step in STEPS:
        if dynamics.sweep(step or rng.random(len(start)) < 0.7, precision=ROUGH):
            break
    return dynamics


def minimize_regret(problem: Problem, t: np.ndarray) -> np.ndarray:
    """Lower the largest regret, through ever higher norms of the regrets.

    Each decision moves by its own normalised momentum, so all parts of a large game improve at once.
    """
    responses = problem.selfish
    steps = 120 if responses.work < WORK else 70
    units = problem.payoffs(t) if problem.log_payoff else 1.0
    least, best_t, momentum, mean_square = np.inf, t, np.zeros_like(t), np.zeros_like(t)
    for length, power in zip(np.geomspace(0.06, 5e-4, steps), np.geomspace(2, 20, steps), strict=True):
        _, terms, best, gain, *_ = responses.respond(t)
        regret = np.nan_to_num(gain * units)
        if regret.max() < least:
            least, best_t = regret.max(), t
        if least == 0:
            break
        weight = np.nan_to_num((regret / regret.max()) ** (power - 1) * units)[:, None]
        # A best response is a maximum, so its own shift adds nothing to the regret's gradient.
        rise = responses.objectives.pull_back(terms, weight * (responses.terms(best) - terms))
        rise -= weight * responses.objectives.fields(terms)
        slope = responses.slopes(t, rise / regret.max())
        momentum, mean_square = 0.6 * momentum + 0.4 * slope, 0.8 * mean_square + 0.2 * slope**2
        t = responses.project(t - length * momentum / (np.sqrt(mean_square) + 1e-300))
    return best_t


def _polished(responses: BestResponses, t: np.ndarray) -> np.ndarray:
    exact = newton(responses, t)
    return t if exact is None else exact


def _is_equilibrium(responses: BestResponses, t: np.ndarray) -> bool:
    """Whether no single player can do better for its owner."""
    if not np.array_equal(responses.on_levels(t.copy()), t):
        return False
    return all(
        (responses.respond(t, fine).gain <= TOLERANCE * responses.scale).all() for fine in (False, True)
    )


def _owners_agree(problem: Problem, one: Point, rng: np.random.Generator) -> Point:
    """An owner may still gain by moving several players at once. Then it does, and play goes on."""
    tried = [one]
    while (
        not tried[-1].is_equilibrium and len(tried) <= 2 * PATIENCE and problem.selfish.objectives.joint.any()
    ):
        mover = problem.owner == problem.owner[np.argmax(np.nan_to_num(tried[-1].regret))]
        start = np.where(mover[:, None], tried[-1].response, tried[-1].t)
        tried.append(point(problem, _polished(problem.selfish, play_out(problem.selfish, start, rng)[0])))
    return min(tried, key=lambda one: one.worst)


def _is_new(t: np.ndarray, others: list[np.ndarray]) -> bool:
    return not others or np.abs(np.array(others) - t).max(axis=(1, 2)).min() > SAME


def _equilibria(responses: BestResponses, candidates: list[np.ndarray]) -> list[np.ndarray]:
    distinct: list[np.ndarray] = []
    for t in candidates:
        if _is_new(t, distinct):
            distinct.append(t)
    return [t for t in distinct if _is_equilibrium(responses, t)]


def _merged(problem: Problem, found: list[np.ndarray]) -> list[Point]:
    """One for each continuum, such as indifference makes: its worst, which the price of anarchy needs."""
    responses, points = problem.selfish, [point(problem, t) for t in found]
    kept: list[Point] = []
    for one in sorted(points, key=lambda one: np.nansum(one.payoff)):
        for other in sorted(kept, key=lambda other: np.abs(other.t - one.t).sum())[:4]:
            # Not the midpoint, where symmetric games have an equilibrium of its own.
            if all(_is_equilibrium(responses, one.t + share * (other.t - one.t)) for share in (0.382, 0.854)):
                other.isolated &= bool(np.abs(other.t - one.t).max() < 100 * SAME)
                break
        else:
            kept.append(one)
    return kept


def _is_stable(responses: BestResponses, t: np.ndarray, rng: np.random.Generator) -> bool:
    """Whether best responses, if damped enough, lead back from a small push either way."""

    def returns(push: np.ndarray, step: float) -> bool:
        dynamics, distances = Dynamics(responses, responses.project(t + push)), []
        for _ in range(2):
            dynamics.settle(int(12 / step), step, 1e-8)
            distances.append(np.linalg.norm(dynamics.t - t))
        return bool(
            distances[1] < 1e-6
            or (distances[1] < 0.9999 * distances[0] and np.abs(dynamics.t - t).max() < 1e-3)
        )

    push = 1e-4 * rng.uniform(-1, 1, t.shape)
    return any(returns(push, step) and returns(-push, step) for step in (1.0, 0.3))
