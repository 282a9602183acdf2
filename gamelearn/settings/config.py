"""From config files to the validated points of each experiment."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field

from gamelearn.errors import InputError
from gamelearn.settings import limits
from gamelearn.settings.base import Settings, check_name
from gamelearn.settings.experiment import Experiment

UNSWEEPABLE = ("replicates", "sweep", "blocks", "report", "positions")


class Config(Settings):
    seed: int = Field(0, ge=0, description="Every random stream derives from it.")
    experiments: dict[str, Experiment] = Field(description="Experiments by name.")


@dataclass(frozen=True)
class Point:
    """One combination of a sweep's values, or a whole experiment that has no sweep."""

    labels: dict[str, Any]
    settings: Experiment


def read_config(paths: Iterable[str | Path], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Later files, and then `overrides`, update earlier ones key by key."""
    return reduce(_merged, [*map(_read, paths), overrides], {})


def resolve(values: Mapping[str, Any]) -> dict[str, list[Point]]:
    """Validate a whole config."""
    experiments = values.get("experiments")
    seed = Config.parse({**values, "experiments": {}}).seed
    if not experiments or not isinstance(experiments, dict):
        raise InputError(
            "experiments: expected at least one experiment by name, such as `demo: {game: {players: 50}}`."
        )
    if len({str(name).lower() for name in experiments}) < len(experiments):
        raise InputError(
            "experiments: two names differ only in case, and would share a folder on some systems."
        )
    return {
        check_name(str(name), "experiment"): _points(
            _merged({"seed": seed}, settings or {}), f"experiments.{name}"
        )
        for name, settings in experiments.items()
    }


def resolved_settings(points: list[Point]) -> dict[str, Any]:
    """The experiment with every default filled in, as a config that gives the same result."""
    settings = points[-1].settings.model_dump(mode="json", exclude_none=True, exclude={"blocks", "sweep"})
    sweep = {
        key: _distinct(_get(p.settings.model_dump(mode="json", exclude_none=True), key) for p in points)
        for key in points[0].labels
    }
    for key in sweep:  # a swept section would otherwise be merged over the last point's
        section, _, name = key.rpartition(".")
        (_get(settings, section) if section else settings).pop(name, None)
    return (
        settings
        | ({} if points[-1].settings.equilibria else {"equilibria": False})
        | ({"sweep": sweep} if sweep else {})
    )


def _points(values: Any, where: str) -> list[Point]:
    sweep = values.get("sweep") if isinstance(values, dict) else None
    if not sweep or not isinstance(sweep, dict):
        return [Point({}, Experiment.parse(values, where))]
    for key, choices in sweep.items():
        if not isinstance(choices, list) or not choices:
            raise InputError(
                f"{where}.sweep.{key}: expected a list of values, as in `game.players: [25, 400]`."
            )
        if key in UNSWEEPABLE:
            raise InputError(
                f"{where}.sweep.{key}: this setting cannot be swept. Set it once, outside `sweep`."
            )
    if "equilibria" not in values and not any(str(key).startswith("equilibria") for key in sweep):
        few = str(values.get("replicates", 1)) in ("1", "2", "3")
        values = values | {"equilibria": few}  # or they would cost more than all of a sweep's small fits
    count, points = prod(map(len, sweep.values())), {}
    for choice in product(*sweep.values()):
        changes = (
            reduce(lambda inner, name: {name: inner}, reversed(str(key).split(".")), value)
            for key, value in zip(sweep, choice, strict=True)
        )
        try:
            settings = Experiment.parse(reduce(_merged, changes, values | {"sweep": {}}), where)
        except InputError as error:
            raise InputError(f"{error} (With the sweep over {', '.join(map(str, sweep))}.)") from None
        if count * settings.replicates > limits.FITS:
            raise InputError(
                f"{where}.sweep: {count:,} points times {settings.replicates} replicates are past the limit of "
                f"{limits.FITS:,} fits. Use fewer values, or several experiments."
            )
        plain = settings.model_dump(mode="json", exclude_none=True)
        labels = {key: _label(_get(plain, key), value) for key, value in zip(sweep, choice, strict=True)}
        points[json.dumps(labels)] = Point(labels, settings)  # a value that is listed twice runs once
    return list(points.values())


def _label(resolved: Any, given: Any) -> Any:
    if isinstance(resolved, dict) and isinstance(given, dict):
        return " ".join(f"{key}={resolved.get(key)}" for key in given) or "default"
    if isinstance(resolved, dict | list):
        return json.dumps(resolved)
    return "default" if resolved is None else resolved


def _get(values: Any, key: str) -> Any:
    return reduce(lambda inner, name: (inner or {}).get(name), key.split("."), values)


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({json.dumps(value): value for value in values}.values())


def _merged(base: Any, update: Any) -> Any:
    if isinstance(base, Mapping) and isinstance(update, Mapping):
        return {**base, **{key: _merged(base.get(key), value) for key, value in update.items()}}
    if isinstance(update, Mapping):
        return _merged({}, update)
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
