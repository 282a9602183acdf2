"""Settings of `learn`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gamelearn.settings import limits
from gamelearn.settings.base import Invalid, Settings
from gamelearn.settings.game import Family


class EstimatorSettings(Settings):
    method: Literal["lasso"] = Field("lasso", description="The estimator.")
    penalty: Annotated[float, Field(gt=0)] | Literal["theory"] | None = Field(
        None,
        description="The lasso's λ: a number, `theory` (equation 26), or by default a rule from the data.",
    )
    basis: Family = Field("cosine", description="The lasso's basis.")
    order: int | None = Field(
        None,
        ge=1,
        le=limits.ORDER,
        description="The lasso's highest degree: 4, 3, 2, 2 for 1 to 4 decisions.",
    )

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.penalty is not None and self.method != "lasso":
            raise Invalid("penalty", "only the lasso has a penalty. Add `method: lasso`, or remove it.")
        return self
