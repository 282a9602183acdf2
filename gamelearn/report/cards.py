"""What the page needs to answer for any one player. `card.js` puts it in words and draws it."""

import base64
import json
import zlib

import numpy as np
import pandas as pd

from gamelearn.model.game import Game
from gamelearn.model.schema import logged, names
from gamelearn.model.slices import Slices, observed
from gamelearn.model.uncertainty import Uncertainty
from gamelearn.report.actions import SHOWN, actions
from gamelearn.report.points import points
from gamelearn.report.subject import Subject
from gamelearn.report.words import decision_names, label, payoff_name, rounded, setting

EDGES = 80_000  # most edges times decisions
POINTS, GRID = 600_000, (9, 33)  # of all curves together; and the fewest and most of one
LEVELS, LOWEST = 2.6, 40  # a curve is a string of heights: so many for each point, from this character on
OWN = np.array([0.1, 0.5, 0.9])  # the target's actions at which an edge is shown, as shares of its range
BANDS = 2_000  # most players whose own curves get intervals, which take time and room from the edges
TILE = 10_000  # edges

Columns = dict[str, np.ndarray]


def cards(subject: Subject, spots: np.ndarray | None, room: int) -> str:
    """Compressed JSON in base64, which no name can break out of. `spots` are the players' places in the drawing.

    What does not fit into `room` bytes is left out: the weakest edges, and then the last players.
    """
    estimate, index = subject.estimate, pd.Index(names(subject.estimate))
    ends = np.array([index.get_indexer(subject.edges[end]) for end in ("source", "target")])
    count, most = len(index), min(ends.shape[1], EDGES // estimate.sizes["decision"])
    shares = np.linspace(0, 1, np.clip(POINTS // ((most + count) * estimate.sizes["decision"]), *GRID))
    typical = estimate["typical_action"].values[0] if "typical_action" in estimate else np.nan
    slices = Slices(Game.from_dataset(estimate), observed(estimate), typical)
    players = _players(subject, slices, shares) | ({} if spots is None else {"spot": spots.round(4)})
    players["degree"] = np.stack([np.bincount(end, minlength=count) for end in ends], axis=1)
    edges, advice = _edges(subject, slices, shares, ends[:, :most]), _advice(subject)
    data: dict = {"payoff": payoff_name(estimate), "logPayoff": bool(estimate.attrs.get("log_payoff"))}
    data |= {"logAction": logged(estimate).tolist(), "levels": LEVELS, "lowest": LOWEST, "count": count}
    data["keep"] = subject.play is not None and bool(subject.play.get("advice") == "baseline")
    while True:
        kept = np.flatnonzero(ends[:, :most].max(axis=0) < count)
        data |= {"players": _lists(players, np.arange(count)), "edges": _lists(edges, kept)}
        data["advice"] = _lists(advice, advice["player"] < count)
        packed = base64.b64encode(zlib.compress(json.dumps(data, separators=(",", ":")).encode(), 4))
        if len(packed) <= room or count == 1:
            return packed.decode()
        if len(kept) > count:
            most = int(most * 0.8 * room / len(packed))
        else:
            count = max(int(count * 0.9 * room / len(packed)), 1)


def _players(subject: Subject, slices: Slices, shares: np.ndarray) -> Columns:
    """Each has a curve of its own payoff: with the others at their typical actions, and at the equilibrium.

    A curve is followed by the two ends of its 90% interval, where there is one.
    """
    estimate, cuts = subject.estimate, [slices]
    if (
        subject.play is not None
        and (first := points(subject.play)[0]).supported
        and first.get("is_equilibrium")
    ):
        action = np.log(first.get("action"), out=first.get("action").copy(), where=logged(estimate))
        cuts.append(Slices(slices.game, slices.ends, action))
    values = np.stack([cut.own(shares) for cut in cuts], axis=2)[:, :, :, None]
    if "reference_action" in estimate and len(values) <= BANDS:
        model = Uncertainty(estimate, slices.game)
        margins = np.stack([_margins(model, cut, shares) for cut in cuts], axis=2)
        values = np.concatenate([values, values + margins], axis=3)
    values = np.exp(values.clip(max=700)) if estimate.attrs.get("log_payoff") else values
    span = np.stack([values.min(axis=(2, 3, 4)), values.max(axis=(2, 3, 4))], axis=2)
    return {
        "name": subject.labels.to_numpy(object),
        "decision": decision_names(estimate),
        "mark": np.where(subject.player_marks == "", subject.action_marks, subject.player_marks),
        "reason": np.array([label(text, 400) for text in estimate["reason"].values[0]], object),
        "range": rounded(subject.action_range, SHOWN, subject.action_scale[..., None]),
        "span": rounded(span, 3, np.diff(span)),
        "curves": _spelled(values, span[..., :1, None, None], span[..., 1:, None, None]),
    }


def _margins(model: Uncertainty, cut: Slices, shares: np.ndarray) -> np.ndarray:
    """(player, decision, end, share)"""
    inputs, moves = model.at(cut.rest[None]), cut.moves(shares)
    each = [model.margins(model.errors(model.alone(inputs, own))) for own in moves.swapaxes(0, 1)]
    return np.stack(each, axis=1).swapaxes(2, 3)


def _edges(subject: Subject, slices: Slices, shares: np.ndarray, ends: np.ndarray) -> Columns:
    """Strongest first. Each has three curves along each decision of its source."""
    tiles, estimate = [], subject.estimate
    for source, target in np.array_split(ends, 1 + ends.shape[1] // TILE, axis=1):
        moved = slices.edges(source, target, shares)
        values = np.einsum("esgt,edot->esdog", moved, slices.along(target, OWN))
        own = np.ptp(values, axis=3).max(axis=3).argmax(axis=2)  # the target's decision that matters most
        tiles.append((own, np.take_along_axis(values, own[..., None, None, None], axis=2)[:, :, 0]))
    own, values = (np.concatenate(parts) for parts in zip(*tiles, strict=True))
    reach, (source, target) = np.abs(values).max(axis=(2, 3), keepdims=True), ends
    slot = (slices.game.source[target] == source[:, None]).argmax(axis=1)
    found = {"source": source, "target": target, "own": own, "mark": subject.edge_marks[: len(source)]}
    found |= {"reach": rounded(reach[..., 0, 0], 3), "curves": _spelled(values, -reach, reach)}
    slopes = [name for name in ("slope", "slope_low", "slope_high") if name in estimate]
    return found | {name: rounded(estimate[name].values[0][target, slot], 3) for name in slopes}


def _advice(subject: Subject) -> Columns:
    """The rows of actions.csv, with a condition's keywords in words."""
    if subject.play is None and subject.found is None:
        return {"player": np.zeros(0)}
    table, player, decision = actions(subject, SHOWN)
    keywords = table.loc[:, :"player"].drop(columns=["condition", "weight", "player"], errors="ignore")
    table = table.loc[:, "player":].drop(
        columns=["payoff", "regret", "regret_high", "status"], errors="ignore"
    )
    columns = {name: values.to_numpy() for name, values in table.dropna(axis=1, how="all").items()}
    when = {"when": np.array(list(map(setting, keywords.to_dict("records"))))} if keywords.size else {}
    return columns | when | {"player": player, "decision": decision}


def _spelled(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The last axis as a string."""
    height = np.nan_to_num((values - low) / np.where(high > low, high - low, 1))
    codes = LOWEST + np.round(LEVELS * values.shape[-1] * height)
    return np.ascontiguousarray(codes, np.uint32).view(f"U{values.shape[-1]}")[..., 0]


def _lists(columns: Columns, kept: np.ndarray) -> dict[str, list]:
    """With None for what JSON has no number for."""
    lists = {}
    for name, values in columns.items():
        some = values[kept]
        lists[name] = (
            np.where(np.isfinite(some), some, np.array(None)) if some.dtype.kind == "f" else some
        ).tolist()
    return lists
