"""Settings of the search for equilibria and of the decisions drawn from them."""

from typing import Annotated, Any

from pydantic import Field, ValidationError, WrapValidator, field_validator

from gamelearn.settings.base import Settings
from gamelearn.settings.fields import Names, Text, plain


def _expecting(forms: str) -> WrapValidator:
    def check(value: Any, validate: Any) -> Any:
        try:
            return validate(plain(value))
        except ValidationError:
            raise ValueError(f"expected {forms}, not {value!r:.80}.") from None

    return WrapValidator(check)


Action = float | list[float]
Owners = Annotated[
    dict[Text, Names] | Text, _expecting("`owner: [player, ...]`, each once, or a table's path")
]
Baseline = Annotated[
    float | list[Action] | dict[Text, Action] | Text,
    Field(union_mode="left_to_right"),  # a config file hands over numbers as text
    _expecting("a number, `player: action`, or a table's path"),
]


class StakeSettings(Settings):
    """Whose payoffs count together, and what gains are measured from."""

    owners: Owners | None = Field(
        None,
        description="`owner: [player, ...]`, or a table of `player, owner`. An owner sets its players' actions "
        "for their summed payoff. A player that is not listed owns itself.",
    )
    baseline: Baseline | None = Field(
        None,
        description="What is played today: a number, `player: action`, or a table of `player, action`. "
        "For a table of samples, by default its typical action.",
    )

    def stake_paths(self) -> list[str]:
        """The files that these settings name."""
        return [value for value in (self.owners, self.baseline) if isinstance(value, str)]


class SearchSettings(Settings):
    starts: int | None = Field(
        None,
        ge=1,
        le=10_000,
        description="Starting points of each search: by default 2 to 48, by the size of the game.",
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
        description="Has no effect: intervals come from the estimate alone.",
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
