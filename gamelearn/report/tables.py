"""The report's tables, as rows of text that fit its size."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gamelearn.graph.players import players
from gamelearn.model.schema import names
from gamelearn.model.status import CANNOT_TELL, FAILED
from gamelearn.report.points import Point, points
from gamelearn.report.subject import Subject
from gamelearn.report.words import MISSING, label, number
from gamelearn.seek.tables import found_table

ROWS = 20_000

POINTS = 20
EDGE_COLUMNS = (
    "source",
    "target",
    "strength",
    "strength_low",
    "strength_high",
    "slope",
    "slope_low",
    "slope_high",
    "strategic_strength",
    "share",
    "confidence",
)
HEADINGS = {
    "strength_low": "low",
    "strength_high": "high",
    "r2": "R²",
    "strategic_strength": "strategic",
    "samples_used": "samples",
    "edges_in": "in",
    "edges_out": "out",
}


@dataclass(frozen=True)
class Table:
    headings: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    total: int  # rows before the cut
    meanings: dict[str, str]  # by heading


def tables(subject: Subject, room: int) -> dict[str, Table]:
    """By name. They share `room` bytes: the smaller ones leave what they do not need to the larger."""
    found = {"edges": edge_table(subject), "players": player_table(subject)}
    if subject.play is not None:
        found |= {
            "points": point_table(subject.play),
            "actions": action_table(subject.play, subject.action_range),
        }
    if subject.found is not None:
        found["found"] = _table(found_table(subject.found).drop(columns="converged"), {})
    if len(subject.result.manifest["fits"]) > 1:
        found["scores"] = score_table(subject)
    sizes = {name: np.cumsum([0, *map(_bytes, table.rows)]) for name, table in found.items()}
    for done, name in enumerate(sorted(found, key=lambda name: sizes[name][-1])):
        kept = int(np.sum(sizes[name][1:] <= room / (len(found) - done)))
        found[name], room = replace(found[name], rows=found[name].rows[:kept]), room - sizes[name][kept]
    return found


def edge_table(subject: Subject) -> Table:
    table = subject.edges.copy()
    if "ambiguous" in table:
        table["ambiguous"] = table["ambiguous"] > 0
    meanings = _meanings(subject.estimate, table.columns.drop("source"))
    first = [name for name in EDGE_COLUMNS if name in table]
    return _table(table[[*first, *table.columns.drop(first)]], meanings)


def player_table(subject: Subject) -> Table:
    """Those whose fit is worst come first."""
    table = players(subject.estimate).drop(columns="overfit", errors="ignore")  # R² has taken it in
    table = table.round({"thin_share": 4})  # or none would show as 1e-32
    meanings = {"edges_in": "players who affect this one", "edges_out": "players whom it affects"}
    for name, end in zip(meanings, ("target", "source"), strict=True):
        table[name] = subject.edges[end].value_counts().reindex(table["player"], fill_value=0).to_numpy()
    first = [
        name for name in ("player", "status", "edges_in", "edges_out", "r2", "thin_share") if name in table
    ]
    table = table[[*first, *table.columns.drop([*first, "reason"]), "reason"]]
    rank = np.select(
        [table["status"] == FAILED, table["status"] == CANNOT_TELL, table["reason"] != ""], [0, 1, 2], 3
    )
    table = table.iloc[np.lexsort((table.get("r2", rank), rank))]
    return _table(table, meanings | _meanings(subject.estimate, table.columns.drop("player")))


def point_table(play: xr.Dataset) -> Table:
    every, rows = points(play), []
    gain = "gain_over_baseline" if "baseline_action" in play else "gain"
    further = [point for point in every if not point.prefix][POINTS:]
    for point in every:
        if point.prefix or not further or point.position < further[0].position:
            rows.append(_point_row(point, gain, every[0].supported or gain != "gain"))
    meanings = {
        "gain": f"total payoff less that of the {'first row' if gain == 'gain' else 'baseline'}",
        "supported": "the samples pin the payoffs down there; otherwise nothing is predicted",
        "regret": f"the most that any one {'owner' if 'owner' in play else 'player'} gains by moving alone",
        "stable": play["stable"].long_name,
        "checked total": f"in the {play['checked_in'].item()}; likewise the other checked columns",
    }
    return _table(pd.DataFrame(rows), meanings, total=len(every))


def action_table(play: xr.Dataset, ends: np.ndarray) -> Table:
    """The first equilibrium and the team optimum, and the actions of the first scenarios."""
    first, *others = points(play)
    decisions = play["decision"].values
    columns: dict[str, Any] = {"player": names(play)} | (
        {"owner": play["owner"].values[0]} if "owner" in play else {}
    )
    noise = 1e-4 * np.ptp(ends, axis=-1)  # or 0 would show as 4.88e-5
    for point in [first, *[point for point in others if point.prefix][:4]]:
        action = np.where(np.abs(point.get("action")) < noise, 0, point.get("action"))
        for d, decision in enumerate(decisions):
            what = (
                decision
                if isinstance(decision, str)
                else "action"
                if len(decisions) == 1
                else f"decision {d}"
            )
            columns[f"{point.name}: {what}"] = action[:, d]
        if point.prefix != "what_if_":
            columns[f"{point.name}: payoff"] = point.stated("payoff")
    if len(set(role := play["role"].values[0])) > 1:
        columns["role"] = role
    return _table(pd.DataFrame(columns), {})


def score_table(subject: Subject) -> Table:
    """Of a sweep, the means at each point; else a row for each replicate."""
    metrics, keys = subject.result.metrics, list(subject.result.point)
    if keys:
        swept = {key: metrics[key].map(str) for key in keys if metrics[key].dtype.kind not in "iuf"}
        grouped = metrics.assign(**swept).drop(columns="replicate").groupby(keys, sort=False, dropna=False)
        metrics = grouped.mean().reset_index()
    shown = [
        "replicate",
        *keys,
        "edges",
        "precision",
        "recall",
        "exact_players",
        "exact_graph",
        "utility_error",
    ]
    return _table(metrics[[name for name in shown if name in metrics]], {})


def _point_row(point: Point, gain: str, has_origin: bool) -> dict[str, Any]:
    def largest(values: np.ndarray) -> float:
        return float(np.fmax.reduce(values, axis=None))

    def word(flag: np.ndarray) -> str:
        return MISSING if flag.dtype != bool else "yes" if flag else "no"

    unknown = 0 if has_origin else np.nan
    ends = point.stated(f"{gain}_interval") + unknown
    return {
        "point": point.name,
        "supported": word(point.get("supported")),
        "stable": word(point.get("stable")) if point.supported else MISSING,
        "total": point.stated("total").item(),
        "gain": point.stated(gain).item() + unknown,
        "90% interval": " to ".join(map(number, ends)) if np.isfinite(ends).all() and ends.any() else "",
        "regret": largest(point.stated("regret")),
        "checked total": point.get("true_total").item(),
        "checked gain": point.get(f"true_{gain}").item(),
        "checked regret": largest(point.get("true_regret")),
    }


def _meanings(dataset: xr.Dataset, columns: Iterable[str]) -> dict[str, str]:
    return {name: dataset[name].long_name for name in columns if name in dataset}


def _table(frame: pd.DataFrame, meanings: dict[str, str], total: int | None = None) -> Table:
    """Without the columns that are empty, and cut to ROWS."""
    columns = {name: _cells(frame[name].head(ROWS)) for name in frame}
    columns = {name: cells for name, cells in columns.items() if set(cells) - {"", MISSING}}
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    headings = {
        name: label(HEADINGS.get(name, name if "." in name or ":" in name else name.replace("_", " ")), 60)
        for name in columns
    }
    return Table(
        list(headings.values()),
        [frame[name].dtype.kind in "iuf" for name in columns],
        rows,
        len(frame) if total is None else total,
        {headings[name]: meanings[name] for name in columns if name in meanings},
    )


def _bytes(row: list[str]) -> int:
    """In the page's JSON, where a character of markup takes six."""
    text = json.dumps("".join(row))
    return len(text) + 5 * sum(map(text.count, "<>&'")) + 3 * len(row)


def _cells(column: pd.Series) -> list[str]:
    values = column.tolist()
    if column.dtype.kind == "b":
        return ["yes" if value else "" for value in values]
    if column.dtype.kind in "iuf":
        finite = column[np.isfinite(column)]
        if (finite % 1 == 0).all():
            return [number(value) for value in values]
        # Values that lie close together, far from zero, need more digits to differ.
        closeness = finite.abs().max() / (finite.max() - finite.min() or np.inf)
        digits = 3 + int(np.log10(closeness)) if 1 < closeness < 1e5 else 3
        return [number(value, digits, aligned=True) for value in values]
    spelled = {value: label(value, 200) for value in set(values)}
    return [spelled[value] for value in values]
