"""Settings of `read_table`."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from gamelearn.settings import limits
from gamelearn.settings.base import Invalid, Settings
from gamelearn.settings.fields import Bounds, Names, Text


class TableSettings(Settings):
    path: Text = Field(
        description="A CSV or TSV file (also compressed), Parquet, xlsx, Stata's dta, R's rds or rda, zarr or netCDF."
    )
    layout: Literal["long", "wide"] | None = Field(
        None,
        description="`long`: a row for each sample and player. `wide`: a row for each sample, with columns "
        "such as `action_NAME`. By default `long` if there is a player column.",
    )
    sample: Names = Field(["sample"], min_length=1, description="The column, or columns, that name a sample.")
    player: Names = Field(["player"], min_length=1, description="The column, or columns, that name a player.")
    action: Names = Field(
        ["action"],
        min_length=1,
        max_length=limits.DECISIONS,
        description="The column of actions, or one for each decision.",
    )
    payoff: Text = Field("payoff", description="The column of payoffs.")
    decision: Text = Field("decision", description="The column that names a row's decision, if there is one.")
    controls: Names = Field([], description="Columns that also move payoffs, of a sample or of a player.")
    categorical: Names = Field([], description="Controls whose numbers are labels, such as a store's.")
    cluster: Text | None = Field(None, description="The column that groups samples which share shocks.")
    time: Names | Literal[False] | None = Field(
        None,
        description="The column, or columns, of each sample's period; `false` if the samples are not a "
        "series. By default the order of the samples is tested.",
    )
    log: Names = Field([], description="Take the logarithm of `action`, `payoff`, or of these columns.")
    bounds: Bounds | None = Field(
        None, description="`[low, high]`, or `player: [low, high]` for each; by default the observed range."
    )
    sheet: Text | None = Field(
        None, description="The worksheet, or the object in an R file, if several hold such a table."
    )
    encoding: str | None = Field(
        None, description="Of a text or R file that is not Unicode, such as `cp1252`."
    )
    decimal: Literal["point", "comma"] | None = Field(
        None, description="The decimal mark, if the numbers leave it open."
    )
    date_format: str | None = Field(
        None, description="Of dates that name samples, such as `%d/%m/%Y`, if they leave it open."
    )
    truth: Text | None = Field(
        None, description="A known graph to score against: a table of `source, target`, and perhaps `share`."
    )

    @field_validator("time", mode="wrap")
    @classmethod
    def _column_or_false(cls, value: Any, validate: Any) -> Any:
        word = str(value).lower()  # a config file hands over text
        if word == "true":
            raise ValueError("expected the name of a column, or `false`.")
        return False if word == "false" else None if value is None else validate(value) or None

    @model_validator(mode="after")
    def _possible(self) -> Self:
        for name in self.categorical:
            if name not in self.controls:
                raise Invalid("categorical", f"{name!r} is not among the `controls`. List it there too.")
        if self.payoff in (*self.action, *self.controls) or {*self.action} & {*self.controls}:
            raise Invalid(
                "controls" if self.controls else "payoff",
                "a column can be only one of action, payoff, control.",
            )
        return self

    def labels(self) -> list[str]:
        """The columns that say which sample, cluster and period a row belongs to."""
        return [*self.sample, *([self.cluster] if self.cluster else []), *(self.time or [])]

    def paths(self) -> list[str]:
        """The files or folders whose bytes decide the samples."""
        return [self.path]
