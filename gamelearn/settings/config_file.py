"""Config files and overrides as plain values, not yet validated."""

import re
from collections.abc import Iterable, Mapping
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from gamelearn.errors import InputError

DEEPEST = 50  # settings within settings
MOST_VALUES = 10_000_000  # once every alias is written out
_KEYWORDS = re.compile(r"\.simulator\.(parameters|conditions)\.")  # which have no declared type


def read_config(paths: Iterable[str | Path], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Later files, and then `overrides`, update earlier ones key by key."""
    return typed(reduce(merged, [*map(_read, paths), overrides], {}))


def merged(base: Any, update: Any) -> Any:
    if isinstance(base, Mapping) and isinstance(update, Mapping):
        return {**base, **{key: merged(base.get(key), value) for key, value in update.items()}}
    if isinstance(update, Mapping):
        return merged({}, update)
    return None if update in ("null", "~") else update  # as `--config` hands it over


class Quoted(str):
    """Text that a config file has put in quotes."""


def typed(value: Any, where: str = "") -> Any:
    """A config with numbers and truth values among a simulator's keyword arguments. Quoted text, `007` and `no` stay text."""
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


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text, for each setting to read: `1e-3` is then a number, and `007` and `no` are names."""

    yaml_implicit_resolvers: dict = {}  # noqa: RUF012

    def construct_document(self, node: yaml.Node) -> Any:
        _measure(node, {})
        return super().construct_document(node)

    def construct_text(self, node: yaml.ScalarNode) -> str:
        return Quoted(node.value) if node.style else node.value

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is set twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _measure(node: yaml.Node, known: dict[yaml.Node, tuple[int, int] | None]) -> tuple[int, int]:
    """The depth and the number of values, with aliases written out. Refuses what has no end, or too many."""
    if isinstance(node, yaml.ScalarNode):
        return 0, 1
    if node not in known:
        known[node] = None
        children = chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value
        depths, counts = zip((0, 1), *(_measure(child, known) for child in children), strict=True)
        known[node] = 1 + max(depths), sum(counts)
    size = known[node]
    if size is None:
        problem = "a setting contains itself, through an alias (*)"
    elif size[0] > DEEPEST or size[1] > MOST_VALUES:
        problem = f"the settings are past the limit of {DEEPEST} levels or {MOST_VALUES:,} values"
    else:
        return size
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"^(~|null|)$"), ["~", "n", ""])
_Loader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile(r"^<<$"), ["<"])
_Loader.add_constructor("tag:yaml.org,2002:str", _Loader.construct_text)


def _read(path: str | Path) -> dict:
    try:
        with Path(path).open("rb") as file:
            values = yaml.load(file, _Loader)
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. `gamelearn init .` makes a workspace."
        ) from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    except RecursionError:
        raise InputError(f"{path}: the settings are past the limit of {DEEPEST} levels.") from None
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected settings as `key: value`, starting with `experiments:`.")
    return values
