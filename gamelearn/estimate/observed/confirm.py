"""Which of a draft's edges hold."""

import numpy as np
from scipy.special import chdtri

from gamelearn.estimate.observed.draft import Draft
from gamelearn.estimate.observed.evidence import by_frequency, tamed
from gamelearn.estimate.observed.regression import Fit, fit

CHANGES_A_COLUMN = 3
SURVEYED = 32  # sources that tell how much the samples can show


def prune(draft: Draft, known: set[int]) -> None:
    """Drop the sources that fail, the weakest first: it may only have been hiding another."""
    while doubt := {source: _doubt(draft, source) for source in draft.chosen if source not in known}:
        failed = sorted((source for source in doubt if doubt[source] > 1), key=lambda source: -doubt[source])
        if not failed:
            break
        draft.drop(failed[: max(1, len(failed) // 2)])


def is_blind(draft: Draft, allowed: np.ndarray) -> bool:
    """Whether a typical source changes on too few separate occasions for even a strong edge to pass."""
    sources = np.flatnonzero(allowed)
    changes = draft.fit.news(
        draft.structure.table[0][np.ix_(sources[:: -(-len(sources) // SURVEYED)], draft.rows)].astype(float)
    )
    return bool(np.median(_occasions(draft, changes)) < chdtri(1, draft.structure.level))


def _occasions(draft: Draft, changes: np.ndarray) -> np.ndarray:
    """How many equal pieces of evidence each whitened column amounts to."""
    pieces = draft.pieces(changes**2)
    return pieces.sum(axis=1) ** 2 / np.maximum(np.sum(pieces**2, axis=1), 1e-300)


def relative_error(draft: Draft, source: int) -> float:
    """The standard error of a chosen edge's size, as a share of it."""
    rest = fit(draft.model(without=source), draft.payoff, draft.fit.errors, rounds=0)
    effect = rest.news(draft.effect(source))
    return float(np.linalg.norm(draft.pieces(effect * draft.fit.innovation)) / max(effect @ effect, 1e-300))


def _doubt(draft: Draft, source: int) -> float:
    """At most 1 if, in some shape, the edge passes every test."""
    shapes, model = draft.structure.shapes, draft.model(without=source)
    edge, level = draft.columns(source, unexplained=True), draft.structure.level * shapes.weight
    # Many columns of an action that seldom changes can trace any payoff that seldom changes.
    changes = np.count_nonzero(np.diff(draft.structure.table[0, source, draft.rows]))
    fair = shapes.columns <= max(1, changes / CHANGES_A_COLUMN if draft.lags else np.inf)

    rest = fit(model, draft.payoff, draft.fit.errors, rounds=0)
    columns = rest.news(edge)
    doubt = np.where(fair, _on_many_occasions(draft, rest, columns) / level, np.inf)
    if doubt.min() > 1 or not draft.structure.ordered:
        return float(doubt.min())

    # No other memory of the errors explains the payoff as well.
    rival = fit(model, draft.payoff, rest.errors.fitted_to(draft.payoff - rest.coefficients @ model))
    freedom = len(rest.innovation) - rest.span.rank - draft.lags
    better = shapes.improvement(columns, rest.innovation, rival.innovation @ rival.innovation, freedom)

    # The evidence comes from many frequencies, not from one shared trend or season. This test is the least
    # powerful, so it only backs up the last one, except among clusters, which that one cannot judge.
    order = draft.groups.order if draft.groups else slice(None)
    broad = shapes.agreement(by_frequency(rival.news(edge)[:, order], rival.innovation[order]))
    broad /= level if draft.groups else np.sqrt(level)
    return float(np.max([doubt, better / level, broad], axis=0).min())


def _on_many_occasions(draft: Draft, rest: Fit, columns: np.ndarray) -> np.ndarray:
    """Tests that the evidence comes from many samples or clusters, not from a few that coincide."""
    residual = rest.innovation
    if not draft.groups and _occasions(draft, columns[:1])[0] > len(residual) / 8:
        residual = rest.span.residual(tamed(residual))
    pieces = draft.pieces(columns * residual)
    if draft.within:  # each cluster has a slope of its own, and a strong edge makes them all alike
        spread = draft.pieces(columns**2)
        pieces /= spread + spread.mean(axis=1, keepdims=True) / 5 + 1e-300
    size = np.sum(columns[:3] ** 2, axis=0) * residual**2 + 1e-300
    shrunk = size.sum() / np.sum(size / np.maximum(1 - rest.span.leverage(), 0.01))
    return draft.structure.shapes.agreement(pieces, shrunk)
