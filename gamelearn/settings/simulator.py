"""Settings of a user's simulator."""

import json
import shlex
from math import prod
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_serializer, field_validator, model_validator

from gamelearn.settings import command_line, limits
from gamelearn.settings.base import Invalid, Settings
from gamelearn.settings.fields import Bounds, Names, Pair, Text, each_bound, plain
from gamelearn.settings.seek import ABOUT_TOLERANCE, TOLERANCE

Value = bool | int | float | str
BUDGET = 500  # calls of a search, which mostly ends well before
OBJECT = "<python>:function"  # stands for a function that is passed itself


class SimulatorSettings(Settings):
    function: str | None = Field(
        None,
        description="`file.py:name` of a function from actions (batch, player, decision) to (batch, player).",
    )
    command: str | None = Field(
        None,
        description="Or a program that reads one file and writes another: `./model {actions} {payoffs}`.",
    )
    parameters: dict[str, Any] = Field(
        default_factory=dict,
        description="Keyword arguments of the function, or values of `{name}` in the command.",
    )
    players: Names = Field(
        min_length=2,
        max_length=limits.PLAYERS,
        description="Their names in the function's order, or their number.",
    )
    decisions: int = Field(1, ge=1, le=limits.DECISIONS, description="Numbers in an action.")
    bounds: Bounds = Field(
        (-1.0, 1.0),
        description="`[low, high]`, a pair for each player or each decision, or `player: [low, high]`.",
    )
    seek: Literal["equilibrium", "team_optimum", "graph"] | None = Field(
        None, description="Ask in rounds until this is found and checked. Unset, one fixed design is asked."
    )
    samples: int = Field(
        200,
        ge=1,
        le=limits.SAMPLES,
        description=f"Joint actions to query. With `seek`, the most over all rounds, and by default {BUDGET}.",
    )
    tolerance: float | None = Field(
        None, gt=0, lt=1, description=f"{ABOUT_TOLERANCE} By default {TOLERANCE}."
    )
    conditions: dict[str, list[Value]] | list[dict[str, Value]] | Text | None = Field(
        None,
        description="Further keywords, under each set of which the answer is sought: `name: [values]` for every "
        "combination, or a table with a row for each and perhaps a `weight`.",
    )
    batch: int = Field(
        25, ge=1, description="Joint actions in one call of a function, and the fewest in a job."
    )
    timeout: float | None = Field(
        None,
        gt=0,
        le=1e9,
        description="Seconds for one joint action, after which its call is ended and has failed.",
    )
    retries: int | None = Field(
        None,
        ge=0,
        le=1000,
        description="How often a failed joint action is tried again before it counts as missing.",
    )
    design: Literal["space_filling", "uniform"] = Field(
        "space_filling", description="How joint actions are chosen."
    )
    files: Names = Field([], description="Other files or folders that the answers depend on.")
    truth: Text | None = Field(
        None, description="A known graph to score against: a table of `source, target`, and perhaps `share`."
    )

    @model_validator(mode="before")
    @classmethod
    def _budget(cls, values: Any) -> Any:
        return {"samples": BUDGET} | values if isinstance(values, dict) and values.get("seek") else values

    @field_validator("function")
    @classmethod
    def _file_and_name(cls, value: str | None) -> str | None:
        if value is None:
            return None
        file, _, name = (part.strip() for part in value.rpartition(":"))
        if not file or not name.isidentifier():
            raise ValueError(f"expected a file and a function in it, as in `sim.py:payoffs`, not {value!r}.")
        return f"{file}:{name}"

    @field_validator("function", "files")
    @classmethod
    def _paths(cls, value: Any) -> Any:
        if "\0" in "".join(value or ""):
            raise ValueError(f"{value!r:.80} holds a NUL, which no path or name can.")
        return value

    @field_validator("command", mode="before")
    @classmethod
    def _words(cls, value: Any) -> Any:
        value = shlex.join(map(str, value)) if isinstance(value, list | tuple) else value
        if isinstance(value, str):
            command_line.split(value)
        return value

    @field_validator("parameters", mode="before")
    @classmethod
    def _empty(cls, value: Any) -> Any:
        return {} if value is None else value

    @field_validator("conditions", mode="before")
    @classmethod
    def _lists(cls, value: Any) -> Any:
        value = plain(value.to_dict("records") if hasattr(value, "columns") else value)
        if not isinstance(value, dict):
            return value
        value = {name: values if isinstance(values, list) else [values] for name, values in value.items()}
        if not 0 < prod(map(len, value.values())) <= limits.CONDITIONS:
            raise ValueError(f"expected 1 to {limits.CONDITIONS:,} combinations.")
        return value or None

    @field_serializer("parameters")
    def _plain(self, value: dict[str, Any]) -> dict[str, Any]:
        return plain(value)

    @field_validator("players", mode="before")
    @classmethod
    def _numbered(cls, value: Any) -> Any:
        if not isinstance(value, int | str):
            return value
        if not str(value).isdecimal() or not 2 <= int(value) <= limits.PLAYERS:
            raise ValueError(
                f"expected names, as in [a, b], or a number from 2 to {limits.PLAYERS:,}, not {value!r:.80}."
            )
        return list(range(int(value)))

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if (self.function is None) == (self.command is None):
            raise Invalid("function", "give either a `function`, as in `sim.py:payoffs`, or a `command`.")
        if self.conditions and self.seek in (None, "graph"):
            raise Invalid(
                "conditions",
                "this needs `seek: equilibrium` or `team_optimum`. For a design under each, sweep `parameters`.",
            )
        if self.tolerance and not self.seek:
            raise Invalid("tolerance", "this ends a search, and there is none. Set `seek`, or remove it.")
        if self.seek and len(self.players) * self.decisions > limits.SOUGHT:
            raise Invalid(
                "seek", f"a search is limited to {limits.SOUGHT:,} decisions of all players together."
            )
        for name, value in self.parameters.items() if self.function != OBJECT else ():
            try:
                json.dumps(plain(value), allow_nan=False, sort_keys=True)
            except (TypeError, ValueError):
                raise Invalid(
                    f"parameters.{name}",
                    f"expected finite numbers, text, or lists or mappings of them, not {value!r:.80}.",
                ) from None
        if self.samples * len(self.players) * self.decisions > limits.VALUES:
            raise Invalid(
                "samples", f"{self.samples:,} are past the limit of {limits.VALUES:,} actions in all."
            )
        try:
            self.box()
        except ValueError as error:
            raise Invalid("bounds", str(error)) from None
        return self

    @property
    def precision(self) -> float:
        return self.tolerance or TOLERANCE

    @property
    def label(self) -> str:
        return self.function or self.command or ""

    @property
    def file(self) -> str:
        return self.label.rpartition(":")[0]

    @property
    def name(self) -> str:
        return self.label.rpartition(":")[2]

    @property
    def isolated(self) -> bool:
        """Whether each joint action is a call of its own, in another process, which may fail."""
        return bool(self.command or self.timeout or self.retries is not None)

    def box(self) -> list[list[Pair]]:
        """The bounds of each player and decision."""
        return each_bound(self.bounds, self.players, self.decisions)

    def programs(self) -> list[str]:
        """The function's file, or the files of a command: the program, its script, and those of the workspace."""
        if not self.command:
            return [self.file]
        words = [command_line.filled(word, self.parameters) for word in command_line.split(self.command)]
        paths = [words[0] if "/" in words[0] else command_line.named_path(words[0], Path())]
        paths += [command_line.named_path(word, Path()) for word in words[1:]]
        named = (path for place, path in enumerate(paths) if place < 2 or not Path(path).is_absolute())
        return [path for path in dict.fromkeys(named) if not Path(path).is_dir()]

    def paths(self) -> list[str]:
        """The files or folders whose bytes decide the samples."""
        return [*self.programs(), *self.files]
