"""Config files and overrides as plain values, not yet validated."""

import re
from collections.abc import Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from gamelearn.errors import InputError


def read_config(paths: Iterable[str | Path], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Later files, and then `overrides`, update earlier ones key by key."""
    return reduce(merged, [*map(_read, paths), overrides], {})


def merged(base: Any, update: Any) -> Any:
    if isinstance(base, Mapping) and isinstance(update, Mapping):
        return {**base, **{key: merged(base.get(key), value) for key, value in update.items()}}
    if isinstance(update, Mapping):
        return merged({}, update)
    return None if update in ("null", "~") else update  # as `--config` hands it over


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text, for each setting to read: `1e-3` is then a number, and `007` and `no` are names."""

    yaml_implicit_resolvers: dict = {}  # noqa: RUF012

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is set twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"^(~|null|)$"), ["~", "n", ""])
_Loader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile(r"^<<$"), ["<"])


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
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected settings as `key: value`, starting with `experiments:`.")
    return values
