"""What an estimator that expects independent samples may safely be given."""

from typing import NamedTuple

import numpy as np

from gamelearn.estimate.design import Design
from gamelearn.estimate.observed.clusters import Groups
from gamelearn.estimate.observed.confirm import is_blind, prune
from gamelearn.estimate.observed.draft import Draft
from gamelearn.estimate.observed.evidence import looks_independent
from gamelearn.estimate.observed.regression import Errors, fit
from gamelearn.estimate.observed.structure import Structure

MILD = 0.6  # against independent noise, a source of less autocorrelation needs no test of ours
SAME = 0.995  # the correlation from which two sources' changes are one


class Guarded(NamedTuple):
    payoff: np.ndarray  # less what is only carried over in time
    allowed: np.ndarray
    blind: str = ""  # why having found no edge says nothing


class Guard:
    def __init__(self, design: Design) -> None:
        self.design = design
        self.structure = Structure(design)
        self._repeated = np.flatnonzero(design.first != np.arange(len(design.first)))
        self._distinct = Structure(design, distinct=True) if len(self._repeated) else self.structure

    def __call__(self, position: int, payoff: np.ndarray, known: set[int], allowed: np.ndarray) -> Guarded:
        """One player's problem, from its own payoff alone. Independent samples pass through untouched."""
        # Copies next to their originals make actions look like series, though the player has dropped them.
        structure = self._distinct if np.isnan(payoff[self._repeated]).all() else self.structure
        if structure.independent:
            return Guarded(payoff, allowed)

        rows, controls = structure.rows, self.design.controls(position)
        views = [False, True] if structure.cluster is not None and structure.varies_within else [False]
        drafts = [Draft(structure, position, payoff[rows], controls[:, rows], within) for within in views]
        safe = np.zeros_like(allowed) if structure.cluster is not None else ~structure.serial
        for draft in drafts:
            draft.propose(known, allowed)
            prune(draft, known)
            for source in draft.chosen:
                safe[_alike(structure, source)] = True

        draft, cleaned = drafts[0], payoff.copy()
        if structure.ordered:
            cleaned[rows[draft.rows]] -= _carried_over(draft)
        blind = allowed.any() and all(is_blind(draft, allowed) for draft in drafts)
        if structure.cluster is None and not blind and _leaves_noise(draft):
            safe |= structure.persistence < MILD
        occasions = "clusters" if structure.cluster is not None else "occasions"
        reason = f"the others' actions change on too few separate {occasions} to tell an effect from chance"
        return Guarded(cleaned, allowed & safe, reason if blind else "")

    def differ(self, player: int, other: int) -> bool:
        """Whether two actions that share a trend still change in ways of their own."""
        return self.structure.lagged and other not in _alike(self.structure, player)

    def sum_variance(self, parts: np.ndarray) -> np.ndarray:
        """The variances of sums (sum, sample) of mean zero."""
        if self.structure.cluster is None:
            return np.einsum("ts,ts->t", parts, parts)
        sums = Groups(self.structure.cluster).sums(parts[:, self.structure.rows])
        return np.sum(sums**2, axis=1) * sums.shape[1] / max(sums.shape[1] - 1, 1)


def _alike(structure: Structure, source: int) -> list[int]:
    """The source, and those that move with it. The estimator decides between them, or says that it cannot."""
    linear = structure.table[0]
    near = np.flatnonzero(np.abs(linear @ linear[source]) > SAME * linear.shape[1])
    changes, theirs = np.diff(linear[near]), np.diff(linear[source])
    same = np.abs(changes @ theirs) > SAME * np.linalg.norm(changes, axis=1) * np.linalg.norm(theirs)
    return [source, *near[same].tolist()]


def _carried_over(draft: Draft) -> np.ndarray:
    """The part of the payoff that follows a pattern in time, or its own earlier errors."""
    count, model = len(draft.structure.patterns), draft.model()
    coefficients = draft.fit.coefficients
    carried = draft.payoff - coefficients[count:] @ model[count:]
    carried[draft.lags :] -= Errors(draft.fit.errors.memory).whiten(draft.payoff - coefficients @ model)
    return draft.scale * (carried - carried.mean())


def _leaves_noise(draft: Draft) -> bool:
    """Whether the edges leave what could be independent noise."""
    model = draft.model()[len(draft.structure.patterns) :]
    return looks_independent(fit(model, draft.payoff, Errors(np.empty(0))).innovation)
