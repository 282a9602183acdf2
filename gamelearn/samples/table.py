"""Samples from a user's table."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.files.escapes import folded
from gamelearn.files.formats import is_dataset, read_dataset, read_sheet, within_memory
from gamelearn.files.sheet import key
from gamelearn.model.arguments import Bounds, FilePath, Names, Table, known_keywords
from gamelearn.model.notes import Note, as_attrs, notes_of
from gamelearn.model.schema import build
from gamelearn.samples.dataset import VARIABLES, from_arrays, with_time
from gamelearn.samples.layouts.choose import layout_of, numeric_by, wanted_by
from gamelearn.samples.layouts.long import Long
from gamelearn.samples.layouts.wide import Wide
from gamelearn.samples.table_columns import Columns
from gamelearn.settings.fields import each_bound
from gamelearn.settings.table import TableSettings

FEWEST_SAMPLES = 10


@known_keywords
def read_table(
    path: Table | xr.Dataset,
    *,
    layout: Literal["long", "wide"] | None = None,
    sample: Names = "sample",
    player: Names = "player",
    action: Names = "action",
    payoff: str = "payoff",
    decision: str = "decision",
    controls: Names = (),
    categorical: Names = (),
    cluster: str | None = None,
    time: Names | Literal[False] | None = None,
    log: Names = (),
    bounds: Bounds | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    date_format: str | None = None,
    truth: FilePath | None = None,
) -> xr.Dataset:
    """Read the actions and payoffs of a table as samples.

    Parameters
    ----------
    path
        A CSV or TSV file (also compressed), Parquet, xlsx, Stata's dta, R's rds or rda, zarr or netCDF. A
        DataFrame or a Dataset will also do.
    layout
        `long`: a row for each sample and player. `wide`: a row for each sample, with columns such as
        `action_NAME`. By default `long` if there is a player column.
    sample
        The column, or columns, that name a sample.
    player
        The column, or columns, that name a player.
    action
        The column of actions, or one for each decision.
    payoff
        The column of payoffs.
    decision
        The column that names a row's decision, if there is one.
    controls
        Columns that also move payoffs, of a sample or of a player.
    categorical
        Controls whose numbers are labels, such as a store's.
    cluster
        The column that groups samples which share shocks.
    time
        The column, or columns, of each sample's period; `False` if the samples are not a series. By default
        the order of the samples is tested.
    log
        Take the logarithm of `action`, `payoff`, or of these columns.
    bounds
        `(low, high)`, or `{player: (low, high)}` for each; by default the observed range.
    sheet
        The worksheet, or the object in an R file, if several hold such a table.
    encoding
        Of a text or R file that is not Unicode, such as `cp1252`.
    decimal
        The decimal mark, if the numbers leave it open.
    date_format
        Of dates that name samples, such as `%d/%m/%Y`, if they leave it open.
    truth
        A known graph to score against: a table of `source, target`, and perhaps `share`. Only the pipeline
        reads it. In Python, pass it to `score`.

    Returns
    -------
    Dataset
        The samples, for `learn`. `attrs["notes"]` says what was missing, repeated or left out.

    Examples
    --------
    >>> import gamelearn
    >>> import pandas as pd
    >>> rows = [(week, shop, 2 + week % 3, 90 + week) for week in range(20) for shop in "ab"]
    >>> table = pd.DataFrame(rows, columns=["week", "shop", "price", "profit"])
    >>> samples = gamelearn.read_table(table, sample="week", player="shop", action="price", payoff="profit")
    >>> samples["action"].shape
    (1, 20, 2, 1)
    """
    in_memory = isinstance(path, pd.DataFrame | xr.Dataset)
    if not in_memory and not isinstance(path, str | PathLike):
        raise InputError(f"Expected a path, a DataFrame or a Dataset, not {type(path).__name__}.")
    chosen = TableSettings.parse(TableSettings.among(locals()) | {"path": "" if in_memory else path})
    source: Any = read_dataset(chosen.path) if not in_memory and is_dataset(Path(chosen.path)) else path
    if _is_stored(source, chosen):
        return _marked(_stored(source), chosen)

    with within_memory(chosen.path or "the table"):
        cells = read_sheet(source, wanted_by(chosen), chosen.sheet, chosen.encoding, numeric_by(chosen))
        return _marked(_samples(layout_of(cells, chosen)), chosen)


def _samples(layout: Long | Wide) -> xr.Dataset:
    columns = Columns(layout)
    action, payoff = columns.actions(), columns.payoffs()
    _check_size(layout, action, payoff)
    try:
        samples = from_arrays(action, payoff, layout.players, _bounds(layout, columns, action.shape[2]))
    except InputError as error:
        raise layout.sheet.error(str(error)) from None
    samples = samples.assign(columns.context().data_vars).assign_coords(_labels(layout))
    if isinstance(layout, Long) and layout.decision_names is not None:
        samples = samples.assign(
            build(VARIABLES, {"decision_name": layout.decision_names}).data_vars.variables
        )
    notes = [*layout.notes, *_gaps(layout.players, action, payoff), *_lookalikes(layout), *columns.notes]
    shape: dict[str, Any] = {"header": list(layout.sheet.header)}  # for `next.csv`
    shape |= {"action_columns": layout.action_columns()} if isinstance(layout, Wide) else {}
    return samples.assign_attrs(as_attrs(notes) | columns.transforms() | shape)


def _marked(samples: xr.Dataset, settings: TableSettings) -> xr.Dataset:
    """So that `predict` knows logarithms also where it is given the actions alone."""
    samples["action"].attrs |= {name: flag for name, flag in samples.attrs.items() if name.startswith("log_")}
    return with_time(samples, False) if settings.time is False else samples


def _is_stored(source: Any, settings: TableSettings) -> bool:
    """Whether it is samples as gamelearn writes them, with nothing to be changed."""
    changed = settings.model_dump(exclude_defaults=True, exclude={"path", "truth"})
    return (
        changed in ({}, {"time": False})
        and isinstance(source, xr.Dataset)
        and all(
            name in source and source[name].dims == ("replicate", *VARIABLES[name].dims)
            for name in ("action", "payoff", "bounds")
        )
        and source.sizes["replicate"] == 1
    )


def _stored(source: xr.Dataset) -> xr.Dataset:
    values = {name: source[name].values[0] for name in VARIABLES if name in source}
    bounds = values["bounds"][..., 0], values["bounds"][..., 1]
    from_arrays(values["action"], values["payoff"], list(source["player"].values), bounds)  # as a check
    coords = {str(name): source[name].values for name in source.indexes if name != "replicate"}
    kept = ("budget", "order", "log_action", "log_payoff", "header", "action_columns")
    attrs = {name: source.attrs[name] for name in kept if name in source.attrs}
    return build(VARIABLES, values, coords, attrs | as_attrs(notes_of(source)))


def _check_size(layout: Long | Wide, action: np.ndarray, payoff: np.ndarray) -> None:
    samples, players = payoff.shape
    if players < 2:
        raise layout.sheet.error(
            f"there is only the player {layout.players[0]!r}. Check that `player` names the right column."
        )
    if samples < FEWEST_SAMPLES:
        swapped = (
            " If the table is transposed, swap `sample` and `player`." if players >= FEWEST_SAMPLES else ""
        )
        raise layout.sheet.error(
            f"too few samples: there are {samples}, of {players:,} players. At least {FEWEST_SAMPLES} are "
            f"needed, and usually 50 or more. Add samples.{swapped}"
        )
    for what, values in (("action", action), ("payoff", payoff)):
        if np.isnan(values).all():
            raise layout.sheet.error(f"every {what} is empty. Set `{what}` to the name of the right column.")


def _bounds(layout: Long | Wide, columns: Columns, decisions: int) -> tuple | None:
    settings = layout.settings
    if settings.bounds is None:
        return None
    try:
        box = np.array(each_bound(settings.bounds, layout.players, decisions))
    except ValueError as error:
        raise InputError(f"bounds: {error}") from None
    logged = np.broadcast_to([key(name) in columns.logged for name in settings.action], decisions)
    if (box[:, logged] <= 0).any():
        raise InputError("bounds: they are in the table's units, so under `log` they must be above 0.")
    box[:, logged] = np.log(box[:, logged])
    return box[..., 0], box[..., 1]


def _labels(layout: Long | Wide) -> dict[str, xr.Variable]:
    decisions = layout.settings.action if len(layout.settings.action) > 1 else layout.decisions
    labelled = {"sample": layout.samples} | ({"decision": decisions} if len(decisions) > 1 else {})
    return {dim: xr.Variable(dim, _typed(labels), {"long_name": dim}) for dim, labels in labelled.items()}


def _typed(labels: list[str]) -> np.ndarray:
    whole = all(map(re.compile(r"0|-?[1-9][0-9]{0,17}").fullmatch, labels))
    return np.array(list(map(int, labels))) if whole else np.array(labels, object)


def _gaps(players: list[str], action: np.ndarray, payoff: np.ndarray) -> Iterator[str | Note]:
    empty = np.isnan(action)
    lacked = empty.all(axis=0) & ~empty.all(axis=(0, 2))[:, None]  # a decision that the player does not have
    for what, missing in (("action", (empty & ~lacked).any(axis=2)), ("payoff", np.isnan(payoff))):
        if not missing.any():
            continue
        never = missing.all(axis=0)
        if never.any():
            yield f"{never.sum():,} player(s) have no {what}s: {_some(np.array(players)[never])}."
        if (rare := ~never & (missing.mean(axis=0) > 0.9)).any():
            text = f"Hardly any {what}s are given for {_some(np.array(players)[rare])}: check the spelling."
            yield Note(text, "Correct the names in the table, if they are one player's.")
        if count := missing.sum() - never.sum() * len(missing):
            total = len(missing) * np.sum(~never)
            yield f"{count:,} of {total:,} {what}s are missing; the rest of their samples is used."


def _lookalikes(layout: Long | Wide) -> Iterator[str | Note]:
    spellings = Counter(map(folded, layout.players))
    if alike := [name for name in layout.players if spellings[folded(name)] > 1]:
        yield f"Names that differ only in case share samples, so they are different players: {_some(alike)}."
    numbered = all(map(str.isdecimal, layout.players)) and not any(map(str.isdecimal, layout.samples))
    if numbered and len(layout.players) > 2 * len(layout.samples):
        text = "Numbered players far outnumber named samples: check that the table is not transposed."
        yield Note(text, "Swap `sample` and `player` if it is.")


def _some(names: Any) -> str:
    return ", ".join(repr(str(name)) for name in names[:5]) + (", and others" if len(names) > 5 else "")
