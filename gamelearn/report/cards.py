"""What the page needs to answer for any one player. `card.js` puts it in words and draws it."""

import base64
import json
import zlib
from typing import Any

import numpy as np
import pandas as pd

from gamelearn.model.schema import names
from gamelearn.report.actions import actions
from gamelearn.report.effects import Effects
from gamelearn.report.subject import Subject
from gamelearn.report.words import decision_names, label, logged, payoff_name, rounded, setting

CURVES = 80_000  # most edges times decisions
POINTS = 600_000  # of all edges' curves together, between these limits for each:
GRID = (9, 33)
LEVELS, LOWEST = 2.6, 40  # a curve is a string of heights: so many for each point, from this character on
OWN = np.array([0.1, 0.5, 0.9])  # the target's actions at which an edge is shown, as shares of its range
CONDITIONS = 100
TILE = 10_000  # edges


def cards(subject: Subject, spots: np.ndarray | None, room: int) -> str:
    """Compressed JSON in base64, which no name can break out of. What does not fit is left out, weak edges first.

    `spots` are the players' places in the drawing, if there is one.
    """
    estimate = subject.estimate
    effects = Effects(
        estimate, estimate["typical_action"].values[0] if "typical_action" in estimate else None
    )
    ends = np.array(
        [pd.Index(names(estimate)).get_indexer(subject.edges[end]) for end in ("source", "target")]
    )
    count, most = estimate.sizes["player"], min(ends.shape[1], CURVES // estimate.sizes["decision"])
    shares = np.linspace(0, 1, np.clip(POINTS // ((most + count) * estimate.sizes["decision"]), *GRID))
    players, edges = (
        _players(subject, effects, shares, ends),
        _edges(subject, effects, shares, ends[:, :most]),
    )
    players |= {} if spots is None else {"spot": spots.round(4)}
    points = _points(subject, effects, shares)
    words = {"payoff": payoff_name(estimate), "logPayoff": bool(estimate.attrs.get("log_payoff"))}
    words |= {"logAction": logged(estimate).tolist(), "levels": LEVELS, "lowest": LOWEST, "count": count}
    while True:
        kept = np.flatnonzero(ends[:, :most].max(axis=0) < count)
        data = words | {"players": _rows(players, slice(count)), "edges": _rows(edges, kept)}
        data["points"] = [about | _rows(values, slice(count)) for about, values in points]
        text = json.dumps(data, separators=(",", ":")).encode()
        if len(packed := base64.b64encode(zlib.compress(text, 4))) <= room or count == 1:
            return packed.decode()
        shrink = 0.9 * room / len(packed)
        most, count = (
            (int(most * shrink**2), count) if len(kept) > count else (most, max(int(count * shrink), 1))
        )


def _players(
    subject: Subject, effects: Effects, shares: np.ndarray, ends: np.ndarray
) -> dict[str, np.ndarray]:
    estimate, count = subject.estimate, subject.estimate.sizes["player"]
    return {
        "name": np.array([label(name, 200) for name in names(estimate)], object),
        "decision": decision_names(estimate),
        "mark": np.where(subject.player_marks == "", subject.action_marks, subject.player_marks),
        "status": estimate["status"].values[0],
        "reason": np.array([label(text, 400) for text in estimate["reason"].values[0]], object),
        "degree": np.stack([np.bincount(end, minlength=count) for end in ends], axis=1),
        "range": _actions(subject, subject.action_range),
    } | _own_curves(effects, shares)


def _edges(subject: Subject, effects: Effects, shares: np.ndarray, ends: np.ndarray) -> dict[str, np.ndarray]:
    """Strongest first. Each has three curves along each decision of its source."""
    tiles, estimate = [], subject.estimate
    for source, target in np.array_split(ends, 1 + ends.shape[1] // TILE, axis=1):
        values = np.einsum(
            "esgt,edot->esdog", effects.edges(source, target, shares), effects.along(target, OWN)
        )
        own = np.ptp(values, axis=3).max(axis=3).argmax(axis=2)  # the target's decision that matters most
        tiles.append((own, np.take_along_axis(values, own[..., None, None, None], axis=2)[:, :, 0]))
    own, values = (np.concatenate(parts) for parts in zip(*tiles, strict=True))
    reach, (source, target) = np.abs(values).max(axis=(2, 3)), ends
    found = {"source": source, "target": target, "own": own, "mark": subject.edge_marks[: len(source)]}
    found |= {"reach": rounded(reach, 3), "curves": _spelled(values, -reach[..., None], reach[..., None])}
    if "slope" not in estimate:  # the mean slope, were the samples spread evenly
        width = np.ptp(effects.ends[source], axis=2)
        return found | {
            "slope": rounded(
                (values[..., -1] - values[..., 0]).mean(axis=2) / np.where(width, width, np.nan), 2
            )
        }
    slot = (effects.source[target] == source[:, None]).argmax(axis=1)
    slopes = {name: estimate[name].values[0][target, slot] for name in ("slope", "slope_low", "slope_high")}
    return found | {name: rounded(value, 3) for name, value in slopes.items()}


def _points(
    subject: Subject, effects: Effects, shares: np.ndarray
) -> list[tuple[dict, dict[str, np.ndarray]]]:
    """The baseline and what is advised: each with its name and use, and every player's action and interval."""
    if subject.play is None and subject.found is None:
        return []
    (table, player, decision), found = actions(subject), subject.found
    alone, together = (
        f"if each {'owner' if 'owner' in table else 'player'} acts for itself",
        "if all act together",
    )
    columns = {"baseline": ("baseline", ""), "equilibrium": ("equilibrium", alone)}
    columns["advice" if found is None else "team_optimum"] = "team optimum", together
    if subject.play is not None and subject.play.get("advice") == "baseline":
        columns["advice"] = "keep the baseline", together
    elif found is None:
        table = table.assign(advice_low=table["team_optimum_low"], advice_high=table["team_optimum_high"])
    if "role" in table:  # the others are only kept at a typical action
        table["equilibrium"] = table["equilibrium"].where(table["role"] == "plays")
    keywords = [
        name
        for name in table.columns[: table.columns.get_loc("player")]
        if name not in ("condition", "weight")
    ]
    groups = (
        list(table.groupby("condition", sort=False))[:CONDITIONS] if "condition" in table else [(0, table)]
    )
    points = []
    for k, (_, rows) in enumerate(groups):
        for column, (name, use) in columns.items():
            if column not in rows or rows[column].isna().all() or (k and not use):
                continue
            values = np.full((*effects.reference.shape, 3), np.nan)
            values[player[rows.index], decision[rows.index]] = rows.reindex(
                columns=[column, f"{column}_low", f"{column}_high"]
            )
            about: dict[str, Any] = {
                "name": name,
                "use": use,
                "when": setting({key: rows[key].iloc[0] for key in keywords}) * bool(use),
            }
            about["checked"] = "converged" in rows and ("passed" if rows["converged"].all() else "failed")
            each = {"action": _actions(subject, values)}
            if found is None and column == "equilibrium":
                at = np.log(values[..., 0], out=values[..., 0].copy(), where=logged(subject.estimate))
                each |= _own_curves(
                    Effects(subject.estimate, np.where(np.isnan(at), effects.reference, at)), shares
                )
            points.append((about, each))
    return points


def _own_curves(effects: Effects, shares: np.ndarray) -> dict[str, np.ndarray]:
    values = effects.own(shares)
    values = np.exp(values) if effects.game.attrs.get("log_payoff") else values
    low, high = values.min(axis=2), values.max(axis=2)
    span = rounded(np.stack([low, high], axis=2), 3, np.where(high > low, high - low, high)[..., None])
    return {"span": span, "curve": _spelled(values, low, high)}


def _actions(subject: Subject, values: np.ndarray) -> np.ndarray:
    width = np.diff(subject.action_range)
    return rounded(values, 4, np.where(width > 0, width, values))


def _spelled(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The last axis as a string."""
    height = (values - low[..., None]) / np.where(high > low, high - low, 1)[..., None]
    codes = np.ascontiguousarray(
        LOWEST + np.round(LEVELS * values.shape[-1] * np.nan_to_num(height)), np.uint32
    )
    return codes.view(f"U{values.shape[-1]}")[..., 0]


def _rows(columns: dict[str, np.ndarray], kept: Any) -> dict[str, list]:
    """As lists, with None for what JSON has no number for."""
    cut = {name: values[kept] for name, values in columns.items()}
    return {
        name: (
            np.where(np.isfinite(values), values, np.array(None)) if values.dtype.kind == "f" else values
        ).tolist()
        for name, values in cut.items()
    }
