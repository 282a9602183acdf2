"""From a config to the validated points of each experiment."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import reduce
from itertools import product
from math import prod
from typing import Any

from pydantic import Field

from gamelearn.errors import InputError
from gamelearn.settings import limits
from gamelearn.settings.base import Settings, check_name
from gamelearn.settings.config_file import merged
from gamelearn.settings.experiment import SOURCES, Experiment

UNSWEEPABLE = ("replicates", "sweep", "blocks", "report", "positions")


class Config(Settings):
    seed: int = Field(0, ge=0, description="Every random stream derives from it.")
    experiments: dict[str, Experiment] = Field(description="Experiments by name.")


@dataclass(frozen=True)
class Point:
    """One combination of a sweep's values, or a whole experiment that has no sweep."""

    labels: dict[str, Any]
    settings: Experiment


def resolve(values: Mapping[str, Any]) -> dict[str, list[Point]]:
    """Validate a whole config."""
    experiments = values.get("experiments")
    for key in values.keys() - Config.model_fields.keys():
        _require_own(str(key), values[key])
    seed = Config.parse({"seed": values.get("seed", 0), "experiments": {}}).seed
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
            merged({"seed": seed}, settings or {}), f"experiments.{name}"
        )
        for name, settings in experiments.items()
    }


def resolved_settings(points: list[Point]) -> dict[str, Any]:
    """The experiment with every default filled in, as a config that gives the same result."""
    plain = [_plain(point.settings) for point in points]
    sweep = {key: _values(plain, key) for key in points[0].labels}
    for key in sweep:  # a swept section would otherwise be merged over the last point's
        section, _, name = key.rpartition(".")
        (_get(plain[-1], section) if section else plain[-1]).pop(name, None)
    return plain[-1] | ({"sweep": sweep} if sweep else {})


def _require_own(key: str, value: Any) -> None:
    """Other keys are for the user's own rules, unless they look like ours, misspelt or misplaced."""
    alike = [name for name in Config.model_fields if abs(len(name) - len(key)) <= 2]
    if near := get_close_matches(key.lower(), alike, n=1, cutoff=0.75):
        problem = f"there is no such setting. Did you mean '{near[0]}'?"
    elif get_close_matches(key.lower(), Experiment.model_fields, cutoff=0.85) or key.startswith(
        "experiments."
    ):
        problem = "this setting belongs inside an experiment."
    elif isinstance(value, Mapping) and value.keys() & SOURCES:
        problem = "an experiment belongs under `experiments`."
    else:
        return
    raise InputError(f'{key}: {problem} (If it is your own, read it in the Snakefile as `config["{key}"]`.)')


def _points(values: Any, where: str) -> list[Point]:
    sweep = values.get("sweep") if isinstance(values, dict) else None
    if not sweep or not isinstance(sweep, dict):
        return [Point({}, Experiment.parse(values, where))]
    for key, choices in sweep.items():
        if not isinstance(choices, list) or not choices:
            raise InputError(
                f"{where}.sweep.{key}: expected a list of values, as in `game.players: [25, 400]`."
            )
        if inner := [other for other in sweep if str(other).startswith(f"{key}.")]:
            raise InputError(
                f"{where}.sweep.{key}: it overlaps {inner[0]}. Sweep the section or its settings, not both."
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
            settings = Experiment.parse(reduce(merged, changes, values | {"sweep": {}}), where)
        except InputError as error:
            raise InputError(f"{error} (With the sweep over {', '.join(map(str, sweep))}.)") from None
        if count * settings.replicates > limits.FITS:
            raise InputError(
                f"{where}.sweep: {count:,} points times {settings.replicates} replicates are past the limit of "
                f"{limits.FITS:,} fits. Use fewer values, or several experiments."
            )
        points[json.dumps(_plain(settings))] = settings  # a value that is listed twice runs once
    plain = list(map(json.loads, points))
    values = {key: _values(plain, key) for key in sweep}
    return [
        Point({key: _label(_get(one, key), values[key]) for key in sweep}, settings)
        for one, settings in zip(plain, points.values(), strict=True)
    ]


def _plain(settings: Experiment) -> dict[str, Any]:
    plain = settings.model_dump(mode="json", exclude_none=True, exclude={"blocks", "sweep"})
    return plain if settings.equilibria else plain | {"equilibria": False}


def _values(plain: list[dict[str, Any]], key: str) -> list[Any]:
    """The different values that a setting takes."""
    return list({json.dumps(value): value for value in (_get(one, key) for one in plain)}.values())


def _label(value: Any, values: list[Any]) -> Any:
    """A value as a cell of `metrics.csv`. A whole section is named by what sets it apart."""
    if isinstance(value, dict):
        apart = [key for key in value if any(_get(other, key) != value[key] for other in values)]
        return " ".join(f"{key}={value[key]}" for key in apart) or "default"
    return json.dumps(value) if isinstance(value, list) else "default" if value is None else value


def _get(values: Any, key: str) -> Any:
    return reduce(lambda inner, name: (inner or {}).get(name), key.split("."), values)
