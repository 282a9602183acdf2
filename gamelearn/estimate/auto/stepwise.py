"""Adds and drops whole terms of a working set by their Bayes factors. It sees only a Gram matrix."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from gamelearn.estimate.auto import evidence
from gamelearn.estimate.auto.aggregate import Aggregate
from gamelearn.estimate.auto.terms import AGGREGATE, EDGE, OWN, Kind, sources_of
from gamelearn.estimate.constants import LENIENCE, NOISE_FLOOR, TERM_COST

Block = Any  # a Term or an Aggregate
PASSES = 40
FLAT = 1e-7  # the ridge, per sample, of an unpenalised column
_ABSENT = np.empty((0, 0))


class Prior(NamedTuple):
    """A term's Gaussian prior, and the log weight that it has in the slab (see `evidence.weigh`)."""

    ridge: np.ndarray
    log_weight: float = np.nan  # for one that is only a start


@dataclass(frozen=True, eq=False)
class Fit:
    """A posterior. Columns are those of the terms, then the constant and the controls."""

    priors: dict[Block, Prior]
    factors: dict[Block, float]  # each term's log Bayes factor, given the others
    spans: dict[Block, slice]
    mean: np.ndarray
    covariance: np.ndarray  # in units of `noise`
    squares: float  # the residual sum of squares, and the priors' penalties
    noise: float  # the variance of a whitened sample
    rows: float  # degrees of freedom that the unpenalised columns leave
    free: float  # and that all columns leave
    log_prior: float  # with the determinants
    log_posterior: float  # up to a constant that depends only on the payoffs and their covariance

    @cached_property
    def sources(self) -> list[int]:
        """Of the edges and joint terms."""
        return sources_of(self.priors)

    @cached_property
    def aggregates(self) -> list[Aggregate]:
        return [term for term in self.priors if term.kind == AGGREGATE]


