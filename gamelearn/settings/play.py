"""Settings of the search for equilibria and of the decisions drawn from them."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from gamelearn.settings.base import Settings
from gamelearn.settings.fields import Names, Text, expecting

DRAWS, FEWEST_DRAWS = 20, 10  # the largest of fewer is no 90% bound

Label = Annotated[str, BeforeValidator(str)]  # YAML reads the player 7 as a number
Action = float | list[float]
Owners = Annotated[
    dict[Text, Names] | Text, expecting("`owner: [player, ...]`, each once, or a table's path")
]
Baseline = Annotated[
    float | list[Action] | dict[Text, Action] | Text,
    Field(union_mode="left_to_right"),  # a config file hands over numbers as text
    expecting("a number, `player: action`, or a table's path"),
]


class ObjectiveSettings(Settings):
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

    def objective_paths(self) -> list[str]:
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
    what_if: dict[Label, dict[Label, Action]] = Field(
        {},
        description="Named scenarios, each `{player: action}`. Those players are held, and the rest settle.",
    )
    refits: int | None = Field(
        None,
        ge=0,
        le=1_000,
        description="How often the game is solved again, under draws of the fit's errors, for `regret_high` and the "
        f"intervals of actions: by default {DRAWS}, and never fewer than {FEWEST_DRAWS}.",
    )
    check_in_simulator: bool = Field(
        False, description="Ask the simulator for the payoffs at the points found, one call for each."
    )
