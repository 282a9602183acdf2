"""The report's tables, as rows of HTML that fit its size."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from markupsafe import Markup

from gamelearn.graph.edges import players
from gamelearn.model.schema import logged
from gamelearn.model.status import CANNOT_TELL, FAILED
from gamelearn.report.actions import ACTIONS, SHOWN, actions
from gamelearn.report.opening import Opening
from gamelearn.report.points import Point, points
from gamelearn.report.subject import Subject
from gamelearn.report.words import (
    MISSING,
    decimals,
    decision_names,
    fitted_name,
    label,
    number,
    payoff_name,
)

ROWS = 10_000
POINTS = 20  # equilibria
PLAYERS = ("player", "source", "target")  # columns
SCORES = ("edges", "precision", "recall", "exact_players", "exact_graph", "utility_error")
HEADINGS = {"r2": "R²", "strategic_strength": "strategic", "samples_used": "samples"}


@dataclass
class Table:
    frame: pd.DataFrame  # a row with a `caution` is marked
    meanings: dict[str, str] = field(default_factory=dict)  # by column
    places: dict[str, np.ndarray] = field(default_factory=dict)  # by column, the decimals of each row
    rows: list[Markup] = field(default_factory=list)  # as many as fit

    def __post_init__(self) -> None:
        self.frame = self.frame.loc[:, (self.frame.notna() & (self.frame != "")).any()]
        self.meanings = {_heading(name): self.meanings[name] for name in self.frame if name in self.meanings}
        self.columns = [(_heading(name), self.frame[name].dtype.kind in "iuf") for name in self.frame]
        if ("high", True) in self.columns:
            self.meanings |= {
                "low": "lower end of the 90% interval of the column before",
                "high": "its upper end",
            }
        self.marked = "caution" in self.frame

    def lines(self, labels: pd.Series) -> Iterator[Markup]:
        """End tags are optional in a table, and would take a third of its size."""
        frame = self.frame.head(ROWS)
        cells = [_cells(frame[name], self.places.get(name), labels) for name in frame]
        for mark, *row in zip(frame.get("caution", [""] * len(frame)), *cells, strict=True):
            yield Markup(("<tr class=marked>" if mark else "<tr>") + "".join(row))


def tables(words: Opening, room: int) -> dict[str, Table]:
    """By name. They share `room` bytes: the shorter ones leave what they do not need to the longer."""
    subject, result = words.subject, words.subject.result
    found = {"edges": _edges(subject), "players": _players(subject)}
    if subject.play is not None:
        found["points"] = _points(subject.play)
    if subject.play is not None or subject.found is not None:
        found["actions"] = _actions(subject)
    if len(result.manifest["fits"]) > 1:
        scores = words.comparison.means if words.comparison else result.metrics
        found["scores"] = Table(scores.filter(["replicate", *result.point, *SCORES]))
    for done, table in enumerate(sorted(found.values(), key=lambda table: len(table.frame))):
        others = room - room // (len(found) - done)
        for line in table.lines(subject.labels):
            if (room := room - len(line.encode())) < others:
                break
            table.rows.append(line)
    return found


def _edges(subject: Subject) -> Table:
    table = subject.edges.drop(columns="ambiguous", errors="ignore").assign(caution=subject.edge_marks)
    estimate = subject.estimate
    decisions = ["", *(f"_{name}" for name in estimate["decision"].values)]
    sizes = [("strength", ""), *(("slope", decision) for decision in decisions)]
    trios = {
        f"{size}{end}{decision}": f"{size}{decision}{end}"
        for size, decision in sizes
        for end in ("", "_low", "_high")
    }
    table = table.rename(columns=trios)
    first = [name for name in ("source", "target", *trios.values()) if name in table]
    meanings = _meanings(estimate)
    columns = [f"slope{name}" for name in decisions if f"slope{name}" in table]
    for column, what, logs in zip(columns, decision_names(estimate).T, logged(estimate), strict=False):
        action = "log " * int(logs) + (what[0] if len(set(what)) == 1 else "decision")
        meanings[column] = (
            f"mean change in the {fitted_name(estimate)} for a unit more of the source's {action}"
        )
    return Table(table[[*first, *table.columns.drop(first)]], meanings)


def _players(subject: Subject) -> Table:
    """Those whose fit is worst come first."""
    table = players(subject.estimate).drop(columns="overfit", errors="ignore")  # R² has taken it in
    table = table.round({"thin_share": 4}).assign(caution=subject.player_marks)  # or none would show as 1e-32
    meanings = {"in": "players who affect this one", "out": "players whom it affects"}
    for name, end in zip(meanings, ("target", "source"), strict=True):
        table[name] = subject.edges[end].value_counts().reindex(table["player"], fill_value=0).to_numpy()
    first = [name for name in ("player", "caution", "status", *meanings, "r2", "thin_share") if name in table]
    table = table[[*first, *table.columns.drop([*first, "reason"]), "reason"]]
    rank = np.select(
        [table["status"] == FAILED, table["status"] == CANNOT_TELL, table["caution"] != ""], [0, 1, 2], 3
    )
    return Table(
        table.iloc[np.lexsort((table.get("r2", rank), rank))], meanings | _meanings(subject.estimate)
    )


def _actions(subject: Subject) -> Table:
    """The rows of actions.csv, with the observed range, the payoffs and the first scenarios."""
    table, player, decision = actions(subject, SHOWN)
    payoff = payoff_name(subject.estimate)
    table.insert(0, "player", table.pop("player"))
    table["decision"] = decision_names(subject.estimate)[player, decision]
    table[["observed_from", "observed_to"]] = subject.action_range[player, decision]
    every = [] if subject.play is None else points(subject.play)
    for point in [*every[:1], *[point for point in every if point.prefix][:4]]:
        if point.prefix == "what_if_":
            table[f"what if {point.name}"] = point.stated("action")[player, decision]
        else:
            table[f"{payoff} at {point.name}"] = point.stated("payoff")[player]
    table["caution"] = np.where(table.get("converged", True), subject.action_marks[player], "not converged")
    same = ["advice"] * ("advice" in table and table["advice"].equals(table["team_optimum"]))
    same += ["decision"] * bool((table["decision"] == "action").all())
    table = table.drop(columns=[*same, "status", "converged", "condition"], errors="ignore")
    given = subject.result.manifest["settings"].get("baseline") is not None or subject.found is not None
    meanings = {
        "baseline": "what is played today"
        if given
        else "the typical action in the samples, as no baseline was set",
        "equilibrium": "what to apply if each acts for itself",
        "advice" if "advice" in table else "team_optimum": "what to apply if all act together",
        "regret": "what the player's owner is expected to gain by moving alone",
    }
    places = decimals(subject.action_scale[player, decision], SHOWN).clip(min=0).astype(int)
    exact = [name for name in table if name.startswith((*ACTIONS, "observed_", "what if "))]
    return Table(table, meanings, dict.fromkeys(exact, places))


def _points(play: xr.Dataset) -> Table:
    every = points(play)
    gain = "gain_over_baseline" if "baseline_action" in play else "gain"
    shown = [point for k, point in enumerate(every) if point.prefix or k < POINTS]
    meanings = {
        "gain": f"total {payoff_name(play)} less that of the {'first row' if gain == 'gain' else 'baseline'}",
        "supported": "the samples pin the payoffs down there; otherwise nothing is predicted",
        "regret": f"the most that any one {'owner' if 'owner' in play else 'player'} gains by moving alone",
        "stable": play["stable"].long_name,
        "checked total": f"in the {play['checked_in'].item()}; likewise the other checked columns",
    }
    unknown = 0 if every[0].supported or gain != "gain" else np.nan  # with no origin, there is no gain
    return Table(pd.DataFrame([_point_row(point, gain, unknown) for point in shown]), meanings)


def _point_row(point: Point, gain: str, unknown: float) -> dict[str, Any]:
    def word(flag: np.ndarray) -> str:
        return "" if flag.dtype != bool else "yes" if flag else "no"

    low, high = point.stated(f"{gain}_interval") + np.full(2, unknown)
    return {
        "point": point.name,
        "supported": word(point.get("supported")),
        "stable": word(point.get("stable")) * point.supported,
        "total": point.stated("total").item(),
        "gain": (0 if low == high == 0 else point.stated(gain).item()) + unknown,
        "gain_low": low,
        "gain_high": high,
        "regret": np.fmax.reduce(point.stated("regret"), axis=None),
        "checked total": point.get("true_total").item(),
        "checked gain": point.get(f"true_{gain}").item(),
        "checked regret": np.fmax.reduce(point.get("true_regret"), axis=None),
    }


def _meanings(estimate: xr.Dataset) -> dict[str, str]:
    return {str(name): values.long_name for name, values in estimate.items() if name != "source"}


def _heading(name: str) -> str:
    if name.endswith(("_low", "_high")) and not name.startswith("regret"):
        return name.rpartition("_")[2]
    return label(HEADINGS.get(name, name if "." in name or " " in name else name.replace("_", " ")), 60)


def _cells(column: pd.Series, places: np.ndarray | None, labels: pd.Series) -> Iterator[str]:
    values = column.tolist()
    if column.name in (*PLAYERS, "point"):  # they stay in sight
        shown = column.map(labels).tolist() if column.name in PLAYERS else values
        return (f"<th>{escape(name, quote=False)}" for name in shown)
    if column.dtype.kind not in "iuf":
        texts = (MISSING if value != value else label(value, 200) for value in values)
        return (f"<td class=text>{escape(text, quote=False)}" for text in texts)
    finite = column[np.isfinite(column)]
    short = (k for k in range(5) if (finite.abs() < (10 ** (6 - k) if k else 1e9)).all())
    if places is None:  # counts, and what was rounded before
        places = next((np.full(len(values), k) for k in short if (finite.round(k) == finite).all()), None)
    if places is not None:
        return (
            f"<td>{value:z,.{k}f}" if math.isfinite(value) else f"<td>{number(value)}"
            for value, k in zip(values, places.tolist(), strict=False)
        )
    # Values that lie close together, far from zero, need more digits to differ.
    closeness = finite.abs().max() / (finite.max() - finite.min() or np.inf)
    digits = 3 + int(np.log10(closeness)) if 1 < closeness < 1e5 else 3
    return (f"<td>{number(value, digits, aligned=True)}" for value in values)
