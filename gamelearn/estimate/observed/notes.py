"""What a reader should know about the samples behind an estimate. No payoff is read."""

import numpy as np

from gamelearn.estimate.design import Design
from gamelearn.estimate.observed.structure import Structure

FEW_CHANGES = 15
FEW_CLUSTERS = 30
SURVEYED = 256  # players


def describe(design: Design, guarded: bool) -> list[str]:
    structure = Structure(design, distinct=True)
    notes, samples = [], len(design.actions)
    if design.distinct < samples:
        notes.append(
            f"The {samples:,} samples hold {design.distinct:,} different joint actions. A sample that also "
            "repeats the payoff is taken for a copy, and counts once."
        )
    if structure.independent:
        return notes
    if structure.ordered:
        whose = f"of {structure.serial.sum():,} of {len(design.players):,} players " * structure.lagged
        notes.append(
            f"The actions {whose}trend or are autocorrelated, and unrelated series often move together."
        )
    if not guarded:
        return [
            *notes,
            "The lasso takes the samples as independent, so edges may be false. Use `method: auto`.",
        ]
    if structure.ordered:
        notes.append(
            "So an edge was kept only if changes in the action go with changes in the payoff on many separate "
            "occasions, beyond trends, seasons and the payoff's own past."
        )
    step = -(-len(design.players) // SURVEYED)
    if structure.cluster is not None:
        count = len(np.unique(structure.cluster))
        notes.append(
            f"Edges were tested across {count:,} clusters, not across single samples."
            + " So few can confirm only very strong edges." * (count < FEW_CLUSTERS)
        )
    elif (changes := _changes(design.actions[structure.rows, ::step])) < min(FEW_CHANGES, samples / 2):
        notes.append(
            f"A typical player changes its action only {changes} time(s) in {samples:,} samples. "
            "That is too seldom to tell most effects from coincidence: a missing edge says nothing here."
        )
    return notes


def _changes(actions: np.ndarray) -> int:
    return int(np.median((np.abs(np.diff(actions, axis=0)) > 0).any(axis=2).sum(axis=0)))
