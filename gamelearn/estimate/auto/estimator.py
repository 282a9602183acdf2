"""Fits tiles of players: search, confirm, and restore the mean."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from gamelearn.estimate.auto import collinear, diagnostics, noise, sandwich
from gamelearn.estimate.auto.aggregate import Members
from gamelearn.estimate.auto.effects import Part, named_members
from gamelearn.estimate.auto.features import Features
from gamelearn.estimate.auto.findings import Target, findings
from gamelearn.estimate.auto.hyperparameters import Hyperparameters
from gamelearn.estimate.auto.knowledge import Knowledge
from gamelearn.estimate.auto.regression import Regression
from gamelearn.estimate.auto.search import Search
from gamelearn.estimate.auto.stepwise import Rules
from gamelearn.estimate.auto.terms import AGGREGATE, EDGE, make_kinds
from gamelearn.estimate.constants import (
    IDENTICAL,
    MIN_SHARE,
    NEGLIGIBLE,
    SERIES_COST,
    TEMPER,
)
from gamelearn.model.status import CANNOT_TELL
from gamelearn.settings.estimator import EstimatorSettings

GROUP_VALUES = 2**20  # most samples, summed over the players that are searched together


class Auto:
    def __init__(
        self, features: Features, settings: EstimatorSettings, hyperparameters: Hyperparameters
    ) -> None:
        self.features, self.design, self.hyperparameters = features, features.design, hyperparameters
        self.basis, self.knots = features.basis, features.knots
        self.alike = collinear.Correlations(features)
        self.knowledge = Knowledge(settings, self.design.players)
        self.kinds = make_kinds(
            features.degrees,
            self.basis.decisions,
            hyperparameters.rough,
            hyperparameters.wide,
            len(self.design.controls.of(0).moderators),
        )
        self.kinds[AGGREGATE] = replace(self.kinds[AGGREGATE], cost=hyperparameters.aggregate_cost)
        if hyperparameters.slab is not None:
            self.kinds[EDGE] = replace(self.kinds[EDGE], slab=hyperparameters.slab)
        self.min_share = MIN_SHARE if settings.min_share is None else settings.min_share
        self.searcher = Search(
            hyperparameters, Members(features, hyperparameters.shared), bool(settings.pairwise)
        )

    def fit(self, tile: np.ndarray) -> list[dict[str, Any]]:
        step, results = max(1, GROUP_VALUES // len(self.design.actions)), []
        for start in range(0, len(tile), step):
            targets = self.search(tile[start : start + step])
            found = (each.regression.fit.sources for each in targets if isinstance(each, Target))
            self.alike(sorted(set().union(*found)))  # in one scan
            results += [self._result(each) if isinstance(each, Target) else each for each in targets]
        return results

    def search(self, positions: np.ndarray) -> list[Target | dict[str, Any]]:
        """Each player with its terms chosen, or else its result if it cannot be fitted."""
        alike = self.alike(positions.tolist())
        targets = [
            self._target(position, payoff, alike[position])
            for position, payoff in zip(positions.tolist(), self.design.payoffs(positions), strict=True)
        ]
        self.searcher.run([each.regression for each in targets if isinstance(each, Target)])
        return targets

    def _target(self, position: int, payoff: np.ndarray, alike: dict[int, float]) -> Target | dict[str, Any]:
        design, known, controls = self.design, payoff[~np.isnan(payoff)], self.design.controls.of(position)
        if reason := design.obstacle(known, controls.columns + 3):
            own = np.eye(self.basis.size)[0] * (known.mean() if len(known) else np.nan)
            return {"own": own, "status": CANNOT_TELL, "reason": reason, "samples_used": len(known)}
        possible, given = self.knowledge.allowed(position), self.knowledge.known.get(position, set())
        allowed = possible & design.varies
        allowed[
            [
                other
                for other in alike.keys() - given
                if alike[other] > IDENTICAL and self._same(position, other)
            ]
        ] = False
        given = {source for source in given if allowed[source]}
        cost = self.hyperparameters.edge_cost(
            int(allowed.sum()) - len(given), min(len(known), self.features.dependence.occasions)
        )
        cost += min(SERIES_COST / self.features.dependence.occasions, 2) * self.features.dependence.series
        rules = Rules(self.kinds, cost, given, max(len(given) + 1, len(known) // 4), self.min_share)
        centre = noise.quantile(known, 0.5)
        scale = noise.quantile(np.abs(known[known != centre] - centre), 0.5)
        regression = Regression(self.features, position, (payoff - centre) / scale, controls, allowed, rules)
        return Target(regression, centre, scale, np.flatnonzero(possible & ~allowed).tolist())

    def _same(self, one: int, other: int) -> bool:
        """Actions that share a trend may still change in ways of their own."""
        if (period := self.features.dependence.period) is None or not self.features.dependence.series:
            return True
        first, second = np.diff(self.features.powers([one, other], 1)[:, np.argsort(period, kind="stable")])
        return bool(abs(first @ second) > IDENTICAL * np.linalg.norm(first) * np.linalg.norm(second))

    def _settle(self, target: Target, regression: Regression) -> Part:
        """Confirm a regression's edges, and note in `target` who they belong to."""
        ambiguous = collinear.resolve(regression, self.alike)
        support = sandwich.confirm(regression)
        ambiguous = {source: chances for source, chances in ambiguous.items() if source in support}
        if ambiguous:
            collinear.share(regression, ambiguous)
        part = Part(regression, sandwich.linearize(regression))
        members = named_members(part)
        odds = self.hyperparameters.log_odds(int(regression.allowed.sum()))
        for source, factor in [*support.items(), *members.items()]:
            chance = 1.0 if source in regression.rules.known else expit(TEMPER * (factor + odds))
            target.confidence[source] = max(chance, target.confidence.get(source, 0.0))
        for source, others in self.alike(list(members)).items():
            same = [
                other
                for other in others
                if others[other] > IDENTICAL and regression.allowed[other] and self._same(source, other)
            ]
            ambiguous |= {source: dict.fromkeys([source, *same], 1 / (1 + len(same)))} if same else {}
        for source, chances in ambiguous.items():
            whole = target.confidence[source] if source not in target.ambiguous else 1.0
            target.confidence |= {other: whole * chance for other, chance in chances.items()}
            between = target.names(list(chances)) if chances else f"more than {collinear.MOST} players"
            target.notes += [f"the source of an edge is ambiguous between {between}, who act alike"] * (
                source not in target.ambiguous
            )
            target.ambiguous |= set(chances)
        return part

    def _tail(self, target: Target) -> Regression | None:
        """The regression of what winsorising cut off, since players care for the mean; bar a few mistakes."""
        main = target.regression
        excess, rules = (
            main.raw - main.response,
            replace(main.rules, known=set(), neighbors=frozenset(target.confidence), floor=main.fit.noise),
        )
        mistakes = 0
        for _ in range(2):
            tail = None
            if excess @ excess <= NEGLIGIBLE * np.sum(main.residual**2):
                break
            tail = Regression(
                self.features,
                main.position,
                np.where(main.known, excess, np.nan),
                main.controls,
                main.allowed,
                rules,
            )
            tail.gain = main.gain
            replace(self.searcher, slack=np.inf).run([tail])
            sandwich.confirm(tail)
            wrong = noise.mistakes(
                main.residual + diagnostics.held_out(tail), self.hyperparameters.event_size
            )
            if not len(wrong := wrong[excess[wrong] != 0]):
                break
            excess[wrong], main.raw[wrong], mistakes = 0, main.response[wrong], mistakes + len(wrong)
        if mistakes:
            target.notes.append(f"{mistakes} payoff(s) lie far from all others, and were taken for mistakes")
        return tail

    def _result(self, target: Target) -> dict[str, Any]:
        searched_noise = target.regression.fit.noise
        parts = [self._settle(target, target.regression)]
        if tail := self._tail(target):
            parts.append(self._settle(target, tail))
        return findings(target, parts, searched_noise)
