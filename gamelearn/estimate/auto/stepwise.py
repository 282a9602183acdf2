"""Adds and drops whole terms of a working set by their exact Bayes factors. It sees only a Gram matrix."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gamelearn.estimate.auto import evidence
from gamelearn.estimate.auto.terms import EDGE, JOINT, OWN, Kind, Term, sources_of

NOISE_FLOOR = 1e-7  # in units of the payoff's variance: what is smaller is rounding
LENIENCE = 4.0  # a term may enter this far short of its cost: edges can hide each other until all are in
PASSES = 40
SLIGHT = 0.1  # a single term must have this part of the share that an edge needs
_ABSENT = np.empty((0, 0))


class Prior(NamedTuple):
    """A term's Gaussian prior, and the log weight that it has in the slab (see `evidence.weigh`)."""

    ridge: np.ndarray
    log_weight: float = np.nan  # for one that is only a start


@dataclass(frozen=True)
class Rules:
    kinds: list[Kind]
    edge_cost: float  # the log Bayes factor that an edge needs
    known: set[int]
    most_sources: int
    min_share: float

    def source_cost(self, source: int) -> float:
        return 0.0 if source in self.known else self.edge_cost

    def support(self, factors: dict[Term, float]) -> dict[int, float]:
        """Each source's log Bayes factor, from those of the terms that would go with it."""
        uses = Counter(source for term in factors for source in term.sources)
        total = dict.fromkeys(uses, 0.0)
        for term, factor in factors.items():
            for source in term.sources:
                partners = [other for other in term.sources if other != source and uses[other] == 1]
                total[source] += factor - self.kinds[term.kind].cost - sum(map(self.source_cost, partners))
        return total

    def failing(self, factors: dict[Term, float], shares: dict[Term, float]) -> list[Term]:
        """The terms to drop next: the worse half of the terms, or else sources, that do not earn their place."""
        totals = dict.fromkeys(sources_of(factors), 0.0)
        for term in factors:
            for source in term.sources:
                totals[source] += shares[term]
        short = [
            (factor - self.kinds[term.kind].cost, [term])
            for term, factor in factors.items()
            if (factor < self.kinds[term.kind].cost or shares[term] < SLIGHT * self.min_share)
            and term.kind != OWN
            and not (term.kind == EDGE and term.source in self.known)
        ]
        short = short or [
            (support - self.edge_cost, [term for term in factors if source in term.sources])
            for source, support in self.support(factors).items()
            if (support < self.edge_cost or totals[source] < self.min_share) and source not in self.known
        ]
        return [term for _, terms in sorted(short)[: (len(short) + 1) // 2] for term in terms]


class Stepwise:
    """`gram` has had the unpenalised columns swept, and these leave `rows` degrees of freedom."""

    def __init__(
        self, gram: np.ndarray, spans: dict[Term, slice], rows: float, rules: Rules, priors: dict[Term, Prior]
    ) -> None:
        self.gram, self.spans, self.rows, self.rules, self.priors = gram, spans, rows, rules, dict(priors)
        self.factors: dict[Term, float] = {}  # each term's log Bayes factor, given the others
        self._sweep_all()

    def run(self, noise: float, variance: float) -> None:
        """Search until no term comes or goes and the `noise` that the priors were fitted to holds.

        Shares are of this `variance`.
        """
        waiting = [term for term in self.spans if term not in self.priors]
        offered = np.inf  # the noise when the waiting terms were last tried
        for turn in range(PASSES):
            settled = 0.86 < self.noise / noise < 1.16 or turn > PASSES // 2
            noise = self.noise
            if noise < 0.8 * offered and (turn or settled):
                offered = noise
                if self._add(waiting):
                    noise, settled = self._noise(), False
                    offered = 1.2 * noise if len(waiting) else 0.0
            weighed = {term: self._weigh(term, noise) for term in self.priors}
            self.factors = {term: factor for term, (factor, _) in weighed.items()}
            failing = self.rules.failing(self.factors, self._shares(variance)) if settled else []
            if (settled and not failing and not np.isnan(self._log_prior)) or turn == PASSES - 1:
                return
            self.priors = {term: prior for term, (_, prior) in weighed.items() if term not in failing}
            self._sweep_all()

    @property
    def log_posterior(self) -> float:
        """Of this choice of terms, up to a constant that depends only on the payoffs and weights."""
        cost = sum(self.rules.kinds[term.kind].cost for term in self.priors)
        cost += sum(map(self.rules.source_cost, sources_of(self.priors)))
        return self._log_prior - self.rows / 2 * np.log(self.swept[-1, -1]) - cost

    def _add(self, waiting: list[Term]) -> bool:
        """Offer each waiting term once, the most promising first."""
        before = len(self.priors)
        promise = {term: self._margin(term)[0] for term in waiting}
        for term in sorted(waiting, key=lambda term: -promise[term]):
            if len(self.priors) == before and promise[term] <= 0:
                break
            margin, prior = self._margin(term)
            if margin > 0:
                evidence.sweep(self.swept, self.spans[term].start, prior.ridge)
                self.priors[term] = prior
                waiting.remove(term)
        return len(self.priors) > before

    def _margin(self, term: Term) -> tuple[float, Prior]:
        rules, present = self.rules, set(sources_of(self.priors))
        new = [source for source in term.sources if source not in present]
        factor, prior = self._weigh(term, self.swept[-1, -1] / self.rows)
        cost = rules.kinds[term.kind].cost + sum(map(rules.source_cost, new))
        if new and len(present) + len(new) > rules.most_sources:
            return -np.inf, prior
        return factor - (max(cost - LENIENCE, 1.0) if new and term.kind != JOINT else cost), prior

    def _weigh(self, term: Term, noise: float) -> tuple[float, Prior]:
        span, ridge = self.spans[term], self.priors[term].ridge if term in self.priors else _ABSENT
        block = evidence.cavity(self.swept, span.start, span.stop - span.start, ridge)
        factor, *prior = evidence.weigh(block, noise, self.rows, *self.rules.kinds[term.kind].slab.arrays)
        return factor, Prior(*prior)

    def _shares(self, variance: float) -> dict[Term, float]:
        return {term: (mean := self.swept[-1, self.spans[term]]) @ mean / variance for term in self.priors}

    def _sweep_all(self) -> None:
        self.swept, self._log_prior = self.gram.copy(), 0.0
        for term, prior in self.priors.items():
            log_det = evidence.sweep(self.swept, self.spans[term].start, prior.ridge)
            self._log_prior += prior.log_weight - log_det / 2
        self.noise = self._noise()

    def _noise(self) -> float:
        """The residual sum of squares over the degrees of freedom that the terms leave."""
        squares, self.free = self.swept[-1, -1], self.rows
        for term, prior in self.priors.items():
            penalty, used = evidence.spent(self.swept, self.spans[term].start, prior.ridge)
            squares, self.free = squares - penalty, self.free - used
        return max(squares / max(self.free, 1.0), NOISE_FLOOR)
