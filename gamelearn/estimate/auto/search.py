"""Climbs the posterior of a group of regressions, which share each scan."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass

import numpy as np

from gamelearn.estimate.auto import amp, gauss_newton, noise, proposals
from gamelearn.estimate.auto.aggregate import Members
from gamelearn.estimate.auto.covariance import Shocks
from gamelearn.estimate.auto.diagnostics import has_many_weak, held_out
from gamelearn.estimate.auto.hyperparameters import Hyperparameters
from gamelearn.estimate.auto.regression import Regression
from gamelearn.estimate.auto.shocks import fit_shocks
from gamelearn.estimate.auto.stepwise import Block, Prior
from gamelearn.estimate.auto.terms import EDGE, JOINT, MODERATED, OWN, Term
from gamelearn.estimate.constants import EXTENSION, HIDING, MOST_AGGREGATES

ROUNDS = 12
TANGLED = 10  # most members that are tried as edges, with their pairs
MOST_COLUMNS = 2500  # of one player's terms


@dataclass(frozen=True)
class Search:
    hyperparameters: Hyperparameters
    among: Members
    pairwise: bool
    slack: float = 1.0  # of the limit for outliers

    def run(self, group: list[Regression]) -> None:
        for each in group:
            self._start(each)
        aggregative = 0.0 if self.pairwise else self.hyperparameters.aggregative
        # The order only saves time: where most payoffs have an aggregate, edges would imitate it at length.
        early = [each for each in group if aggregative > 0.5 and self._aggregate(each)]
        self._climb(group, first=True)
        hard = [
            each
            for each in group
            if self._is_hard(each) and not each.fit.aggregates and each.errors.period is None
        ]
        for each, (scores, _) in zip(hard, proposals.edge_scores(hard) if hard else [], strict=True):
            self._pass_messages(each, scores[0])
            noise.update(each, True, self.slack)
        self._climb([each for each in hard if each.stale])
        late = [
            each for each in group if 0.1 < aggregative <= 0.5 or (not self.pairwise and self._hints(each))
        ]
        self._climb([each for each in late if each not in early and self._aggregate(each)])
        self._climb(
            [each for each in early if self._dissolve(each)]
        )  # the late ones have beaten edges already
        if self.hyperparameters.diffuse and not self.pairwise:
            self._climb([each for each in group if self._diffuse(each)])
        for _ in range(MOST_AGGREGATES):
            late = early = [each for each in dict.fromkeys(early + late) if self._extend(each)]
            self._climb(late)

    def _start(self, regression: Regression) -> None:
        raw = regression.raw
        regression.errors.shocks = Shocks(attenuated=self.hyperparameters.attenuated)
        regression.response = np.clip(raw, *np.array([-3, 3]) * self.slack * noise.limit(raw[raw != 0]))
        own = regression.vague([regression.own])
        if (
            regression.features.dependence.ordered
        ):  # or the own term would trace the shocks, and hide that they last
            regression.accept(
                regression.select({regression.own: Prior(1e9 * own[regression.own].ridge)}, [], None)
            )
            regression.refresh(
                regression.errors.weight,
                fit_shocks(regression, regression.residual, regression.errors.weight),
            )
        # A gain can imitate a moderated slope. Shared shocks would then take the edges, so the slope goes first.
        moderated = regression.moderated if regression.features.dependence.period is not None else []
        searched = moderated or regression.errors.period is not None
        regression.accept(regression.select(own, moderated, np.inf if searched else None))
        noise.update(regression, False, 2 * self.slack)  # most of the errors are still edges
        known = [Term(EDGE, regression.position, source) for source in sorted(regression.rules.known)]
        if regression.features.dependence.period is not None or len(regression.controls.means):
            for _ in range(2):
                regression.accept(regression.select(regression.fit.priors, regression.moderated, np.inf))
                noise.update(regression, False, 2 * self.slack)
            regression.accept(regression.select(regression.fit.priors, [], np.inf))
        regression.own_noise = regression.fit.noise
        if known:
            regression.accept(regression.select(regression.fit.priors | regression.vague(known), [], np.inf))
            noise.update(regression, False, self.slack)

    def _climb(self, group: list[Regression], first: bool = False) -> None:
        """Scan and select until no terms change."""
        for turn in range(ROUNDS):
            thorough = turn > 0 or not first  # until the plain edges are in, other terms would not show
            lowest = self.hyperparameters.smooth and not thorough
            offers: dict[Regression, list[Block]] = {each: [] for each in group}
            if scanned := [each for each in group if each.searchable]:
                offers |= zip(scanned, proposals.edge_terms(scanned, lowest), strict=True)
            if thorough and scanned and not self.pairwise:
                for each, terms in zip(scanned, proposals.joint_terms(scanned), strict=True):
                    offers[each] += terms
            group = []
            for each, terms in offers.items():
                before = each.fit
                if thorough or not each.searchable:
                    terms += proposals.local_terms(each, self.pairwise)
                if thorough and self._is_hard(each) and any(term.kind == JOINT for term in before.priors):
                    terms += proposals.partners(each)
                terms += [term for term in each.moderated if term not in before.priors]
                if each.stale or (terms and len(before.mean) < MOST_COLUMNS):
                    moved = each.stale
                    each.accept(each.select(before.priors, terms, before.noise))
                    for aggregate in (
                        each.fit.aggregates if moved or each.fit.priors.keys() != before.priors.keys() else ()
                    ):
                        if aggregate in each.fit.priors:
                            gauss_newton.refine(each, aggregate)
                    if turn < ROUNDS - 1:
                        # Edges yet to be found look like uneven noise, and weights would hide them for good.
                        noise.update(each, not (first and self._is_hard(each)), self.slack)
                grown = set(each.fit.sources) - set(before.sources) or each.fit.noise < 0.8 * before.noise
                if grown or each.stale or (each.searchable and not thorough):
                    group.append(each)

    def _is_hard(self, regression: Regression) -> bool:
        fit = regression.fit
        few = fit.rows < HIDING[1] * max(self.hyperparameters.in_degree, len(fit.sources))
        return regression.searchable and few and fit.noise > HIDING[0] * regression.own_noise

    def _hints(self, regression: Regression) -> bool:
        """Whether an aggregate is worth a try in a game that seems to have none."""
        fit, score = regression.fit, regression.score
        if (
            any(term.kind == JOINT for term in fit.priors)
            or regression.features.dependence.period is not None
        ):
            return True
        if not fit.sources and has_many_weak(regression):
            return True
        own = regression.powers[:2]
        totals = self.among.totals[:, None] * own
        pieces = (
            np.vstack([*totals, regression.signal**2 - np.mean(regression.signal**2)]) * score
        )  # Tukey's test
        return bool(np.any(pieces.sum(axis=1) ** 2 > 2 * EXTENSION * np.einsum("ks,ks->k", pieces, pieces)))

    def _pass_messages(self, regression: Regression, scores: np.ndarray) -> None:
        """Start again from approximate message passing."""
        fit = regression.fit
        scores[fit.sources] = 1e9
        in_degree = max(self.hyperparameters.in_degree, len(fit.sources))
        likely = amp.start(regression, proposals.top(scores, amp.CANDIDATES), in_degree)
        if not likely.keys() <= fit.priors.keys():
            _restart(regression, likely | _given(regression), lambda: True, list(fit.priors))

    def _aggregate(self, regression: Regression) -> bool:
        """Start again with an aggregate in place of the edges."""
        edges = [term for term in regression.fit.priors if term.sources]
        possible = regression.allowed.sum() > 1 and not regression.fit.aggregates
        # Edges are offered again only if it does half of their work. `_extend` finds a lesser one.
        least = (regression.own_noise + regression.fit.noise) / 2

        def grow() -> bool:
            return gauss_newton.begin(regression, self.among) and (
                len(edges) < TANGLED or regression.fit.noise < least
            )

        return possible and _restart(regression, _given(regression), grow, edges)

    def _dissolve(self, regression: Regression) -> bool:
        """Start again with edges in place of the aggregates, if their members are few."""
        fit = regression.fit
        members = sorted(frozenset().union(*(aggregate.named for aggregate in fit.aggregates)))
        if not 0 < len(members) <= TANGLED:
            return False
        edges = regression.vague(Term(EDGE, regression.position, member) for member in members)
        others = {term: prior for term, prior in fit.priors.items() if term not in fit.aggregates}
        return _restart(regression, edges | others, lambda: _refine(regression), [])

    def _diffuse(self, regression: Regression) -> bool:
        others = regression.allowed.sum()
        has = any(len(aggregate.members) == others for aggregate in regression.fit.aggregates)
        return others > 1 and not has and gauss_newton.begin(regression, self.among, diffuse=True)

    def _extend(self, regression: Regression) -> bool:
        """Add an aggregate to the terms that there are."""
        fit, old = regression.fit, copy(regression)
        room = len(fit.aggregates) < MOST_AGGREGATES and regression.allowed.sum() > 1
        worth = (
            fit.aggregates + fit.sources and fit.noise > regression.rules.min_share * regression.variance / 10
        )
        if not (room and worth and gauss_newton.begin(regression, self.among, screened=True)):
            return False
        if _error(regression) > _error(old):
            regression.accept(fit)
        return regression.fit is not fit


def _refine(regression: Regression) -> bool:
    for _ in range(3):
        if terms := proposals.local_terms(regression, pairwise=False):
            regression.accept(regression.select(regression.fit.priors, terms, regression.fit.noise))
    return True


def _given(regression: Regression) -> dict[Block, Prior]:
    """The terms that every fit has."""
    known, priors = regression.rules.known, regression.fit.priors
    return {
        term: prior
        for term, prior in priors.items()
        if term.kind in (OWN, MODERATED) or (term.kind == EDGE and term.source in known)
    }


def _restart(
    regression: Regression, priors: dict[Block, Prior], grow: Callable[[], bool], offered: list[Block]
) -> bool:
    """Fit these terms, `grow` them, offer others, and keep the result if its posterior is the higher.

    Weights can hide where an aggregate is the wrong model, so against edges it must also predict better.
    """
    if regression.stale:
        regression.accept(regression.select(regression.fit.priors, [], np.inf))
    old = copy(regression)
    if priors.keys() != old.fit.priors.keys():
        regression.accept(regression.select(priors, [], np.inf))
    if (better := grow()) and offered:
        regression.accept(regression.select(regression.fit.priors, offered, regression.fit.noise))
    new = regression.fit
    likelier = new.log_posterior > old.fit.log_posterior and new.priors.keys() != old.fit.priors.keys()
    edges = old.fit.sources if new.aggregates else new.sources
    if (
        better
        and edges
        and bool(new.aggregates) != bool(old.fit.aggregates)
        and likelier == bool(new.aggregates)
    ):
        likelier = _error(regression) < _error(old)
    if not (better := better and likelier):
        regression.accept(old.fit)
    regression.stale = better
    return better


def _error(regression: Regression) -> float:
    """The mean squared error in left-out samples, with an allowance for the aggregates' weights."""
    fit = regression.fit
    return (
        np.mean(held_out(regression) ** 2)
        * (1 + sum(each.freedom for each in fit.aggregates) / fit.free) ** 2
    )
