"""What users give for each player: its owner, and the action that it plays today."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gamelearn.errors import InputError
from gamelearn.files.escapes import unprotect
from gamelearn.files.formats import read_sheet
from gamelearn.files.numbers import numbers
from gamelearn.files.sheet import Sheet, key
from gamelearn.settings.base import suggest
from gamelearn.settings.play import ObjectiveSettings


def read_owners(owners: Any, players: Sequence[str] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each player's position among the owners, and the owners' names, in the order of their first players.

    `owners` is None, `{owner: players}`, or a table of `player, owner`. A player that is not listed owns itself.
    """
    owners = (
        owners if isinstance(owners, pd.DataFrame) else ObjectiveSettings.parse({"owners": owners}).owners
    )
    if owners is None or isinstance(owners, dict):
        pairs = [(player, owner) for owner, owned in (owners or {}).items() for player in owned]
    else:
        sheet = read_sheet(owners, lambda name: key(name) in ("player", "owner"))
        columns = (map(unprotect, sheet.texts(at)) for at in (_who(sheet), sheet.require("owner")))
        pairs = [(player, owner) for player, owner in zip(*columns, strict=True) if owner]
    owner_of: dict[str, str] = {}
    for player, owner in pairs:
        if owner_of.setdefault(player, owner) != owner:
            raise InputError(f"owners: {player!r} belongs to both {owner_of[player]!r} and {owner!r}.")
    positions(owner_of, players, "owners")
    return pd.factorize(np.array([owner_of.get(player, player) for player in players], object))


def read_baseline(
    baseline: Any, players: Sequence[str] | np.ndarray, decisions: Sequence[Any] | np.ndarray
) -> np.ndarray:
    """Actions (player, decision), NaN where none is given. `decisions` are their labels, or each player's.

    `baseline` is None, one action for all, `{player: action}`, an array over players, or a table: `player`,
    perhaps `decision`, and `action` or `baseline`; or `player` and a column for each decision.
    """
    labels = np.broadcast_to(
        np.array(decisions, object).astype(str), (1, len(players), np.shape(decisions)[-1])
    )[0]
    result, decisions = np.full(labels.shape, np.nan), labels[0]
    if isinstance(baseline, pd.Series):
        baseline = baseline.to_dict()
    if not isinstance(baseline, pd.DataFrame):
        baseline = ObjectiveSettings.parse({"baseline": baseline}).baseline
    if isinstance(baseline, str | pd.DataFrame):
        baseline = _table(baseline, dict(zip(players, labels.tolist(), strict=True)))
    if isinstance(baseline, list) and len(baseline) == len(players):
        if (
            len(players) == len(decisions)
            and np.ndim(baseline[0]) == 0
            and baseline != baseline[:1] * len(players)
        ):
            raise InputError(
                "baseline: the list could be of players or of decisions. Write `player: action`."
            )
        baseline = dict(zip(players, baseline, strict=True))
    if baseline is not None:
        given = baseline if isinstance(baseline, dict) else dict.fromkeys(players, baseline)
        for at, (name, action) in zip(positions(given, players, "baseline"), given.items(), strict=True):
            if isinstance(action, list) and (len(action) != len(decisions) or isinstance(action[0], list)):
                raise InputError(
                    f"baseline: expected {len(decisions)} number(s) for player {name!r}, not {action!r:.80}."
                )
            result[at] = action
    return result


def positions(named: Iterable[Any], players: Sequence[str] | np.ndarray, where: str) -> list[int]:
    """Of the players that the setting `where` names."""
    position = {name: at for at, name in enumerate(players)}
    for name in named:
        if str(name) not in position:
            hint = suggest(name, position)
            raise InputError(
                f"{where}: there is no player {name!r}. {hint if len(hint) < 200 else ''}".strip()
            )
    return [position[str(name)] for name in named]


def _who(sheet: Sheet) -> int:
    """The column of players, which may have the user's own name if it comes first."""
    return sheet.find("player") or 0


def _table(source: Any, of_player: dict[str, list[str]]) -> Mapping[str, list[float]]:
    decisions = next(iter(of_player.values()))
    wanted = {"player", "decision", "action", "baseline", *map(key, decisions)}
    sheet = read_sheet(source, lambda name: key(name) in wanted)
    who = list(map(unprotect, sheet.texts(_who(sheet))))
    column = next((at for at in map(sheet.find, ("baseline", "action")) if at is not None), None)
    if len(decisions) == 1:
        only = column is None and len(sheet.header) == 2  # whatever it is called
        column = 1 - _who(sheet) if only else sheet.require("action") if column is None else column
        cells = [([0] * len(who), numbers(sheet, column))]
    elif column is None:
        cells = [([at] * len(who), numbers(sheet, sheet.require(name))) for at, name in enumerate(decisions)]
    else:
        labels = list(map(unprotect, sheet.texts(sheet.require("decision"))))
        known = [of_player.get(name, [label]) for name, label in zip(who, labels, strict=True)]
        for row, (label, own) in enumerate(zip(labels, known, strict=True)):
            if label not in own:
                raise sheet.error(f"there is no decision {label!r}. {suggest(label, own)}", row)
        cells = [(list(map(list.index, known, labels)), numbers(sheet, column))]
    actions = {name: [np.nan] * len(decisions) for name in who}
    for which, values in cells:
        for row in np.flatnonzero(~np.isnan(values)).tolist():
            if not np.isnan(earlier := actions[who[row]][which[row]]) and earlier != values[row]:
                raise sheet.error(
                    f"an earlier row has another action for {who[row]!r}. Keep one of them.", row
                )
            actions[who[row]][which[row]] = values[row]
    return actions
