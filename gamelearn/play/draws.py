"""How sure one point is: the game is solved again around it, under draws of the payoffs' errors."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from gamelearn.model.parallel import parallel_map
from gamelearn.model.streams import stream
from gamelearn.model.uncertainty import Z90
from gamelearn.play import support, team
from gamelearn.play.best_responses import BestResponses, Dynamics
from gamelearn.play.newton import newton
from gamelearn.play.problem import PLAYS, Problem

REGRET = 0.1  # most that a supported equilibrium may leave, as a share of what the own action moves
LEAST_SPAN = 0.5  # of the payoff's sd: an own action that moves less is judged as if it moved this much


class Draws:
    def __init__(self, problem: Problem, responses: BestResponses, t: np.ndarray) -> None:
        assert problem.uncertainty
        self.pairs = (problem.draws + 1) // 2  # of antithetic draws
        self.problem, self.responses, self.t, self.model = problem, responses, t, problem.uncertainty
        self.inputs, self.terms = self.model.at(t[None]), responses.terms(t)

    @cached_property
    def local(self) -> BestResponses:
        """Where no decision goes further than the samples can follow it."""
        return self.responses.within(support.reach(self.problem, self.t))

    @cached_property
    def shocks(self) -> np.ndarray:
        """(draw, player, term): errors as fields, whole in the own action and as tangents in the owner's others."""
        model, basis, rng = self.model, self.responses.basis, stream(0, "errors")
        nodes = (1 + np.cos(np.pi * rng.random((4 * basis.size, basis.decisions)))) / 2
        own = model.features(model.alone(self.inputs, nodes[None])) @ np.linalg.pinv(basis(nodes)).T
        normal = rng.standard_normal((len(own), self.pairs, model.root.shape[1] - 1), np.float32)
        weights = self.responses.objectives.weights(self.terms)[:, None]
        amounts = model.root[:, :1] + np.concatenate([normal, -normal], axis=1) @ model.root[:, 1:]
        amounts = amounts * (model.spread * self.problem.known)[:, None, None]
        shocks = (amounts @ own).swapaxes(0, 1)
        sizes = np.maximum(basis.degrees.sum(axis=1), 1.0) ** -0.5
        sizes = np.outer(model.rough * model.spread * self.problem.known, sizes / np.linalg.norm(sizes[1:]))
        shocks += sizes * rng.standard_normal(shocks.shape)
        if self.responses.objectives.joint.any():
            inputs = support.Inputs(self.problem, self.responses)
            others = np.arange(self.inputs.shape[1]) >= basis.decisions
            for shock, amount in zip(shocks, amounts.swapaxes(0, 1), strict=True):
                fields = inputs.fields(model.slopes(self.inputs, amount) * weights * others)
                shock += fields / np.maximum(weights, 1e-3)
        shocks[..., 0] -= np.sum(shocks * self.terms, axis=2)
        return shocks

    def regret_high(self) -> np.ndarray:
        """In the user's units, with moves up to the bounds."""
        problem = self.problem
        nugget = np.maximum(self.model.rough * self.model.spread, problem.lack_of_fit)
        return problem.regrets(self.t, np.hypot(self._regrets(problem.unlimited), self._margin(nugget)))

    def _margin(self, nugget: np.ndarray) -> np.ndarray:
        """What an owner may gain from errors of this sd that differ between any two actions, as in kriging."""
        problem, weights = self.problem, self.problem.selfish.objectives.weights(self.terms)
        shares = weights / problem.pooled(weights).clip(1e-300) if problem.log_payoff else 1.0
        return Z90 * np.sqrt(2) * problem.pooled(np.where(problem.known, nugget, 0) * shares)

    def _regrets(self, responses: BestResponses) -> np.ndarray:
        """For each player, on the fitted scale, what its owner's regret stays below 9 times in 10."""
        if responses.objectives.joint.any():
            gains = self._in_each_draw(
                responses.unilateral(self.t),
                lambda one: team.gains(one, self.t, team.coordinate_ascent(one, self.t, 1e-2)),
            )
        else:
            gains = self._in_each_draw(responses, lambda one: one.respond(self.t).gain)
        return np.sort(gains, axis=0)[round(0.9 * (len(gains) + 1)) - 1]

    def objection(self) -> str:
        """Why the samples do not support this as an equilibrium, or the empty string."""
        problem, responses, t = self.problem, self.responses, self.t
        fields, weights = responses.fields(t), responses.objectives.weights(self.terms)
        span = np.maximum(
            np.ptp(fields @ responses.space.grid_terms, axis=1), LEAST_SPAN * self.model.spread * weights
        )
        plays, outward = problem.roles == PLAYS, responses.slopes(t, fields)[..., None] * [-1, 1]
        pressed = problem.open_end & (np.abs(t[..., None] - problem.limits) < 1e-9)
        if (pressed & (outward > REGRET * span[:, None, None]))[plays].any():
            return "beyond"
        if not support.supported(problem, t):
            return "far"
        span = problem.pooled(span) / (problem.pooled(weights) if problem.log_payoff else 1)
        if (self._margin(problem.lack_of_fit) > REGRET * span)[problem.known].any():
            return "misfit"
        return "noisy" if (self._regrets(self.local) > REGRET * span)[problem.known].any() else ""

    def action_interval(self, stable: bool) -> tuple[np.ndarray, np.ndarray]:
        """The 90% interval (2, player, decision) of where the point lies, and each payoff's optimism.

        A search goes where the errors are positive. Optimism is how much, in the mean, that adds to a payoff.
        """

        def solved(one: BestResponses) -> np.ndarray:
            dynamics = Dynamics(one, self.t)
            settled = stable and dynamics.settle(8, precision=1e-3)
            enough = settled or (stable and one.objectives.joint.all())
            exact = None if enough else newton(one, self.t, rough=True)
            return dynamics.t if exact is None else exact

        ends = self._in_each_draw(self.local, solved)
        terms = np.array([self.responses.terms(t) for t in ends])
        optimism = np.einsum("dpt,dpt->p", self.shocks, terms - terms.mean(axis=0)) / len(ends)
        margin = Z90 * np.std(ends, axis=0)[..., None] * [-1, 1]
        wanted, limits = np.mean(ends, axis=0)[..., None] + margin, self.responses.region[..., :2]
        # Past where the samples can follow it, the point may lie anywhere.
        past = (wanted - self.local.region[..., :2]) * [-1, 1] > -1e-9
        low, high = np.moveaxis(np.where(past, limits, wanted), -1, 0)
        low, high = (self.responses.on_levels(t) for t in (np.minimum(low, self.t), np.maximum(high, self.t)))
        return np.stack([low, high]), np.maximum(optimism, 0)

    def _in_each_draw(
        self, responses: BestResponses, work: Callable[[BestResponses], np.ndarray]
    ) -> list[np.ndarray]:
        return parallel_map(lambda shock: work(responses.perturbed(shock)), list(self.shocks), "draws")
