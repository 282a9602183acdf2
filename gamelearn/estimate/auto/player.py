"""One player's regression: its terms, its weights, and their posterior."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from gamelearn.estimate.auto import evidence, noise
from gamelearn.estimate.auto.features import Features
from gamelearn.estimate.auto.stepwise import NOISE_FLOOR, Prior, Rules, Stepwise
from gamelearn.estimate.auto.terms import EDGE, OWN, Term, sources_of

CHUNK = 2048  # samples whose columns are held at once
FLAT = 1e-7  # the ridge, per sample, of an unpenalised column


@dataclass(frozen=True, eq=False)
class Fit:
    """A posterior. Columns are those of the terms, then the constant and the controls."""

    priors: dict[Term, Prior]
    factors: dict[Term, float]  # each term's log Bayes factor, given the others
    spans: dict[Term, slice]
    mean: np.ndarray
    covariance: np.ndarray  # in units of `noise`
    noise: float  # the variance of a sample of weight 1
    rows: float  # degrees of freedom that the unpenalised columns leave
    free: float  # and that all columns leave
    log_posterior: float

    @cached_property
    def sources(self) -> list[int]:
        return sources_of(self.priors)


class Player:
    """Holds the payoff as `raw`, standardised, and as `response`, with its outliers pulled in."""

    def __init__(
        self, features: Features, position: int, payoff: np.ndarray, allowed: np.ndarray, rules: Rules
    ) -> None:
        self.features, self.position, self.rules = features, position, rules
        self.allowed = allowed  # whether each player may be a source
        self.searchable = bool(allowed.sum() > len(rules.known))
        self.known = ~np.isnan(payoff)
        self.count = int(self.known.sum())
        self.centre = noise.quantile(payoff[self.known], 0.5)
        # Where most payoffs are equal (no sale, say), the others are the signal and not outliers.
        self._telling = self.known & (payoff != self.centre)
        self.scale = noise.quantile(np.abs(payoff[self._telling] - self.centre), 0.5)
        self.raw = np.where(self.known, (payoff - self.centre) / self.scale, 0.0)
        self.response = np.clip(self.raw, *np.array([-3, 3]) * noise.limit(self.raw[self._telling]))
        self.weight = self.known * 1.0
        self.control_scale = np.maximum(np.abs(features.design.controls(position)).max(axis=1), 1e-300)
        self.own = Term(OWN, position, position)
        self.accept(self.select(self.vague([self.own]), [], None))
        self.unexplained = self.fit.noise  # by the own action and the controls

    def vague(self, terms: Iterable[Term]) -> dict[Term, Prior]:
        """Priors to start from."""
        return {term: Prior(np.eye(len(self.rules.kinds[term.kind].left))) for term in terms}

    def select(self, priors: dict[Term, Prior], offered: Iterable[Term], fitted_to: float | None) -> Fit:
        """The best fit among the terms that have `priors`, `fitted_to` this noise variance, and those offered.

        With no such variance, the terms and priors stay as they are.
        """
        terms = list(dict.fromkeys([*priors, *offered]))
        spans = self._spans(terms)
        gram = reduce(np.add, (columns @ columns.T for _, columns in self.columns(terms)))
        start = spans[terms[-1]].stop
        flat = np.eye(len(gram) - 1 - start) * (FLAT * self.count)
        evidence.sweep(gram, start, flat)
        rows = max(self.count - evidence.spent(gram, start, flat)[1], 1.0)
        gram[-1, -1] = max(gram[-1, -1], 0.0) + NOISE_FLOOR * rows
        search = Stepwise(gram, spans, rows, self.rules, priors)
        if fitted_to is not None:
            # An effect that is rare but large looks slight for as long as it is taken for outliers.
            cut = np.mean((self.raw - self.response) ** 2) > self.rules.min_share * self.variance
            search.run(fitted_to, NOISE_FLOOR if cut else self.variance)
        every = np.arange(len(gram) - 1)
        kept = np.concatenate([every[spans[term]] for term in search.priors] + [every[start:]])
        swept = search.swept.take(kept, axis=0)
        return Fit(
            search.priors, search.factors, self._spans(search.priors), swept[:, -1].copy(), -swept.take(kept, axis=1),
            search.noise, rows, max(search.free, 1.0), search.log_posterior,
        )  # fmt: skip

    def accept(self, fit: Fit) -> None:
        """Make `fit` the player's, and find its residuals and each sample's leverage."""
        self.fit, self.stale = fit, not fit.factors  # stale: the priors or the fit must be fitted anew
        self.residual, self.leverage = np.empty(len(self.raw)), np.empty(len(self.raw))
        root, controlled = np.sqrt(self.weight), np.zeros(len(self.raw))
        controls = slice(len(fit.mean) - len(self.control_scale), len(fit.mean))
        for part, columns in self.columns(fit.priors):
            controlled[part] = columns[-1] - fit.mean[controls] @ columns[controls]
            self.residual[part] = columns[-1] - fit.mean @ columns[:-1]
            rows = columns[:-1]
            self.leverage[part] = np.einsum("ks,ks->s", fit.covariance @ rows, rows)
        np.divide(self.residual, root, out=self.residual, where=self.known)
        # Of the response, less what the controls explain.
        self.variance = max(np.var(controlled[self.known] / root[self.known]), NOISE_FLOOR)
        np.clip(self.leverage, 0, 0.99, out=self.leverage)

    def held_out(self) -> np.ndarray:
        """The error in predicting each raw payoff from the other samples."""
        return self.raw - self.response + self.residual / (1 - self.leverage)

    def reweigh(self, uneven: bool, slack: float = 1.0) -> None:
        """Fit the weights and the response to the errors, if that changes them enough to matter.

        The variance may depend on the own action if `uneven`. `slack` widens the limit for outliers.
        """
        known, errors = self.known, self.held_out()
        if np.any(self.response != self.raw):
            errors = self._unclipped(errors)
        variance = self._blind_spots()
        spread = np.sqrt(variance / (1 - self.leverage))
        own = self.features.table[1 : self.rules.kinds[EDGE].left[-1] + 1, self.position]
        profile = np.ones(len(known))
        if uneven:
            profile[known] = noise.variance_profile((errors / spread)[known], own[:, known])
        spread *= np.sqrt(profile)
        limit = slack * noise.limit((errors / spread)[self._telling]) * spread
        response = self.raw - (errors - np.clip(errors, -limit, limit))
        weight = known / (variance * profile)
        weight *= self.count / weight.sum()
        shift, ratio = response - self.response, np.log(weight[known] / self.weight[known])
        if weight @ shift**2 > self.fit.noise * (2 + 0.02 * self.count) or ratio @ ratio > 0.1 * self.count:
            self.residual += shift
            self.response, self.weight, self.stale = response, weight, True

    def columns(self, terms: Iterable[Term]) -> Iterator[tuple[slice, np.ndarray]]:
        """For each chunk of samples: the terms' columns, the constant, the controls and the response, weighted."""
        kinds, terms = self.rules.kinds, list(terms)
        functions = np.concatenate([kinds[term.kind].functions for term in terms])
        whose = np.repeat(np.array(terms)[:, 1:], [len(kinds[term.kind].left) for term in terms], axis=0)
        controls = self.features.design.controls(self.position)
        for first in range(0, len(self.raw), CHUNK):
            part = slice(first, first + CHUNK)
            root = np.sqrt(self.weight[part])
            columns = np.empty((len(functions) + len(controls) + 2, len(root)))
            evidence.fill(columns, self.features.table, functions, whose, first, root)
            columns[len(functions)] = root
            if len(controls):
                columns[len(functions) + 1 : -1] = controls[:, part] / self.control_scale[:, None] * root
            columns[-1] = self.response[part] * root
            yield part, columns

    def _spans(self, terms: Iterable[Term]) -> dict[Term, slice]:
        spans, start = {}, 0
        for term in terms:
            spans[term] = slice(start, start := start + len(self.rules.kinds[term.kind].left))
        return spans

    def _unclipped(self, errors: np.ndarray) -> np.ndarray:
        """The errors of a fit to the raw payoffs, if it shows that the outliers are a rare but real effect."""
        root = np.sqrt(self.weight)
        cut = root * (self.raw - self.response)
        if cut @ cut < 0.3 * (self.weight @ errors**2):
            return errors
        shift = self.fit.covariance @ sum(
            each[:-1] @ cut[part] for part, each in self.columns(self.fit.priors)
        )
        explained = np.concatenate([shift @ each[:-1] for _, each in self.columns(self.fit.priors)])
        other = self.residual + (cut - explained) / np.where(self.known, root, 1)
        other /= 1 - self.leverage
        return other if self.weight @ other**2 < 0.7 * (self.weight @ errors**2) else errors

    def _blind_spots(self) -> np.ndarray:
        """Each sample's relative variance: where a neighbour's action is missing, its effect is noise."""
        fit, present = self.fit, self.features.design.present
        variance = np.ones(len(self.raw))
        if not present[fit.sources].all():
            for term, span in fit.spans.items():
                seen = present[term.anchor] & present[term.source]
                variance += ~seen * (fit.mean[span] @ fit.mean[span] / fit.noise)
        return variance
