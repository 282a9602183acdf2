"""Fits tiles of players: search, confirm, restore the mean, and report."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import expit

from gamelearn.estimate.auto import collinear, diagnostics, noise, sandwich
from gamelearn.estimate.auto.aggregate import Members
from gamelearn.estimate.auto.effects import Part, effects, named_members
from gamelearn.estimate.auto.features import Features
from gamelearn.estimate.auto.functions import functions
from gamelearn.estimate.auto.hyperparameters import Hyperparameters
from gamelearn.estimate.auto.knowledge import Knowledge
from gamelearn.estimate.auto.regression import Regression
from gamelearn.estimate.auto.search import MOST_COLUMNS, Search
from gamelearn.estimate.auto.stepwise import Rules
from gamelearn.estimate.auto.terms import AGGREGATE, EDGE, make_kinds
from gamelearn.estimate.constants import (
    BLIND,
    IDENTICAL,
    MIN_SHARE,
    NEGLIGIBLE,
    SERIES_COST,
    TEMPER,
    THIN,
    WORST_R2,
)
from gamelearn.model.status import CANNOT_TELL, FAILED, FITTED, NO_NEIGHBORS, WORSE_THAN_CONSTANT
from gamelearn.settings.estimator import EstimatorSettings

GROUP_VALUES = 2**20  # most samples, summed over the players that are searched together


@dataclass
class Target:
    """A player whose payoff is `centre` + `scale` × what its regression fits."""

    regression: Regression
    centre: float
    scale: float
    unseen: list[int]  # players that may be sources, but whose action is constant or the same as its own
    confidence: dict[int, float] = field(default_factory=dict)
    ambiguous: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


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
            between = self._names(list(chances)) if chances else f"more than {collinear.MOST} players"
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
        main, scale, searched = target.regression, target.scale, target.regression.fit
        parts = [self._settle(target, main)]
        if tail := self._tail(target):
            parts.append(self._settle(target, tail))
        sources, known = sorted(target.confidence), main.known
        errors = np.sum([diagnostics.held_out(part.regression) for part in parts], axis=0)
        variance = np.var(np.sum([part.regression.response[known] for part in parts], axis=0)) + 1e-300
        r2 = 1 - np.mean(errors[known] ** 2) / variance
        # Shocks that wander may cancel the edges by chance, so that a right fit loses to a constant.
        if not r2 >= WORST_R2 and not main.errors.persistence:
            failure = {"status": FAILED, "reason": WORSE_THAN_CONSTANT, "r2": r2, "samples_used": main.count}
            return failure | {"own": np.full(self.basis.size, np.nan)}
        found = effects(parts, sources)
        thin, steps = found.pop("thin") / variance, np.ptp(self.knots[[*sources, main.position]], axis=2)
        slopes = {
            name: found.pop(name) * scale / np.where(steps > 0, steps, np.nan)
            for name in ("slope", "slope_low", "slope_high")
        }
        alone = not sources and thin < self.min_share
        members = [member for part in parts for each in part.tangents for member in each.members]
        others = np.flatnonzero(main.allowed)
        others = others[~np.isin(others, [*sources, *members], kind="sort")]
        thorough = alone and (
            len(main.flat) > 1 or len(main.errors.codes) > 0 or len(others) <= diagnostics.SURVEYED
        )
        weakest = np.sqrt(
            sum(diagnostics.detectable(part.regression, others, thorough) ** 2 for part in parts)
        )

        notes = target.notes
        if len(main.fit.sources) >= main.rules.most_sources or len(main.fit.mean) >= MOST_COLUMNS:
            notes.append("it may have more neighbours than can be fitted")
        if thin > THIN or (not sources and not alone):
            notes.append(
                f"{100 * min(thin, 1):.3g}% of its variance is due to players that each move it too little to be named"
            )
        objections = (
            self._objections(
                target, others, weakest / np.sqrt(sum(part.regression.variance for part in parts)), errors
            )
            if alone
            else []
        )
        if alone and main.fit.noise > 2 * searched.noise:
            objections.append(
                "others' actions seem to explain most of its errors, but no edge could be confirmed"
            )
        if same := [other for other in target.unseen if self.design.varies[other]]:
            objections.append(f"the action of {self._names(same)} cannot be told from its own")
        if not self.design.varies[main.position]:
            notes.append("its action never varies, so nothing is known of its best response")
        return {
            "source": sources,
            **functions(parts, sources, target.centre, scale),
            **{name: scale * value for name, value in found.items()},
            **{name: value[:-1] for name, value in slopes.items()},
            **{f"own_{name}": value[-1] for name, value in slopes.items()},
            "share": np.minimum(found["strength"] ** 2 / variance, 1),
            "thin_share": min(thin, 1),
            "confidence": [target.confidence[source] for source in sources],
            "ambiguous": np.isin(sources, list(target.ambiguous)).astype(int),
            "r2": r2,
            "detectable": scale * (weakest.max() if thorough else np.median(weakest)),
            "status": FITTED if not alone else CANNOT_TELL if objections else NO_NEIGHBORS,
            "reason": "; ".join(objections + notes),
            "samples_used": main.count,
        }

    def _objections(
        self, target: Target, others: np.ndarray, weakest: np.ndarray, errors: np.ndarray
    ) -> list[str]:
        """Why having found no neighbour is no finding. `weakest` is in units of the payoff's sd."""
        main, objections = target.regression, []
        if constant := [other for other in target.unseen if not self.design.varies[other]]:
            objections.append(
                f"the action of {self._names(constant)} never varies, so its effect cannot be seen"
            )
        if not main.searchable:
            return objections
        if np.quantile(weakest, 0.5, method="lower") > BLIND:
            few = (
                "the others' actions change on too few separate occasions"
                if main.errors.period is not None
                else "the samples are too few"
            )
            objections.append(f"{few}: even an edge with half of the payoff's variance could hide")
        elif len(weakest) == len(others) and weakest.max() > BLIND:
            hidden = self._names(others[weakest > BLIND].tolist())
            objections.append(
                f"the action of {hidden} varies too little beside the controls and its own to show an effect"
            )
        if np.mean(errors**2) > self.min_share * main.variance and (
            sign := diagnostics.structure(main, main.noise + main.raw - main.response)
        ):
            objections.append(f"{sign}, so others may move it in a way that the model lacks")
        return objections

    def _names(self, positions: list[int]) -> str:
        names = sorted(self.design.players[positions])
        return " and ".join(map(repr, names[:3])) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
