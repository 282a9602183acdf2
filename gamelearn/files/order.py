"""The order of labels, which never depends on the order of rows."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from gamelearn.errors import InputError


def by_name(labels: list[str]) -> np.ndarray:
    """Positions that sort the labels as people do: `p2` before `p10`."""

    def natural(at: int) -> tuple:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(24), labels[at].casefold()), labels[at]

    return np.array(sorted(range(len(labels)), key=natural), int)


def by_time(
    labels: list[str], date_format: str | None = None, levels: list[str] | None = None, strict: bool = False
) -> np.ndarray:
    """Positions that sort the labels as numbers, or else as dates, or else as in `levels`, or else by name.

    If `strict`, names may differ only in their numbers, as `w2` and `w10` do.
    """
    if not labels:
        return np.arange(0)
    text = pd.Series(labels, dtype=object)
    if date_format is None or text.str.fullmatch(r"\d{1,4}").all():
        values = pd.to_numeric(text.str.replace(",", "."), errors="coerce")
        if values.notna().all():
            return np.lexsort((text.to_numpy(str), values))
    orders = []
    for form in [date_format] if date_format else _date_formats(min(labels)):
        dates = pd.to_datetime(text, format=form, errors="coerce", utc=True)
        if dates.notna().all():
            orders.append(np.lexsort((text.to_numpy(str), dates.astype("int64"))))
        elif date_format:
            raise InputError(f"{text[dates.isna().idxmax()]!r} does not fit the `date_format` {date_format}.")
    if any((order != orders[0]).any() for order in orders):
        raise InputError(
            f"dates such as {min(labels)!r} could start with the day or with the month. "
            "Set `date_format`, as in `%d/%m/%Y`."
        )
    if orders:
        return orders[0]
    if levels:
        rank = {level: at for at, level in enumerate(levels)}
        return np.argsort([rank.get(label, -1) for label in labels], kind="stable")
    if strict and len(words := {re.sub(r"[\W\d_]+", "", label.casefold()): label for label in labels}) > 1:
        one, other = sorted(words.values())[:2]
        raise InputError(f"the order of {one!r} and {other!r} in time is not known. Use numbers or dates.")
    year_first = [re.sub(r"^([A-Za-z]+ ?\d\d?)\W+(\d{4})$", r"\2 \1", label) for label in labels]  # Q3 2020
    return by_name(year_first)


def _date_formats(label: str) -> list[str]:
    if re.match(r"\d{4}-\d\d", label):
        return ["ISO8601"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about a day that comes first
        long_year = re.sub(r"^(\d\d?[/.-]\w{1,3}[/.-])(\d\d)\b", r"\g<1>20\2", label)
        starts = (False,) if re.match(r"\d{4}", label) else (False, True)
        forms = {guess_datetime_format(long_year, dayfirst=first) for first in starts} - {None}
    forms = {form if long_year == label else form.replace("%Y", "%y") for form in forms}
    months = {form.replace("%B", "%b") for form in forms} | {form.replace("%b", "%B") for form in forms}
    return [*sorted(months), "%b", "%B", "%b-%y", "%b-%Y", "%b %Y", "%B %Y", "%m/%Y"]
