"""The terms that a payoff is a sum of. A term is a block of columns, each a product of two players' functions."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gamelearn.estimate.auto.slab import Slab, broad_slab

# The own action alone; two neighbours together; an edge's low orders; and from there on, its higher orders.
OWN, JOINT, EDGE, DETAIL = range(4)
ORDERS = {1: (4, 6, 8), 2: (2, 3), 3: (1, 2), 4: (1, 2)}  # by decisions: where the kinds of edge term end


class Term(NamedTuple):
    kind: int
    anchor: int  # the player itself, but in a joint term the first of two neighbours
    source: int

    @property
    def sources(self) -> tuple[int, ...]:
        return (
            () if self.kind == OWN else (self.anchor, self.source) if self.kind == JOINT else (self.source,)
        )

    def moved(self, old: int, new: int) -> "Term":
        """The same term of another source."""
        if self.kind == JOINT:
            return joint(*(new if source == old else source for source in self.sources))
        return self._replace(source=new) if old in self.sources else self


def joint(first: int, second: int) -> Term:
    return Term(JOINT, min(first, second), max(first, second))


def sources_of(terms: Iterable[Term]) -> list[int]:
    return list(dict.fromkeys(source for term in terms for source in term.sources))


@dataclass(frozen=True, eq=False)
class Kind:
    left: np.ndarray  # for each column, the function of the anchor
    right: np.ndarray  # and that of the source
    slab: Slab
    cost: float  # log prior odds against such a term, once its sources are neighbours
    scanned: bool  # whether every player is tried as its source, and not only the neighbours

    @cached_property
    def functions(self) -> np.ndarray:
        return np.stack([self.left, self.right], axis=1)


def make_kinds(degrees: np.ndarray, decisions: int, rough: bool, wide: bool) -> list[Kind]:
    """The kinds of term, in the order of their numbers above, for functions of these degrees.

    An edge's own term reaches a higher order if edges are often `rough`. A `wide` scan covers the next orders.
    """
    left, right = np.nonzero(np.ones((len(degrees), 1)) * (degrees > 0))
    higher, lower = np.maximum(degrees[left], degrees[right]), np.minimum(degrees[left], degrees[right])

    def kind(columns: np.ndarray, cost: float, scanned: bool = False) -> Kind:
        slab = broad_slab(degrees[left[columns]], degrees[right[columns]])
        return Kind(left[columns], right[columns], slab, cost, scanned)

    orders = ORDERS[decisions][rough:]
    kinds = [
        kind(left == 0, 0.0),
        kind((lower > 0) & (higher <= {1: 4, 2: 2}.get(decisions, 1)), 5.0),
        kind(higher <= orders[0], 0.0, scanned=True),
        *(kind((low < higher) & (higher <= high), 3.0, wide) for low, high in pairwise(orders)),
    ]
    # With several decisions the columns are many, so the last order only meets the lowest.
    return kinds if decisions == 1 else [*kinds, kind((higher > orders[-1]) & (lower <= 1), 3.0)]
