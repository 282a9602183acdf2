"""Settings of the search for equilibria and of the decisions drawn from them."""

from typing import Any

from pydantic import Field, field_validator

from gamelearn.settings.base import Settings


class SearchSettings(Settings):
    starts: int | None = Field(
        None,
        ge=1,
        le=10_000,
        description="Starting points of each search: by default 48 for small games, down to 2.",
    )


class PlaySettings(SearchSettings):
    what_if: dict[str, dict[str, float | list[float]]] = Field(
        {},
        description="Named scenarios, each `{player: action}`. Those players are held, and the rest settle.",
    )
    refits: int | None = Field(
        None,
        ge=0,
        le=1_000,
        description="Refits behind the intervals: by default 12 for small games, down to 4, and none past about 2,500 players.",
    )
    check_in_simulator: bool = Field(
        False, description="Ask the simulator for the payoffs at the points found, one call for each."
    )

    @field_validator("what_if", mode="before")
    @classmethod
    def _names_as_text(cls, value: Any) -> Any:
        """YAML reads the player 7 as a number."""
        if not isinstance(value, dict):
            return value
        return {str(name): cls._names_as_text(inner) for name, inner in value.items()}
