"""Settings of a search whose batches are run by hand."""

from typing import Literal

from pydantic import Field

from gamelearn.settings.base import Settings

TOLERANCE = 1e-4
ABOUT_TOLERANCE = (
    "The worst regret at which the search ends, as a share of the range that the own action spans in the payoff; "
    "for the team optimum, the gain still expected as a share of the gain so far; for the graph, the share of players whose "
    "neighbours may be unsettled."
)


class NextSettings(Settings):
    seek: Literal["equilibrium", "team_optimum", "graph"] = Field(
        "equilibrium", description="What the trials should find."
    )
    batch: int | None = Field(
        None, ge=1, le=10_000, description="Joint actions to try next; by default one round of the search."
    )
    tolerance: float = Field(TOLERANCE, gt=0, lt=1, description=ABOUT_TOLERANCE)
