"""What an estimator that expects independent samples may safely be given."""

from typing import NamedTuple

import numpy as np

from gamelearn.estimate.design import Design
from gamelearn.estimate.observed.clusters import Groups
from gamelearn.estimate.observed.confirm import is_blind, prune, relative_error
from gamelearn.estimate.observed.draft import Draft
from gamelearn.estimate.observed.evidence import looks_independent
from gamelearn.estimate.observed.regression import Errors, fit
from gamelearn.estimate.observed.structure import Structure
from gamelearn.estimate.variables import Z90
from gamelearn.model.streams import stream

MILD = 0.6  # against independent noise, a source of less autocorrelation needs no test of ours
SAME = 0.995  # the correlation from which two sources' changes are one


class Guarded(NamedTuple):
    payoff: np.ndarray  # less what it shares with other samples
    allowed: np.ndarray
    blind: str  # why having found no edge says nothing
    errors: dict[
        int, float
    ]  # of the edges' sizes, as shares of them. What is left of the payoff hides these.

    def widened(self, strengths: dict[str, np.ndarray], sources: list[int]) -> dict[str, np.ndarray]:
        """The estimator's strengths, with 90% intervals that are no narrower than the errors allow."""
        strength = strengths["strength"]
        margin = Z90 * strength * np.array([min(self.errors.get(source, 0), 1e3) for source in sources])
        return strengths | {
            "strength_low": np.clip(strength - margin, 0, strengths["strength_low"]),
            "strength_high": np.maximum(strength + margin, strengths["strength_high"]),
        }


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
            return Guarded(payoff, allowed, "", {})

        rows, controls = structure.rows, self.design.controls(position)
        views = [False, True] if structure.varies_within else [False]
        drafts = [Draft(structure, position, payoff[rows], controls[:, rows], within) for within in views]
        safe = np.zeros_like(allowed) if structure.cluster is not None else ~structure.serial
        for draft in drafts:
            draft.propose(known, allowed)
            prune(draft, known)
            for source in draft.chosen:
                safe[_alike(structure, source)] = True

        draft, cleaned = drafts[0], payoff.copy()
        errors = {source: relative_error(each, source) for each in drafts[::-1] for source in each.chosen}
        for source in errors.keys() - draft.chosen.keys():
            draft.set_aside(drafts[1].effect(source))
        cleaned[rows[draft.rows]] -= _shared(draft)
        blind = allowed.any() and all(is_blind(draft, allowed) for draft in drafts)
        if structure.cluster is None and not blind and _leaves_noise(draft):
            safe |= structure.persistence < MILD
        occasions = "clusters" if structure.cluster is not None else "occasions"
        reason = f"the others' actions change on too few separate {occasions} to tell an effect from chance"
        return Guarded(cleaned, allowed & safe, reason if blind else "", errors)

    def differ(self, player: int, other: int) -> bool:
        """Whether two actions that share a trend still change in ways of their own."""
        return self.structure.lagged and other not in _alike(self.structure, player)


def _alike(structure: Structure, source: int) -> list[int]:
    """The source, and those that move with it. The estimator decides between them, or says that it cannot."""
    linear = structure.table[0]
    near = np.flatnonzero(np.abs(linear @ linear[source]) > SAME * linear.shape[1])
    changes, theirs = np.diff(linear[near]), np.diff(linear[source])
    same = np.abs(changes @ theirs) > SAME * np.linalg.norm(changes, axis=1) * np.linalg.norm(theirs)
    return [source, *near[same].tolist()]


def _shared(draft: Draft) -> np.ndarray:
    """What a payoff shares with other samples: patterns in time, its earlier errors, its cluster's shock."""
    count, model, cluster = len(draft.structure.patterns), draft.model(), draft.structure.cluster
    coefficients = draft.fit.coefficients
    error = draft.payoff - coefficients[count:] @ model[count:]
    fresh = np.zeros_like(error)
    fresh[draft.lags :] = Errors(draft.fit.errors.memory).whiten(draft.payoff - coefficients @ model)
    if cluster is not None:
        # Random signs keep the noise's size, but leave no pattern of a few clusters for the estimator to fit.
        fresh = Groups(cluster[draft.rows]).centred(fresh) * stream(0, "signs").choice([-1, 1], len(fresh))
    return draft.scale * (error - error.mean() - fresh + fresh.mean())


def _leaves_noise(draft: Draft) -> bool:
    """Whether the edges leave what could be independent noise."""
    model = draft.model()[len(draft.structure.patterns) :]
    return looks_independent(fit(model, draft.payoff, Errors(np.empty(0))).innovation)
