"""Adds and drops whole terms of a working set by their Bayes factors. It sees only a Gram matrix."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gamelearn.estimate.auto import evidence
from gamelearn.estimate.auto.aggregate import Aggregate
from gamelearn.estimate.auto.terms import AGGREGATE, EDGE, OWN, Kind, sources_of
from gamelearn.estimate.constants import LENIENCE, NOISE_FLOOR, TERM_COST

Block = Any  # a Term or an Aggregate
PASSES = 40
FLAT = 1e-7  # the ridge, per sample, of an unpenalised column
ROUNDING = 1e-11  # and what any column gets against rounding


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
    root: np.ndarray  # of the covariance, in units of `noise`
    cavities: dict[Block, np.ndarray]  # the Gram matrix of each term and the payoff, given the others
    squares: float  # the residual sum of squares, and the priors' penalties
    noise: float  # the variance of a whitened sample
    rows: float  # degrees of freedom that the unpenalised columns leave
    free: float  # and that all columns leave
    log_prior: float  # with the determinants
    log_posterior: float = np.nan  # up to a constant that depends only on the payoffs and their covariance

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
        self.gram, self.spans, self.count, self.rules = gram, spans, count, rules
        self.factors: dict[Block, float] = {}
        self._every = np.arange(len(gram))
        self._flat = self._every[max(span.stop for span in spans.values()) : -1]
        self.fit = fit or self._solve(priors)

    def run(self, noise: float, variance: float) -> None:
        """Search until no term comes or goes and the `noise` that the priors were fitted to holds.

        Shares are of this `variance`.
        """
        waiting = [term for term in self.spans if term not in self.fit.priors]
        offered = np.inf  # the noise when the waiting terms were last tried
        for turn in range(PASSES):
            fit = self.fit
            settled, noise = 0.86 < fit.noise / noise < 1.16 or turn > PASSES // 2, fit.noise
            if waiting and noise < 0.8 * offered and (turn or settled):
                offered = noise
                if added := self._add(waiting):
                    fit = self.fit = self._solve(fit.priors | added)
                    waiting = [term for term in waiting if term not in added]
                    noise, settled, offered = fit.noise, False, 1.2 * fit.noise
            weighed = {term: self._weigh(term, block, noise) for term, block in fit.cavities.items()}
            self.factors, failing = {term: factor for term, (factor, _) in weighed.items()}, []
            if settled:
                shares = {
                    term: fit.mean[span] @ fit.mean[span] / variance for term, span in fit.spans.items()
                }
                failing = self.rules.failing(self.factors, shares)
            if (settled and not failing and not np.isnan(fit.log_prior)) or turn == PASSES - 1:
                return
            self.fit = self._solve(
                {term: prior for term, (_, prior) in weighed.items() if term not in failing}
            )

    def result(self) -> Fit:
        fit, rules = self.fit, self.rules
        cost = sum(map(rules.term_cost, fit.priors)) + sum(map(rules.source_cost, sources_of(fit.priors)))
        log_posterior = fit.log_prior - fit.rows / 2 * np.log(fit.squares) - cost
        return replace(fit, factors=self.factors, log_posterior=log_posterior)

    def _solve(self, priors: dict[Block, Prior]) -> Fit:
        spans = spans_of(priors, (len(prior.ridge) for prior in priors.values()))
        index, flat = self._index(priors, self._flat), slice(-len(self._flat), None)
        precision = evidence.submatrix(self.gram, index, index)
        for term, span in spans.items():
            precision[span, span] += priors[term].ridge
        diagonal = precision.ravel()[:: len(index) + 1]
        diagonal += ROUNDING * self.count
        diagonal[flat] += FLAT * self.count
        root = evidence.inverse_root(precision)
        explained = self.gram[-1, index] @ root
        mean, left = root @ explained, max(self.gram[-1, -1] - explained @ explained, 0.0)
        rows = max(self.count - len(self._flat) + FLAT * self.count * np.vdot(root[flat], root[flat]), 1.0)
        aggregates = [term for term in priors if term.kind == AGGREGATE]
        squares = left + self.rules.floor * rows + sum(each.penalty for each in aggregates)
        free, cavities = rows - sum(each.freedom for each in aggregates), {}
        for term, (ridge, _) in priors.items():
            cavities[term] = np.empty((len(ridge) + 1,) * 2)
            penalty, used = evidence.cavity(root, mean, squares, spans[term].start, ridge, cavities[term])
            left, free = left - penalty, free - used
        noise = max((left + NOISE_FLOOR * rows) / max(free, 1.0), NOISE_FLOOR)
        log_prior = sum(prior.log_weight for prior in priors.values()) + np.log(root.diagonal()).sum()
        return Fit(priors, {}, spans, mean, root, cavities, squares, noise, rows, max(free, 1.0), log_prior)

    def _add(self, waiting: list[Block]) -> dict[Block, Prior]:
        """Offer each waiting term once, the most promising first, and return those that enter.

        The fit's Cholesky factor grows by each: `taken` holds its rows for the waiting columns and the payoff.
        """
        fit, index = self.fit, self._index(waiting, self._every[-1:])
        spans = spans_of(waiting, (self.spans[term].stop - self.spans[term].start for term in waiting))
        width, squares, present, added = len(fit.mean), fit.squares, set(fit.sources), dict[Block, Prior]()
        taken = np.empty((len(index), width + len(index)))
        taken[:, :width] = (
            evidence.submatrix(self.gram, index, self._index(fit.priors, self._flat)) @ fit.root
        )

        def margin(term: Block) -> tuple[float, Prior, np.ndarray]:
            places = np.arange(spans[term].start, spans[term].stop + 1)
            places[-1] = -1
            rows, new = taken[places, :width], [source for source in term.sources if source not in present]
            block = evidence.submatrix(self.gram, index[places], index[places]) - rows @ rows.T
            block[-1, -1] = squares
            factor, prior = self._weigh(term, block, max(squares / fit.rows, NOISE_FLOOR))
            cost = self.rules.term_cost(term) + sum(map(self.rules.source_cost, new))
            if new and len(present) + len(new) > self.rules.most_sources:
                return -np.inf, prior, block
            return factor - (max(cost - LENIENCE, 1.0) if new else cost), prior, block

        promise = {term: margin(term) for term in waiting}
        for term in sorted(waiting, key=lambda term: -promise[term][0]):
            gain, prior, block = margin(term) if added else promise[term]
            if gain > 0:
                pivot = block[:-1, :-1] + prior.ridge
                pivot.ravel()[:: len(block)] += ROUNDING * self.count
                rest = self.gram[index, self.spans[term]] - taken[:, :width] @ taken[spans[term], :width].T
                taken[:, width : width + len(pivot)] = rest = rest @ evidence.inverse_root(pivot)
                width, squares, added[term] = width + len(pivot), squares - rest[-1] @ rest[-1], prior
                present.update(term.sources)
        return added

    def _index(self, terms: Iterable[Block], more: np.ndarray) -> np.ndarray:
        return np.concatenate([*(self._every[self.spans[term]] for term in terms), more])

    def _weigh(self, term: Block, block: np.ndarray, noise: float) -> tuple[float, Prior]:
        factor, *prior = evidence.weigh(block, noise, self.fit.rows, *self.rules.kinds[term.kind].slab.arrays)
        return factor, Prior(*prior)


def spans_of(terms: Iterable[Block], sizes: Iterable[int]) -> dict[Block, slice]:
    start = 0
    return {term: slice(start, start := start + size) for term, size in zip(terms, sizes, strict=True)}
