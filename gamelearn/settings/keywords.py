"""A simulator's keyword arguments. Unlike settings, they have no declared type that says how to read their text."""

import re
from collections.abc import Mapping
from typing import Any

_KEYWORDS = re.compile(r"\.simulator\.(parameters|conditions)\.")


class Quoted(str):
    """Text that a config file has put in quotes."""


def typed(value: Any, where: str = "") -> Any:
    """A config with numbers and truth values among its keyword arguments. Quoted text, `007` and `no` stay text."""
    if isinstance(value, Mapping):
        return {typed(key): typed(item, f"{where}.{key}") for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item, where) for item in value]
    if type(value) is str and _KEYWORDS.search(where):
        if re.fullmatch(r"[-+]?(0|[1-9]\d*(_\d{3})*)", value):
            return int(value)
        if re.fullmatch(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?", value):
            return float(value)
        return {"true": True, "false": False}.get(value.lower(), value)
    return str(value) if isinstance(value, Quoted) else value
