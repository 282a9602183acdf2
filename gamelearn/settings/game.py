"""Settings of generated games and of the oracle that answers for them."""

from typing import Literal, Self

from pydantic import Field, model_validator

from gamelearn.settings import limits
from gamelearn.settings.base import Invalid, Settings

Family = Literal["cosine", "fourier", "legendre"]
Graph = Literal["random", "scale_free", "small_world", "lattice"]
Utility = Literal["smooth", "sparse", "classic", "linear_quadratic"]
Noise = Literal["gaussian", "uniform", "two_point", "multinomial", "log_concave", "mixture"]
Design = Literal["uniform", "space_filling", "correlated", "equilibrium"]


class GameSettings(Settings):
    players: int = Field(100, ge=2, le=limits.PLAYERS, description="Number of players.")
    in_degree: int = Field(5, ge=0, description="Neighbours of each player.")
    graph: Graph = Field("random", description="Family of the graph.")
    edges: str | None = Field(
        None,
        description="A table with the columns `source, target`. It replaces `graph`, `players` and `in_degree`.",
    )
    utility: Utility = Field("smooth", description="Family of the utilities.")
    decisions: int = Field(1, ge=1, le=limits.DECISIONS, description="Numbers in an action.")
    budget: float = Field(1.0, gt=0, description="Largest Euclidean norm of an action.")
    basis: Family | None = Field(
        None, description="Basis of the utilities: `cosine` for `smooth` and `sparse`, else `legendre`."
    )
    order: int | None = Field(
        None,
        ge=2,
        le=limits.ORDER,
        description="Highest degree in a utility; by default as the family needs.",
    )
    tail: float = Field(
        0.0,
        ge=0,
        description="Size of added terms beyond the lasso's default order, relative to the rest of an edge.",
    )

    def paths(self) -> list[str]:
        """The user's files that the game is read from."""
        return [self.edges] if self.edges else []

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.edges is None and self.in_degree >= self.players:
            raise Invalid(
                "in_degree",
                f"{self.in_degree} is not below the number of players ({self.players}). "
                f"Use at most {self.players - 1}, or more players.",
            )
        return self


class OracleSettings(Settings):
    samples: int = Field(400, ge=1, le=limits.SAMPLES, description="Joint actions to query.")
    noise: Noise = Field("gaussian", description="Family of the noise on each basis value.")
    sigma: float = Field(0.3, ge=0, description="Standard deviation, and variance proxy, of that noise.")
    design: Design = Field("uniform", description="How joint actions are chosen.")
    correlation: float = Field(0.7, ge=0, lt=1, description="Between any two players, under `correlated`.")
    perturbation: float = Field(
        0.5, ge=0, le=1, description="Under `equilibrium`: how far an action moves towards a random one."
    )
