"""What a reader should know about the samples behind an estimate."""

import numpy as np

from gamelearn.estimate.dependence import SURVEYED, Dependence
from gamelearn.estimate.design import Design
from gamelearn.model.notes import Note

FEW_CHANGES = 15
FEW_CLUSTERS = 30


def describe(design: Design, dependence: Dependence, modelled: bool, attenuated: bool) -> list[str | Note]:
    """`modelled` says whether the estimator allows for the dependence, and `attenuated` what Hausman's test found."""
    notes: list[str | Note] = []
    samples, clustered = len(design.actions), "cluster" in design.samples
    if design.distinct < samples and not design.is_matrix_game:
        notes.append(
            f"The {samples:,} samples hold {design.distinct:,} different joint actions. A sample that also "
            "repeats the payoff is taken for a copy, and counts once."
        )
    if dependence.series:
        notes.append("The actions trend or are autocorrelated, and unrelated series often move together.")
    if not modelled and (dependence.series or clustered):
        text = "The lasso takes the samples as independent, so edges may be false."
        return [*notes, Note(text, "Use `method: auto`, and compare the two graphs.")]
    if dependence.series:
        notes.append(
            "So the noise is modelled as a series too, and an edge needs changes in the action that go with "
            "changes in the payoff on many separate occasions, beyond trends and seasons."
        )
    if clustered:
        count = len(np.unique(design.samples["cluster"]))
        text = f"Edges were tested across {count:,} clusters, not across single samples."
        few = Note(f"{text} So few can confirm only very strong edges.", "Add clusters.")
        notes.append(few if count < FEW_CLUSTERS else text)
    elif dependence.series and dependence.period is not None:
        actions = design.actions[np.argsort(dependence.period), :: -(-len(design.players) // SURVEYED)]
        changes = int(np.median((np.abs(np.diff(actions, axis=0)) > 0).any(axis=2).sum(axis=0)))
        if changes < min(FEW_CHANGES, samples / 2):
            text = (
                f"A typical player changes its action only {changes} time(s) in {samples:,} samples. "
                "That is too seldom to tell most effects from coincidence: a missing edge says nothing here."
            )
            notes.append(Note(text, "Add samples in which actions change more often."))
    if attenuated:
        text = (
            "Slopes within clusters or periods differ from those between them, so something that their samples share "
            "may move both actions and payoffs. The edges predict, but need not be effects."
        )
        step = "To use only what varies within them, name their column as a categorical control too."
        notes.append(Note(text, step))
    return notes
