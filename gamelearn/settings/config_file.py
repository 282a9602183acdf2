"""Config files and overrides as plain values, not yet validated."""

import re
from collections.abc import Iterable, Mapping
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from gamelearn.errors import InputError
from gamelearn.settings.keywords import Quoted, typed

DEEPEST = 50  # settings within settings
MOST_VALUES = 10_000_000  # once every alias is written out


def read_config(paths: Iterable[str | Path], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Later files, and then `overrides`, update earlier ones key by key."""
    return typed(reduce(merged, [*map(_read, paths), overrides], {}))


def merged(base: Any, update: Any) -> Any:
    if isinstance(base, Mapping) and isinstance(update, Mapping):
        return {**base, **{key: merged(base.get(key), value) for key, value in update.items()}}
    if isinstance(update, Mapping):
        return merged({}, update)
    return None if update in ("null", "~") else update  # as `--config` hands it over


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
