"""Which columns matter, and which layout they are in."""

from collections.abc import Callable

from gamelearn.files.sheet import Sheet, key
from gamelearn.samples.layouts.long import Long
from gamelearn.samples.layouts.wide import Wide, split
from gamelearn.settings.table import TableSettings


def wanted_by(settings: TableSettings) -> Callable[[str], bool]:
    """Whether a column's name is one that the settings speak of."""
    values = (*settings.action, settings.payoff, *settings.controls)
    keys = {*map(key, ("sample", *settings.labels(), *settings.player, settings.decision, *values))}
    return lambda name: key(name) in keys or split(name, values) is not None


def numeric_by(settings: TableSettings) -> Callable[[str], bool]:
    """Whether a column's name is that of actions or payoffs, with the usual decimal point."""
    values = (*settings.action, settings.payoff)
    labels = {*map(key, (*settings.labels(), *settings.player, *settings.controls))}
    return lambda name: (
        settings.decimal != "comma"
        and key(name) not in labels
        and (key(name) in map(key, values) or split(name, values) is not None)
    )


def layout_of(sheet: Sheet, settings: TableSettings) -> Long | Wide:
    if not len(sheet.rows):
        raise sheet.error("there are no rows below the header.")
    wanted = wanted_by(settings)
    if sum(map(wanted, sheet.header)) <= 1 and sum(map(wanted, sheet.labels(0)[1][:1000])) >= 2:
        raise sheet.error(
            "the names of the columns run down the first column, so the table looks transposed. "
            "Swap its rows and columns (in a spreadsheet: Paste Special, Transpose)."
        )
    if sum(name[:1].isdecimal() and not wanted(name) for name in sheet.header) > max(
        5, len(sheet.header) - 3
    ):
        raise sheet.error(
            "the columns are numbered or dated, so the table looks transposed. Give each sample a row, with "
            "columns such as `action_NAME` and `payoff_NAME`."
        )
    wide = sheet.find(settings.player[0]) is None and sheet.find(settings.action[0]) is None
    wide = wide and any(split(name, (settings.action[0],)) for name in sheet.header)
    return (Wide if settings.layout == "wide" or (wide and not settings.layout) else Long)(sheet, settings)
