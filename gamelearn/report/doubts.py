"""What should lower trust in a result, in plain words."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from gamelearn.model.schema import names
from gamelearn.model.status import CANNOT_TELL, FAILED, FITTED
from gamelearn.report.points import points
from gamelearn.report.subject import SETTLED, Subject
from gamelearn.report.words import count, label, percent, some

LOW_R2 = 0.5
LOW_CONFIDENCE = 0.9
REASONS = 3  # different reasons that are spelled out for one status

Doubts = Iterator[tuple[str, str]]  # a kind and a sentence


def doubts(subject: Subject) -> list[str]:
    """Of every replicate. A kind of doubt is told once, as the first replicate that has it tells it."""
    replicates = len(subject.result.fits)
    found: dict[str, list[tuple[int, str]]] = {}
    for replicate in range(replicates):
        one = Subject(subject.result, replicate) if replicate else subject
        for kind, sentence in dict(_of_replicate(one)).items():
            found.setdefault(kind, []).append((replicate, sentence))
    told = []
    for (replicate, sentence), *others in found.values():
        everywhere = len(others) + 1 == replicates and all(text == sentence for _, text in others)
        likewise = f"; likewise in {count(len(others), 'other')}" if others else ""
        told.append(sentence if everywhere else f"{sentence} (Replicate {replicate}{likewise}.)")
    return told


def _of_replicate(subject: Subject) -> Doubts:
    yield from _statuses(subject.estimate)
    yield from _edges(subject)
    yield from _fit(subject)
    if subject.play is not None:
        yield from _play(subject.play.isel(replicate=0, equilibrium=0))
    if table := subject.result.manifest["settings"].get("table"):
        if subject.play is not None and not table.get("bounds"):
            open_end = subject.estimate["open_end"].values[0] if "open_end" in subject.estimate else True
            yield from _at_the_edge(subject.action_range, open_end, subject.play)
        observed = (
            "Unless the actions in this table were set at random, edges are predictive rather than causal: "
            "a common cause can make one, and play may not settle where predicted."
        )
        yield observed, observed
    for dataset in (subject.estimate, subject.samples):
        yield from ((note, note) for note in np.atleast_1d(dataset.attrs.get("notes", [])).tolist())


def _statuses(estimate: xr.Dataset) -> Doubts:
    status, reason, players = estimate["status"].values[0], estimate["reason"].values[0], names(estimate)
    groups = {
        "The fit failed for": status == FAILED,
        "Cannot tell who affects": status == CANNOT_TELL,
        "Trust less the fit of": ~np.isin(status, (FAILED, CANNOT_TELL)) & (reason != ""),
    }
    for opening, members in groups.items():
        whose: dict[str, list[str]] = {}
        for name, why in zip(players[members], reason[members], strict=True):
            whose.setdefault(why, []).append(name)
        ranked = sorted(whose.items(), key=lambda item: -len(item[1]))
        for rank, (why, who) in enumerate(ranked[:REASONS]):
            yield (
                f"{opening} {rank}",
                f"{opening} {'each of ' * (len(who) > 1)}{_players(who)}: {label(why, 400).rstrip('.')}.",
            )
        if rest := [name for _, who in ranked[REASONS:] for name in who]:
            yield opening, f"{opening} {_players(rest)}, for other reasons."


def _edges(subject: Subject) -> Doubts:
    edges = subject.edges
    if edges.empty:
        yield "empty", "Finding no edge does not show that there is none: it may take more samples."
    if "ambiguous" in edges and len(unclear := edges[edges["ambiguous"] > 0]):
        sources = some(unclear["source"].unique().tolist())
        yield "ambiguous", (
            f"The source of {count(len(unclear), 'edge')} is ambiguous: the actions of {sources} are too "
            "much like another player's to tell them apart."
        )  # fmt: skip
    if "confidence" in edges and (unsure := (edges["confidence"] < LOW_CONFIDENCE).sum()):
        yield "confidence", f"Confidence is below {percent(LOW_CONFIDENCE)} for {count(unsure, 'edge')}."


def _fit(subject: Subject) -> Doubts:
    estimate = subject.estimate
    if estimate.attrs["method"] == "lasso" and len(subject.edges):
        yield (
            "lasso",
            "The lasso shrinks every edge towards zero, so strengths and gains tend to be understated.",
        )
    if "r2" in estimate:
        poor = names(estimate)[(estimate["r2"].values[0] < LOW_R2) & (estimate["status"].values[0] == FITTED)]
        if len(poor):
            yield "r2", (
                f"Out-of-sample R² is below {LOW_R2} for {_players(poor.tolist())}: noise, or something "
                "that the model lacks, moves most of the payoff."
            )  # fmt: skip
    if subject.curve is not None and subject.curve["verdict"].item() != SETTLED and len(subject.edges):
        yield "curve", subject.curve["explanation"].item()


def _play(first: xr.Dataset) -> Doubts:
    if (
        not (verdict := first["verdict"].item()).startswith("Cannot tell")
        and not first["is_equilibrium"].item()
    ):
        yield "equilibrium", verdict
    if "scenario" in first.dims and len(
        lost := first["scenario"].values[~first["what_if_is_equilibrium"].values]
    ):
        yield "scenario", f"No pure equilibrium was found in {count(len(lost), 'scenario')} ({some(lost)})."


def _at_the_edge(ends: np.ndarray, open_end: np.ndarray | bool, play: xr.Dataset) -> Doubts:
    """Where the data end, and no bound says that actions must."""
    places = {"equilibrium": play["action"].values[0, 0], "team optimum": play["team_action"].values[0]}
    for place, action in list(places.items())[not points(play)[0].supported :]:
        room = np.where(open_end, np.abs(action[..., None] - ends), np.inf).min(axis=-1)
        if len(pressed := names(play)[(room < 1e-6 * np.ptp(ends, axis=-1)).any(axis=1)]):
            yield f"edge of {place}", (
                f"The {place} puts {_players(pressed.tolist())} at the edge of the actions that were "
                "observed. The real one may lie beyond."
            )  # fmt: skip
            return


def _players(who: list[str]) -> str:
    return f"player {label(who[0])}" if len(who) == 1 else f"{len(who):,} players ({some(who)})"
