"""An experiment: one source of data, and what to do with it."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from gamelearn.settings import limits
from gamelearn.settings.base import Invalid
from gamelearn.settings.estimator import EstimatorSettings
from gamelearn.settings.game import GameSettings, OracleSettings
from gamelearn.settings.play import ObjectiveSettings, PlaySettings
from gamelearn.settings.seek import NextSettings
from gamelearn.settings.simulator import SimulatorSettings
from gamelearn.settings.table import TableSettings

SOURCES = ("game", "table", "simulator")
SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Experiment(ObjectiveSettings):
    game: GameSettings | None = Field(None, description="Source: a generated game.")
    oracle: OracleSettings | None = Field(None, description="How that game is sampled.")
    table: TableSettings | None = Field(None, description="Source: your own table.")
    simulator: SimulatorSettings | None = Field(None, description="Source: your own function or program.")
    estimator: EstimatorSettings = Field(default_factory=EstimatorSettings, description="How to learn.")
    equilibria: PlaySettings | None = Field(
        default_factory=PlaySettings,
        description="Equilibria, team optimum and what-if; `false` skips them, as does by default a sweep with more than 3 replicates.",
    )
    next: NextSettings | Literal[False] | None = Field(
        None,
        description="For a table, the joint actions worth trying next, in `next.csv`. By default for up to "
        f"{limits.UNASKED} players; `false` skips them.",
    )
    certificate: bool = Field(
        False, description="Check the paper's assumptions and bounds on a generated game."
    )
    learning_curve: bool | None = Field(
        None,
        description="Refit on subsets of the samples. By default, for tables and simulators of modest size.",
    )
    report: bool = Field(True, description="Write `report.html`.")
    positions: str | None = Field(None, description="A table `player, x, y`, for drawing the graph.")
    replicates: int = Field(
        1, ge=1, le=limits.REPLICATES, description="Independent games, or simulator designs."
    )
    seed: int = Field(0, ge=0, description="Replaces the top-level seed for this experiment.")
    sweep: dict[str, list[Any]] = Field(
        default_factory=dict, description="Lists of values by dotted key; every combination is run."
    )
    blocks: int | None = Field(
        None,
        ge=1,
        le=limits.BLOCKS,
        description="Estimation jobs for each fit; by default by size. Results never change.",
    )

    @model_validator(mode="before")
    @classmethod
    def _sections(cls, values: Any) -> Any:
        """A section may be left empty, for its defaults, and some may be switched off."""
        if not isinstance(values, dict):
            return values
        sections = (*SOURCES, "oracle", "estimator", "equilibria", "sweep")
        values = {key: {} if key in sections and value is None else value for key, value in values.items()}
        for key, off in (("equilibria", None), ("next", False)):
            if (word := str(values.get(key)).lower()) in SWITCH:
                values[key] = {} if SWITCH[word] else off
        return {"oracle": {}} | values if "game" in values else values

    @model_validator(mode="after")
    def _possible(self) -> Self:
        sources = [name for name in SOURCES if getattr(self, name)]
        if len(sources) != 1:
            found = " and ".join(f"`{name}`" for name in sources) or "none"
            raise ValueError(
                f"an experiment needs one source of data (`game`, `table` or `simulator`); it has {found}."
            )
        if self.table and self.replicates > 1:
            raise Invalid("replicates", "a table is one set of samples. Remove this setting.")
        for key, asked in [
            ("oracle", self.oracle),
            ("certificate", self.certificate),
            ("estimator.penalty", self.estimator.penalty == "theory"),
        ]:
            if asked and not self.game:
                raise Invalid(
                    key, f"this needs a generated `game`, and the source is a `{sources[0]}`. Remove it."
                )
        if self.next and not self.table:
            raise Invalid("next", "this is for a `table`. For a simulator, set `simulator.seek`.")
        if self.sought and self.equilibria and (self.equilibria.what_if or self.equilibria.starts):
            raise Invalid(
                "equilibria", "with `simulator.seek`, the search in the simulator replaces this. Remove it."
            )
        if self.game and self.oracle:
            self._within_limits(self.game, self.oracle)
        return self

    @property
    def sought(self) -> bool:
        """Whether the answer is a point that the simulator is searched for."""
        return bool(self.simulator and self.simulator.seek in ("equilibrium", "team_optimum"))

    def search_paths(self) -> list[str]:
        """The user's files that steer a search, beside the simulator's."""
        conditions = self.simulator and self.simulator.conditions
        return [*self.objective_paths(), *([conditions] if isinstance(conditions, str) else [])]

    def paths(self) -> list[str]:
        """The user's files that decide the source of data."""
        source = self.game or self.table or self.simulator
        return source.paths() if source else []

    def _within_limits(self, game: GameSettings, oracle: OracleSettings) -> None:
        for key, order in (("game.order", game.order), ("estimator.order", self.estimator.order)):
            if problem := limits.too_many_terms(order or 1, game.decisions):
                raise Invalid(key, problem)
        if game.players * game.decisions * oracle.samples > limits.VALUES:
            raise Invalid(
                "oracle.samples", f"a replicate is limited to {limits.VALUES:,} actions. Use fewer."
            )
