"""Numbers and names as they stand in sentences, tables and plots."""

import math
from collections.abc import Sequence
from typing import Any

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


def some(names: Sequence[Any], shown: int = 3) -> str:
    listed = ", ".join(label(name) for name in names[:shown])
    return listed if len(names) <= shown else f"{listed} and {len(names) - shown:,} more"


def setting(point: dict[str, Any]) -> str:
    """A point of a sweep."""
    return ", ".join(f"{key}: {label(value, 80)}" for key, value in point.items())


def payoff_name(estimate: Any) -> str:
    return "log payoff" if estimate.attrs.get("log_payoff") else "payoff"
