"""One player's regression: its whitened columns, their Gram matrix, and the residuals of its fit."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, reduce

import numpy as np
from scipy.linalg.blas import strmm

from gamelearn.estimate.auto import evidence
from gamelearn.estimate.auto.aggregate import Aggregate, Extra
from gamelearn.estimate.auto.covariance import Covariance, Shocks
from gamelearn.estimate.auto.features import Features
from gamelearn.estimate.auto.stepwise import Block, Fit, Prior, Rules, Stepwise, spans_of
from gamelearn.estimate.auto.terms import AGGREGATE, MODERATED, OWN, Term
from gamelearn.estimate.constants import NOISE_FLOOR
from gamelearn.estimate.controls import PlayerControls
from gamelearn.estimate.series import standard

CHUNK = 2048  # samples whose columns are held at once


class Regression:
    """Of a standardised payoff, `raw`, which is NaN where unknown. What is fitted is the `response`:

    response = gain × terms + constant + controls + fixed effects + errors
    """

    def __init__(
        self,
        features: Features,
        position: int,
        raw: np.ndarray,
        controls: PlayerControls,
        allowed: np.ndarray,
        rules: Rules,
    ) -> None:
        self.features, self.position, self.controls, self.rules = features, position, controls, rules
        self.allowed = allowed  # whether each player may be a source
        self.functions, self.powers = features.of([position])[0], features.powers([position])[:, 0]  # its own
        self.searchable = bool(allowed.sum() > len(rules.known))
        self.known = ~np.isnan(raw)
        self.count, self.own = int(self.known.sum()), Term(OWN, position, position)
        self.raw = self.response = np.where(self.known, raw, 0.0)
        self.variance = 1.0  # of the response, less what the controls explain
        self.flat = np.vstack([np.ones(len(raw)), controls.quantities, features.dependence.patterns])
        self.labels = [
            at for at, label in enumerate(controls.labels) if not label.optional
        ]  # with fixed effects
        self.gain = np.ones(len(raw))
        self.scalings: tuple[np.ndarray, dict[int, np.ndarray]] = (
            np.zeros(len(controls.quantities)),
            {},
        )  # in the gain
        self.moderated: list[
            Block
        ] = []  # the term in which the controls change the own action's slopes, if there are any
        if len(controls.moderators):
            own = standard(features.design.actions[:, position]).T
            self.moderated.append(
                Extra((controls.moderators[:, None] * own).reshape(-1, len(raw)), MODERATED)
            )
        self.own_noise = np.inf  # the noise that the own action and the controls leave
        self.refresh(self.known * 1.0, Shocks())

    def refresh(self, weight: np.ndarray, shocks: Shocks) -> None:
        """Take a new covariance, and note any change of the response, the gain or the labels."""
        dependence = self.features.dependence
        fixed = [self.controls.labels[at].codes for at in self.labels]
        fixed += [] if dependence.crossed is None else [dependence.crossed]
        self.errors = Covariance(weight, fixed, dependence.period, shocks)
        self.stale = True  # the fit must be made anew
        self._gram: tuple[dict[Block, slice], np.ndarray] = {}, np.empty((0, 0))

    def vague(self, terms: Iterable[Block]) -> dict[Block, Prior]:
        """Priors to start from."""
        return {term: Prior(np.eye(self._size(term))) for term in terms}

    def select(self, priors: dict[Block, Prior], offered: Iterable[Block], fitted_to: float | None) -> Fit:
        """The best fit among the terms that have `priors`, `fitted_to` this noise variance, and those offered.

        With no such variance, the terms and priors stay as they are.
        """
        spans, gram = self.gram([*priors, *offered])
        search = Stepwise(
            gram,
            spans,
            self.errors.count,
            self.rules_for(priors),
            priors,
            self.fit if not self.stale and priors is self.fit.priors else None,
        )
        if fitted_to is not None:
            search.run(fitted_to, self.variance)
        return search.result()

    def rules_for(self, terms: Iterable[Block]) -> Rules:
        named = frozenset().union(*(term.named for term in terms if term.kind == AGGREGATE))
        return replace(self.rules, neighbors=self.rules.neighbors | named) if named else self.rules

    def gram(self, terms: Iterable[Block]) -> tuple[dict[Block, slice], np.ndarray]:
        """Of the terms, the unpenalised columns and the response. Products that the last call had are reused."""
        held, old = self._gram
        terms = sorted(dict.fromkeys(terms), key=held.__contains__)
        if terms == list(held):
            return held, old
        spans, every = spans_of(terms, map(self._size, terms)), np.arange(len(old))
        kept = np.concatenate(
            [*(every[held[term]] for term in terms if term in held), every[-len(self.flat) - 1 :]]
        )
        size = spans[terms[-1]].stop + len(self.flat) + 1
        new, gram = size - len(kept), np.zeros((size, size))
        for _, columns in self.columns(terms) if new else ():
            gram[:new, :new] += columns[:new] @ columns[:new].T
            gram[:new, new:] += columns[:new] @ columns[new:].T
        gram[new:, :new], gram[new:, new:] = gram[:new, new:].T, evidence.submatrix(old, kept, kept)
        self._gram = spans, gram
        return spans, gram

    def unexplained(
        self, columns: np.ndarray, pinned: Aggregate | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The Gram matrix of these columns and of the residual, once the fit has taken what it can of each; and
        their products (column, direction) with the fit's orthonormal directions, `root.T` times its columns.

        The size of a `pinned` aggregate's surface is held, since its weights can scale it too.
        """
        fit, size = self.fit, len(columns)
        rows = reduce(
            np.add, (each[:size] @ each.T for _, each in self.columns([Extra(columns), *fit.priors]))
        )
        taken = rows[:, size:-1] @ fit.root
        if pinned in fit.spans:
            along = fit.mean[fit.spans[pinned]] @ fit.root[fit.spans[pinned]]
            taken -= (taken @ along)[:, None] * (along / (along @ along))
        result = np.empty((size + 1, size + 1))
        result[:-1, :-1], result[-1, -1] = rows[:, :size] - taken @ taken.T, fit.squares
        result[-1, :-1] = result[:-1, -1] = rows[:, -1] - rows[:, size:-1] @ fit.mean
        return result, taken

    def accept(self, fit: Fit) -> None:
        """Make `fit` the regression's. `innovation` is its whitened residual, and `residual` the plain one."""
        errors, contrast, offsets = self.errors, np.append(-fit.mean, 1), self._offsets(list(fit.priors))
        self.fit, self.stale = fit, not fit.factors
        self.__dict__.pop("leverage", None)
        self.innovation = np.concatenate([contrast @ each for _, each in self.columns(fit.priors, offsets)])
        self.residual = self.noise = self.innovation / np.where(self.known, errors.root, np.inf)
        controlled = self.response - fit.mean[-len(self.flat) :] @ self.flat
        self.retained: np.ndarray | float = 1.0  # the share of a sample's own `noise` that the shocks leave
        if offsets is not None:
            self.effects, fixed = contrast @ offsets, len(errors.codes) - (errors.period is not None)
            controlled = controlled - self.effects[errors.codes[:fixed]].sum(axis=0)
        if errors.period is not None:
            self.residual = (self.residual + self.effects[errors.codes[-1]]) * self.known
            self.noise, self.retained = errors.conditional(self.residual)
        self.signal = (controlled - self.residual) * self.known  # the terms, times the gain
        controlled = (controlled - controlled @ self.known / self.count) * self.known
        self.variance = max(controlled @ controlled / self.count, NOISE_FLOOR)
        self.score = (
            errors.weight * self.noise * self.gain
        )  # its product with a column is the gradient of the fit

    @cached_property
    def leverage(self) -> np.ndarray:
        root, parts = self.fit.root.T.astype(np.float32), []
        for _, each in self.columns(self.fit.priors):
            plain = each[:-1].T.astype(np.float32)
            turned = strmm(1.0, root, plain, side=1, lower=True, trans_a=True, overwrite_b=True)
            parts.append(np.einsum("sk,sk->s", turned, turned))
        return np.clip(np.concatenate(parts, dtype=float) + self.errors.leverage, 0, 0.99)

    def columns(
        self, terms: Iterable[Block], offsets: np.ndarray | None = None
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """For each chunk of samples, whitened: the terms' columns, the unpenalised ones and the response."""
        terms = list(terms)
        offsets = self._offsets(terms) if offsets is None else offsets
        for part, columns in self.chunks(terms, self.errors.root if offsets is None else None):
            if offsets is not None:
                self.errors.whiten(columns, offsets, part)
            yield part, columns

    def chunks(
        self, terms: list[Block], root: np.ndarray | None = None
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Those columns as they are, or times `root`."""
        kinds, table, size = self.rules.kinds, self.features.table, sum(map(self._size, terms))
        root = np.ones(len(self.raw)) if root is None else root
        for first in range(0, len(self.raw), CHUNK):
            part, start = slice(first, first + CHUNK), 0
            factor = root[part] * self.gain[part]
            columns = np.empty((size + len(self.flat) + 1, len(factor)))
            for term in terms:
                mine, pairs = columns[start : (start := start + self._size(term))], kinds[term.kind].pairs
                if isinstance(term, Term):
                    evidence.fill(mine, table, table, pairs, term.anchor, term.source, factor, first)
                elif isinstance(term, Aggregate):
                    own = self.powers[1:, None].copy()  # laid out like a table of one player
                    evidence.fill(mine, own, term.table, pairs, 0, 0, factor, first)
                else:
                    np.multiply(term.values[:, part], factor, out=mine)
            np.multiply(self.flat[:, part], root[part], out=columns[size:-1])
            np.multiply(self.response[part], root[part], out=columns[-1])
            yield part, columns

    def _offsets(self, terms: list[Block]) -> np.ndarray | None:
        return self.errors.offsets(self.errors.sums(self.chunks(terms))) if len(self.errors.codes) else None

    def _size(self, term: Block) -> int:
        return len(term.values) if isinstance(term, Extra) else len(self.rules.kinds[term.kind].left)
