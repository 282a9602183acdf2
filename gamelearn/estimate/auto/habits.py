"""What the players of one game have in common. It is learned first, and every player's fit takes it as given."""

from dataclasses import dataclass
from typing import Self

import xarray as xr

from gamelearn.estimate.auto.slab import Slab
from gamelearn.model.schema import Variable, build

VARIABLES = {
    "family": Variable((), "family of functions in which the edges are simplest"),
    "in_degree": Variable((), "expected number of neighbours"),
    "rough": Variable((), "1 if edges often lie mostly in higher orders"),
    "wide": Variable((), "1 if edges are also sought among the high orders"),
    "shape": Variable(("component", "row", "column"), "covariance of an edge's coefficients"),
    "weight": Variable(
        ("choice",), "share of the edges with each shape and then with 1, 2, ... single columns"
    ),
}


@dataclass(frozen=True)
class Habits:
    family: str
    in_degree: float = 5.0
    rough: bool = False
    wide: bool = True
    slab: Slab | None = None  # of an edge; by default the broad one

    def to_dataset(self, replicate: int) -> xr.Dataset:
        values = {
            "family": self.family,
            "in_degree": self.in_degree,
            "rough": int(self.rough),
            "wide": int(self.wide),
        }
        if self.slab is not None:
            values |= {"shape": self.slab.shapes, "weight": self.slab.weights}
        return build(VARIABLES, values, replicate=replicate)

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        one = dataset.squeeze("replicate")
        slab = Slab(one["shape"].values, one["weight"].values) if "shape" in one else None
        return cls(
            str(one["family"].values), float(one["in_degree"]), bool(one["rough"]), bool(one["wide"]), slab
        )
