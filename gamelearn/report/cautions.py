"""What should lower trust in a result, each with a next step; and the notes, which only inform."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from gamelearn.model.notes import Note, notes_of
from gamelearn.model.schema import names
from gamelearn.model.status import CANNOT_TELL, FAILED
from gamelearn.report.subject import LOW_CONFIDENCE, LOW_R2, SETTLED, Subject
from gamelearn.report.words import count, label, payoff_name, percent, some

REASONS = 3  # different reasons that are spelled out for one status
MORE = "Take more samples, and see whether the answer holds."
VARY = "Add samples that vary the actions widely, and try what is advised on a small scale first."

Found = Iterator[tuple[str, str, str]]  # a kind, a sentence and the next step


def cautions(subject: Subject) -> list[Note]:
    """Of every replicate. A kind of caution is told once, as the first replicate that has it tells it."""
    replicates = len(subject.result.fits)
    found: dict[str, dict[int, Note]] = {}
    for replicate in range(replicates):
        for kind, text, step in _of_replicate(Subject(subject.result, replicate) if replicate else subject):
            found.setdefault(kind, {})[replicate] = Note(text, step)
    told = []
    for each in found.values():
        (replicate, (text, step)), *others = each.items()
        everywhere = len(each) == replicates and len(set(each.values())) == 1
        likewise = f"; likewise in {count(len(others), 'other')}" if others else ""
        told.append(Note(text if everywhere else f"{text} (Replicate {replicate}{likewise}.)", step))
    return told


def _of_replicate(subject: Subject) -> Found:
    yield from _statuses(subject.estimate)
    yield from _graph(subject)
    if subject.play is not None:
        yield from _play(subject.play.isel(replicate=0, equilibrium=0))
    for place, pressed in subject.at_the_edge.items():
        text = (
            f"The {place} puts {_players(names(subject.estimate)[pressed].tolist())} at the edge of the actions "
            "that were observed. The real one may lie beyond."
        )
        yield f"edge of {place}", text, "Sample beyond that edge, or set `bounds` if actions end there."
    if subject.table:
        text = (
            "Unless the actions in this table were set at random, edges are predictive rather than causal: "
            "a common cause can make one, and play may not settle where predicted."
        )
        yield (
            "causal",
            text,
            "List any common cause under `controls`, and try the advice on a small scale first.",
        )
    for dataset in (subject.estimate, subject.samples):
        yield from ((note.text, *note) for note in notes_of(dataset))


def _statuses(estimate: xr.Dataset) -> Found:
    status, reason, players = estimate["status"].values[0], estimate["reason"].values[0], names(estimate)
    groups = {
        "The fit failed for": (
            status == FAILED,
            "Look for wrong values in those samples, or try another `method`.",
        ),
        "Cannot tell who affects": (
            status == CANNOT_TELL,
            f"Add samples that record the {payoff_name(estimate)}, and in which every action varies on its own.",
        ),
        "Trust less the fit of": (~np.isin(status, (FAILED, CANNOT_TELL)) & (reason != ""), VARY),
    }
    for opening, (members, step) in groups.items():
        whose: dict[str, list[str]] = {}
        for name, why in zip(players[members], reason[members], strict=True):
            whose.setdefault(why, []).append(name)
        ranked = sorted(whose.items(), key=lambda item: -len(item[1]))
        sentences = [
            f"{opening} {'each of ' * (len(who) > 1)}{_players(who)}: {label(why, 250).rstrip('.')}."
            for why, who in ranked[:REASONS]
        ]
        if rest := [name for _, who in ranked[REASONS:] for name in who]:
            sentences.append(f"The same holds of {_players(rest)}, for other reasons.")
        if sentences:
            yield opening, " ".join(sentences), step


def _graph(subject: Subject) -> Found:
    edges, estimate = subject.edges, subject.estimate
    if edges.empty:
        text = "Finding no edge does not show that there is none."
        yield "empty", text, "Take more samples, over a wider range of actions."
    if len(unclear := edges.loc[subject.edge_marks == "ambiguous", "source"]):
        text = (
            f"The source of {count(len(unclear), 'edge')} is ambiguous: the actions of "
            f"{some(unclear.unique().tolist())} are too much like another player's to tell them apart."
        )
        yield "ambiguous", text, "Add samples in which they move apart."
    if "confidence" in edges and (unsure := (edges["confidence"] < LOW_CONFIDENCE).sum()):
        yield (
            "confidence",
            f"Confidence is below {percent(LOW_CONFIDENCE)} for {count(unsure, 'edge')}.",
            MORE,
        )
    if estimate.attrs["method"] == "lasso" and len(edges):
        text = "The lasso shrinks every edge towards zero, so strengths and gains tend to be understated."
        yield "lasso", text, "Use `method: auto` for sizes and their intervals."
    if len(poor := names(estimate)[subject.player_marks == "low R²"]):
        text = (
            f"Out-of-sample R² is below {LOW_R2} for {_players(poor.tolist())}: noise, or something that the "
            f"model lacks, moves most of the {payoff_name(estimate)}."
        )
        yield (
            "r2",
            text,
            "List what else moves it under `controls`, or take more samples." if subject.table else MORE,
        )
    if subject.curve is not None and subject.curve["verdict"].item() != SETTLED and len(edges):
        yield "curve", subject.curve["explanation"].item(), "Take more samples, until the graph settles."


def _play(first: xr.Dataset) -> Found:
    step = "Raise `equilibria.starts` to search further. If there is still none, expect play to keep moving."
    verdict = first["verdict"].item()
    if not verdict.startswith("Cannot tell") and not first["is_equilibrium"].item():
        yield "equilibrium", verdict, step
    if "scenario" in first.dims and len(
        lost := first["scenario"].values[~first["what_if_is_equilibrium"].values]
    ):
        yield (
            "scenario",
            f"No pure equilibrium was found in {count(len(lost), 'scenario')} ({some(lost)}).",
            step,
        )


def _players(who: list[str]) -> str:
    return f"player {label(who[0])}" if len(who) == 1 else f"{len(who):,} players ({some(who)})"
