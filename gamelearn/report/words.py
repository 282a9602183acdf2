"""Numbers and names as they stand in sentences, tables and plots."""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from gamelearn.files.escapes import visible

MISSING = "–"


def number(value: float, digits: int = 3, aligned: bool = False) -> str:
    """Significant digits, with an exponent only for extremes. In a column, `aligned` keeps trailing zeros."""
    if not math.isfinite(value):
        return MISSING if math.isnan(value) else f"{value}".replace("inf", "∞")
    if 10**digits - 0.5 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    text = f"{value + 0.0:{'#' if aligned and value else ''},.{digits}g}".rstrip(".")
    return text.replace("e-0", "e-").replace("e+0", "e").replace("e+", "e") if "e" in text else text


def decimals(size: np.ndarray, digits: int) -> np.ndarray:
    """The decimal places that show so many significant digits of `size`."""
    return digits - 1 - np.floor(np.log10(np.where((size > 1e-290) & (size < np.inf), size, 1)))


def rounded(values: np.ndarray, digits: int, scale: np.ndarray | float = 0) -> np.ndarray:
    """To so many significant digits of `scale`, and of the values themselves where there is none."""
    places = decimals(np.abs(np.where(scale > 0, scale, values)), digits)
    up, down = 10 ** places.clip(min=0), 10 ** (-places).clip(min=0)  # only whole powers are exact
    return np.round(values * up / down) / up * down + 0.0


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    for places in (0, 1, 2):
        text = f"{share:.{places}%}"
        if share in (0, 1) or float(text[:-1]) not in (0, 100):
            return text
    return "under 0.01%" if share < 0.5 else "over 99.99%"


def count(amount: float, noun: str, plural: str = "") -> str:
    """As in `1 edge`, `1,200 edges`, and `4.5 edges` for a mean."""
    return f"{number(amount)} {noun if amount == 1 else plural or noun + 's'}"


def label(value: Any, longest: int = 40) -> str:
    """A user's text on one line. It is shortened in the middle, since names often differ at their end."""
    text = visible(str(value))
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[-((longest - 1) // 2) :]}"


def arrow(source: Any, target: Any, longest: int = 40) -> str:
    """An edge. Between names that run from right to left, an arrow would point at the source."""
    backwards = any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in str(source))
    return f"{label(source, longest)} {'to' if backwards else '→'} {label(target, longest)}"


def some(names: Sequence[Any], shown: int = 3) -> str:
    listed = ", ".join(label(name) for name in names[:shown])
    return listed if len(names) <= shown else f"{listed} and {len(names) - shown:,} more"


def setting(point: dict[str, Any]) -> str:
    """A point of a sweep."""
    return ", ".join(f"{key}: {label(value, 80)}" for key, value in point.items())


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def in_own_words(dataset: xr.Dataset, table: Mapping[str, Any]) -> xr.Dataset:
    """The dataset, with what the settings of the user's `table` call an action and a payoff."""
    given = {key: np.ravel(table[key])[0] for key in ("action", "payoff") if key in table}
    return dataset.assign_attrs({f"{key}_name": str(name) for key, name in given.items()})


def payoff_name(dataset: xr.Dataset) -> str:
    return label(dataset.attrs.get("payoff_name", "payoff"))


def fitted_name(estimate: xr.Dataset) -> str:
    """The payoff on the scale of the fit, which is that of the strengths."""
    return "log " * bool(estimate.attrs.get("log_payoff")) + payoff_name(estimate)


def decision_names(dataset: xr.Dataset) -> np.ndarray:
    """(player, decision)"""
    if "decision_name" in dataset:
        return np.frompyfunc(label, 1, 1)(dataset["decision_name"].values[0].astype(object))
    decisions = dataset["decision"].values.tolist()
    if len(decisions) == 1 and not isinstance(decisions[0], str):
        decisions = [dataset.attrs.get("action_name", "action")]
    shared = [label(name) if isinstance(name, str) else f"decision {name}" for name in decisions]
    return np.tile(np.array(shared, object), (dataset.sizes["player"], 1))
