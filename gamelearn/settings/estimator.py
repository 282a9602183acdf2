"""Settings of `learn`."""

from os import PathLike
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from gamelearn.settings import limits
from gamelearn.settings.base import Invalid, Settings
from gamelearn.settings.game import Family

Edges = str | tuple[tuple[str, str], ...]  # a table with the columns `source, target`, or such pairs
_ONLY = {
    "lasso": ("penalty", "basis", "order"),
    "auto": ("pairwise", "min_share", "allowed", "forbidden", "known"),
}


class EstimatorSettings(Settings):
    method: Literal["auto", "lasso"] = Field(
        "auto", description="The estimator: `auto` needs no tuning, and `lasso` is the paper's."
    )
    pairwise: bool | None = Field(
        None, description="If true, leave out aggregates and the terms in which two neighbours act together."
    )
    min_share: float | None = Field(
        None,
        ge=0,
        lt=1,
        description="The least share of a payoff's variance that counts as an edge: by default 0.0003. "
        "Without noise, fainter influence than that can be seen, and seldom matters.",
    )
    allowed: Edges | None = Field(
        None,
        description="The only edges that may be found, beside the known ones: a table with the columns "
        "`source, target`, or a list of such pairs.",
    )
    forbidden: Edges | None = Field(None, description="Edges that may not be found, in the same form.")
    known: Edges | None = Field(None, description="Edges that are always fitted, in the same form.")
    penalty: Annotated[float, Field(gt=0)] | Literal["theory"] | None = Field(
        None,
        description="The lasso's λ: a number, `theory` (equation 26), or by default a rule from the data.",
    )
    basis: Family | None = Field(None, description="The lasso's basis: by default `cosine`.")
    order: int | None = Field(
        None,
        ge=1,
        le=limits.ORDER,
        description="The lasso's highest degree: 4, 3, 2, 2 for 1 to 4 decisions.",
    )

    def paths(self) -> list[str]:
        return [edges for edges in (self.allowed, self.forbidden, self.known) if isinstance(edges, str)]

    @field_validator("allowed", "forbidden", "known", mode="before")
    @classmethod
    def _as_edges(cls, value: Any) -> Any:
        if value is None or isinstance(value, str | PathLike):
            return value if value is None else str(value)
        try:
            pairs = list(
                zip(value["source"], value["target"], strict=True) if hasattr(value, "keys") else value
            )
            if not any(isinstance(pair, str) for pair in pairs):
                return tuple(sorted({(str(source), str(target)) for source, target in pairs}))
        except (KeyError, TypeError, ValueError):
            pass
        raise ValueError("expected a table with the columns `source, target`, or a list of [source, target].")

    @model_validator(mode="after")
    def _possible(self) -> Self:
        for method, keys in _ONLY.items():
            for key in keys:
                if method != self.method and getattr(self, key) is not None:
                    raise Invalid(
                        key, f"only `{method}` has this setting. Use `method: {method}`, or remove it."
                    )
        return self
