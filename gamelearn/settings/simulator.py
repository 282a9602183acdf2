"""Settings of a user's simulator."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from gamelearn.settings import limits
from gamelearn.settings.base import Invalid, Settings
from gamelearn.settings.fields import Bounds, Names, Pair, Text, each_bound


class SimulatorSettings(Settings):
    function: str = Field(
        description="`file.py:name` of a function from actions (batch, player, decision) to (batch, player)."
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
    samples: int = Field(200, ge=1, le=limits.SAMPLES, description="Joint actions to query.")
    batch: int = Field(25, ge=1, description="Joint actions in one call. A failed call loses only its own.")
    design: Literal["space_filling", "uniform"] = Field(
        "space_filling", description="How joint actions are chosen."
    )
    files: Names = Field([], description="Other files or folders that the answers depend on.")
    truth: Text | None = Field(
        None, description="A known graph to score against: a table of `source, target`, and perhaps `share`."
    )

    @field_validator("function")
    @classmethod
    def _file_and_name(cls, value: str) -> str:
        file, _, name = (part.strip() for part in value.rpartition(":"))
        if not file or not name.isidentifier():
            raise ValueError(f"expected a file and a function in it, as in `sim.py:payoffs`, not {value!r}.")
        return f"{file}:{name}"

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
    def file(self) -> str:
        return self.function.rpartition(":")[0]

    @property
    def name(self) -> str:
        return self.function.rpartition(":")[2]

    def box(self) -> list[list[Pair]]:
        """The bounds of each player and decision."""
        return each_bound(self.bounds, self.players, self.decisions)

    def programs(self) -> list[str]:
        """The files that are run."""
        return [self.file]

    def paths(self) -> list[str]:
        """The files or folders whose bytes decide the samples."""
        return [*self.programs(), *self.files]
