"""What the players of one game have in common. It is learned first, and every player's fit takes it as given."""

from dataclasses import dataclass
from math import log
from typing import Self

import numpy as np
import xarray as xr

from gamelearn.estimate.auto.slab import Slab
from gamelearn.estimate.constants import AGGREGATE_COST, CAUTION, EDGE_COST, GROWTH
from gamelearn.model.schema import Variable, build

VARIABLES = {
    "family": Variable((), "family of functions in which the edges are simplest"),
    "in_degree": Variable((), "expected number of neighbours"),
    "caution": Variable((), "from 0 if weak edges are common to 1 if none was seen"),
    "rough": Variable((), "whether edges often lie mostly in higher orders"),
    "wide": Variable((), "whether edges are also sought among the high orders"),
    "smooth": Variable((), "whether nearly all edges show in the lowest orders"),
    "aggregative": Variable((), "share of the players whose payoff has an aggregate"),
    "diffuse": Variable((), "whether everyone moves each payoff a little"),
    "attenuated": Variable((), "whether slopes within periods differ from those between them"),
    "event_size": Variable((), "size of rare events, in a payoff's median deviations; 0 if there are none"),
    "shared": Variable(("sum", "member"), "weight of each player's standardised action in a shared sum"),
    "shape": Variable(("component", "row", "column"), "covariance of an edge's coefficients"),
    "weight": Variable(
        ("choice",), "share of the edges with each shape and then with 1, 2, ... single columns"
    ),
}
_SCALARS = [name for name, variable in VARIABLES.items() if not variable.dims]


@dataclass(frozen=True, eq=False)
class Hyperparameters:
    family: str
    in_degree: float = 5.0
    caution: float = 0.0
    rough: bool = False
    wide: bool = True
    smooth: bool = False
    aggregative: float = 0.5
    diffuse: bool = False
    attenuated: bool = False
    event_size: float = 0.0
    shared: np.ndarray | None = None  # (sum, player)
    slab: Slab | None = None  # of an edge; by default the broad one

    def edge_cost(self, candidates: int, samples: int) -> float:
        """The log Bayes factor that an edge needs. It grows with the samples, so false edges vanish in the limit."""
        growth = log(max(samples / 100, 1))
        return (
            log(max(candidates, 10))
            + EDGE_COST
            + GROWTH * growth
            + self.caution * (CAUTION[0] + CAUTION[1] * growth)
        )

    @property
    def aggregate_cost(self) -> float:
        """Minus the log odds of an aggregate: those of an edge where no player has one, and even where half do."""
        return max(AGGREGATE_COST * (1 - 2 * self.aggregative), -EDGE_COST)

    def log_odds(self, candidates: int) -> float:
        """Of an edge beforehand. The Bayes factors tried only the likeliest scales, which costs about 1 more."""
        return log(min(self.in_degree / max(candidates, 1), 1)) - 1 - CAUTION[0] * self.caution

    def to_dataset(self, replicate: int) -> xr.Dataset:
        values = {name: getattr(self, name) for name in _SCALARS}
        if self.shared is not None:
            values["shared"] = self.shared
        if self.slab is not None:
            values |= {"shape": self.slab.shapes, "weight": self.slab.weights}
        return build(VARIABLES, values, replicate=replicate)

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        one = dataset.squeeze("replicate")
        slab = Slab(one["shape"].values, one["weight"].values) if "shape" in one else None
        shared = one["shared"].values if "shared" in one else None
        return cls(**{name: one[name].values.item() for name in _SCALARS}, shared=shared, slab=slab)