@dataclass(frozen=True)
class Rules:
    """The prior of the terms."""

    kinds: list[Kind]
    edge_cost: float  # the log Bayes factor that an edge needs
    known: set[int]
    most_sources: int
    min_share: float
    neighbors: frozenset[int] = frozenset()  # by another part of the model: their edge is only one more term
    floor: float = NOISE_FLOOR  # the noise that any term has to stand out against

    def source_cost(self, source: int) -> float:
        return 0.0 if source in self.known else TERM_COST if source in self.neighbors else self.edge_cost

    def term_cost(self, term: Block) -> float:
        return self.kinds[term.kind].cost + (term.cost if term.kind == AGGREGATE else 0.0)

    def support(self, factors: dict[Block, float]) -> dict[int, float]:
        """Each source's log Bayes factor, from those of the terms that would go with it."""
        uses = Counter(source for term in factors for source in term.sources)
        total = dict.fromkeys(uses, 0.0)
        for term, factor in factors.items():
            for source in term.sources:
                partners = [other for other in term.sources if other != source and uses[other] == 1]
                total[source] += factor - self.kinds[term.kind].cost - sum(map(self.source_cost, partners))
        return total

    def failing(self, factors: dict[Block, float], shares: dict[Block, float]) -> list[Block]:
        """The terms to drop next: the worse half of the terms, or else sources, that do not earn their place."""
        short = [
            (factor - self.term_cost(term), [term])
            for term, factor in factors.items()
            if (factor < self.term_cost(term) or shares[term] < self.min_share / 10)
            and term.kind != OWN
            and not (term.kind == EDGE and term.source in self.known)
        ]
        totals = dict.fromkeys(self.neighbors, 1.0)
        for term in factors:
            for source in term.sources:
                totals[source] = totals.get(source, 0.0) + shares[term]
        short = short or [
            (support - self.source_cost(source), [term for term in factors if source in term.sources])
            for source, support in self.support(factors).items()
            if (support < self.source_cost(source) or totals[source] < self.min_share)
            and source not in self.known
        ]
        short.sort(key=lambda each: each[0])
        return [term for _, terms in short[: (len(short) + 1) // 2] for term in terms]


class Stepwise:
    """`gram` has the columns of the terms in `spans`, then unpenalised ones, then the payoff: `count` samples.

    `fit` is that of the `priors`, if it is at hand.
    """

    def __init__(
        self,
        gram: np.ndarray,
        spans: dict[Block, slice],
        count: float,
        rules: Rules,
        priors: dict[Block, Prior],
        fit: Fit | None,
    ) -> None:
        self.gram, self.spans, self.count, self.rules, self.priors = gram, spans, count, rules, dict(priors)
        self.factors: dict[Block, float] = {}
        self._every, self._flat = np.arange(len(gram)), slice(max(span.stop for span in spans.values()), None)
        if fit is None:
            self._solve()
        else:
            self.held, self.swept = fit.spans, np.empty((len(fit.mean) + 1,) * 2)
            self.rows, self.free, self.noise, self._log_prior = fit.rows, fit.free, fit.noise, fit.log_prior
            np.negative(fit.covariance, out=self.swept[:-1, :-1])
            self.swept[-1] = self.swept[:, -1] = np.append(fit.mean, fit.squares)

    def run(self, noise: float, variance: float) -> None:
        """Search until no term comes or goes and the `noise` that the priors were fitted to holds.

        Shares are of this `variance`.
        """
        waiting = [term for term in self.spans if term not in self.priors]
        offered = np.inf  # the noise when the waiting terms were last tried
        for turn in range(PASSES):
            settled = 0.86 < self.noise / noise < 1.16 or turn > PASSES // 2
            noise = self.noise
            if waiting and noise < 0.8 * offered and (turn or settled):
                offered = noise
                if self._add(waiting):
                    self._solve()
                    noise, settled, offered = self.noise, False, 1.2 * self.noise
            weighed = {
                term: self._weigh(self.swept, self.held[term], term, prior.ridge, noise)
                for term, prior in self.priors.items()
            }
            self.factors = {term: factor for term, (factor, _) in weighed.items()}
            mean = self.swept[-1]
            shares = (
                {term: mean[span] @ mean[span] / variance for term, span in self.held.items()}
                if settled
                else {}
            )
            failing = self.rules.failing(self.factors, shares) if settled else []
            if (settled and not failing and not np.isnan(self._log_prior)) or turn == PASSES - 1:
                return
            self.priors = {term: prior for term, (_, prior) in weighed.items() if term not in failing}
            self._solve()

    def result(self) -> Fit:
        squares = self.swept[-1, -1]
        cost = sum(map(self.rules.term_cost, self.priors)) + sum(
            map(self.rules.source_cost, sources_of(self.priors))
        )
        return Fit(
            self.priors, self.factors, self.held, self.swept[-1, :-1].copy(), -self.swept[:-1, :-1], squares,
            self.noise, self.rows, max(self.free, 1.0), self._log_prior, self._log_prior - self.rows / 2 * np.log(squares) - cost,
        )  # fmt: skip

    def _solve(self) -> None:
        """Sweep the terms that are in, and the unpenalised columns, with one factorisation."""
        self.held = spans_of(self.priors, (len(prior.ridge) for prior in self.priors.values()))
        swept = evidence.submatrix(self.gram, index := self._index(self.priors, self._flat), index)
        flat = slice(self._flat.start - len(self.gram), -1)
        for term, span in self.held.items():
            swept[span, span] += self.priors[term].ridge
        diagonal = np.einsum("kk->k", swept)
        diagonal[:-1] += FLAT * 1e-4 * self.count  # against rounding
        diagonal[flat] += FLAT * self.count
        lower, failure = dpotrf(swept[:-1, :-1].T, lower=True, clean=False)
        if failure:
            raise np.linalg.LinAlgError("the terms' Gram matrix is not positive")
        self._log_prior = (
            sum(prior.log_weight for prior in self.priors.values()) - np.log(lower.diagonal()).sum()
        )
        evidence.complete(swept, dpotri(lower, lower=True, overwrite_c=True)[0])
        self.rows = max(self.count - np.sum(1 + FLAT * self.count * diagonal[flat]), 1.0)
        squares, self.free = swept[-1, -1] + NOISE_FLOOR * self.rows, self.rows
        swept[-1, -1] += self.rules.floor * self.rows
        swept[-1, -1] += sum(term.penalty for term in self.priors if term.kind == AGGREGATE)
        for term, prior in self.priors.items():
            penalty, used = evidence.spent(swept, self.held[term].start, prior.ridge)
            squares, self.free = (
                squares - penalty,
                self.free - used - (term.freedom if term.kind == AGGREGATE else 0),
            )
        self.swept, self.noise = swept, max(squares / max(self.free, 1.0), NOISE_FLOOR)

    def _add(self, waiting: list[Block]) -> bool:
        """Offer each waiting term once, the most promising first, on what the fit leaves of their columns."""
        index = self._index(waiting, slice(-1, None))
        spans = spans_of(waiting, (self.spans[term].stop - self.spans[term].start for term in waiting))
        cross = evidence.submatrix(self.gram, index, self._index(self.priors, self._flat)[:-1])
        rest = evidence.submatrix(self.gram, index, index) + cross @ self.swept[:-1, :-1] @ cross.T
        rest[-1, -1], before, present = self.swept[-1, -1], len(self.priors), set(sources_of(self.priors))

        def margin(term: Block) -> tuple[float, Prior]:
            new = [source for source in term.sources if source not in present]
            factor, prior = self._weigh(
                rest, spans[term], term, _ABSENT, max(rest[-1, -1] / self.rows, NOISE_FLOOR)
            )
            cost = self.rules.term_cost(term) + sum(map(self.rules.source_cost, new))
            if new and len(present) + len(new) > self.rules.most_sources:
                return -np.inf, prior
            return factor - (max(cost - LENIENCE, 1.0) if new else cost), prior

        promise = {term: margin(term) for term in waiting}
        for term in sorted(waiting, key=lambda term: -promise[term][0]):
            gain, prior = margin(term) if len(self.priors) > before else promise[term]
            if gain > 0:
                evidence.sweep(rest, spans[term].start, prior.ridge)
                self.priors[term] = prior
                present.update(term.sources)
                waiting.remove(term)
        return len(self.priors) > before

    def _index(self, terms: Iterable[Block], more: slice) -> np.ndarray:
        return np.concatenate([*(self._every[self.spans[term]] for term in terms), self._every[more]])

    def _weigh(
        self, swept: np.ndarray, span: slice, term: Block, ridge: np.ndarray, noise: float
    ) -> tuple[float, Prior]:
        block = evidence.cavity(swept, span.start, span.stop - span.start, ridge)
        factor, *prior = evidence.weigh(block, noise, self.rows, *self.rules.kinds[term.kind].slab.arrays)
        return factor, Prior(*prior)


def spans_of(terms: Iterable[Block], sizes: Iterable[int]) -> dict[Block, slice]:
    start = 0
    return {term: slice(start, start := start + size) for term, size in zip(terms, sizes, strict=True)}
