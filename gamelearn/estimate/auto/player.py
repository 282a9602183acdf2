"""One player's regression: its terms, its weights, and their posterior."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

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

    @property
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
        self.centre = float(np.median(payoff[self.known]))
        # Where most payoffs are equal (no sale, say), the others are the signal and not outliers.
        self._telling = self.known & (payoff != self.centre)
        self.scale = float(np.median(np.abs(payoff[self._telling] - self.centre)))
        self.raw = np.where(self.known, (payoff - self.centre) / self.scale, 0.0)
        self.response = np.clip(self.raw, *np.array([-3, 3]) * noise.limit(self.raw[self._telling]))
        self.weight = self.known * 1.0
        self.control_scale = np.maximum(np.abs(features.design.controls(position)).max(axis=1), 1e-300)
        self.own = Term(OWN, position, position)
        self.fit = self.select(self.vague([self.own]), [], np.inf)
        self.accept(self.fit)
        self.unexplained = self.fit.noise  # by the own action and the controls

    def vague(self, terms: Iterable[Term]) -> dict[Term, Prior]:
        """Priors to start from."""
        return {term: Prior(np.eye(len(self.rules.kinds[term.kind].left))) for term in terms}

    def select(self, priors: dict[Term, Prior], offered: Iterable[Term], variance: float | None) -> Fit:
        """The best fit among the terms that have `priors`, fitted to noise of this `variance`, and those offered.

        With no variance, the terms and priors stay as they are.
        """
        terms = list(dict.fromkeys([*priors, *offered]))
        spans, gram = self._spans(terms), np.zeros(())
        for _, columns in self.columns(terms):
            gram = gram + columns @ columns.T
        start, count = spans[terms[-1]].stop, int(self.known.sum())
        flat = np.eye(len(gram) - 1 - start) * (FLAT * count)
        evidence.sweep(gram, start, flat)
        rows = max(count - evidence.spent(gram, start, flat)[1], 1.0)
        gram[-1, -1] = max(gram[-1, -1], 0.0) + NOISE_FLOOR * rows
        search = Stepwise(gram, spans, rows, self.rules, priors)
        if variance is not None:
            search.run(variance)
        kept = np.r_[*(spans[term] for term in search.priors), start : len(gram) - 1]
        swept = search.swept.take(kept, axis=0)
        return Fit(
            search.priors, search.factors, self._spans(search.priors), swept[:, -1], -swept.take(kept, axis=1),
            search.noise, rows, max(search.free, 1.0), search.log_posterior,
        )  # fmt: skip

    def accept(self, fit: Fit) -> None:
        """Make `fit` the player's, and find its residuals and each sample's leverage."""
        self.fit = fit
        self.residual, self.leverage = np.empty(len(self.raw)), np.empty(len(self.raw))
        root = np.sqrt(self.weight)
        for part, columns in self.columns(fit.priors):
            self.residual[part] = columns[-1] - fit.mean @ columns[:-1]
            self.leverage[part] = np.einsum("ks,ks->s", fit.covariance @ columns[:-1], columns[:-1])
        np.divide(self.residual, root, out=self.residual, where=self.known)
        np.clip(self.leverage, 0, 0.99, out=self.leverage)

    def held_out(self) -> np.ndarray:
        """The error in predicting each raw payoff from the other samples."""
        return self.raw - self.response + self.residual / (1 - self.leverage)

    def reweigh(self, uneven: bool, final: bool = False) -> bool:
        """Fit the weights and the response to the errors. Returns whether they changed enough to matter.

        The variance may depend on the own action if `uneven`. If the fit is `final`, a change that does not matter is not made, so that the fit stays exact.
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
        limit = noise.limit((errors / spread)[self._telling]) * spread
        response = self.raw - (errors - np.clip(errors, -limit, limit))
        weight = known / (variance * profile)
        weight *= known.sum() / weight.sum()
        moved = (
            weight @ (response - self.response) ** 2
            > 2 * self.fit.noise + 0.02 * self.fit.noise * known.sum()
        )
        moved |= np.mean(np.log(weight[known] / self.weight[known]) ** 2) > 0.1
        if moved or not final:
            self.residual += response - self.response
            self.response, self.weight = response, weight
        return bool(moved)

    def columns(self, terms: Iterable[Term]) -> Iterator[tuple[slice, np.ndarray]]:
        """For each chunk of samples: the terms' columns, the constant, the controls and the response, weighted."""
        kinds, terms = self.rules.kinds, list(terms)
        spans = self._spans(terms)
        products = np.zeros((spans[terms[-1]].stop + 1, 4), np.int64)
        for term, span in spans.items():
            block, kind = products[span], kinds[term.kind]
            block[:, 0], block[:, 1], block[:, 2], block[:, 3] = (
                kind.left,
                term.anchor,
                kind.right,
                term.source,
            )
        controls = self.features.design.controls(self.position)
        for first in range(0, len(self.raw), CHUNK):
            part = slice(first, first + CHUNK)
            root = np.sqrt(self.weight[part])
            columns = np.empty((len(products) + len(controls) + 1, len(root)))
            evidence.fill(columns, self.features.table, products, first, root)
            columns[len(products) : -1] = controls[:, part] / self.control_scale[:, None] * root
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
        for term, span in fit.spans.items():
            if term.kind != OWN and not (seen := present[term.anchor] & present[term.source]).all():
                variance += ~seen * (fit.mean[span] @ fit.mean[span] / fit.noise)
        return variance
