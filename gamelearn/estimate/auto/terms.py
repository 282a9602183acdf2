"""The terms that a payoff is a sum of. A term is a block of columns, each a product of two functions."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gamelearn.estimate.auto.slab import Slab, aggregate_slab, broad_slab
from gamelearn.estimate.constants import DEGREE, JOINT_COST, ORDERS, TERM_COST

# The own action alone, times the controls, and with an aggregate; two neighbours together; an edge's low
# orders; and from there on, its higher orders.
OWN, MODERATED, AGGREGATE, JOINT, EDGE, DETAIL = range(6)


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


def sources_of(terms: Iterable) -> list[int]:
    return list({source: None for term in terms for source in term.sources})


@dataclass(frozen=True, eq=False)
class Kind:
    left: np.ndarray  # for each column, the function of the anchor
    right: np.ndarray  # and that of the source
    slab: Slab
    cost: float  # log prior odds against such a term, once its sources are neighbours
    scanned: bool  # whether every player is tried as its source, and not only the neighbours

    @cached_property
    def pairs(self) -> np.ndarray:
        return np.stack([self.left, self.right], axis=1)


def make_kinds(degrees: np.ndarray, decisions: int, rough: bool, wide: bool, moderators: int) -> list[Kind]:
    """The kinds of term, in the order of their numbers above, for functions of these degrees.

    An edge's own term reaches a higher order if edges are often `rough`. A `wide` scan covers the next orders.
    """
    left, right = np.nonzero(np.ones((len(degrees), 1)) * (degrees > 0))
    higher, lower = np.maximum(degrees[left], degrees[right]), np.minimum(degrees[left], degrees[right])

    def kind(columns: np.ndarray, cost: float, scanned: bool = False) -> Kind:
        slab = broad_slab(degrees[left[columns]], degrees[right[columns]])
        return Kind(left[columns], right[columns], slab, cost, scanned)

    lowest, orders = ORDERS[decisions][0], ORDERS[decisions][int(rough) :]
    own, level = np.nonzero(np.add.outer(degrees[degrees <= lowest], np.arange(DEGREE)) <= DEGREE)
    ones = np.ones(max(moderators, 1) * decisions, int)
    kinds = [
        kind(left == 0, 0.0),
        Kind(ones, ones, broad_slab(ones, ones), TERM_COST, False),
        Kind(own, level + 1, aggregate_slab(degrees[own], level + 1), 0.0, False),
        kind((lower > 0) & (higher <= lowest), JOINT_COST),
        kind(higher <= orders[0], 0.0, scanned=True),
        *(kind((low < higher) & (higher <= high), TERM_COST, wide) for low, high in pairwise(orders)),
    ]
    # With several decisions the columns are many, so the last order only meets the lowest.
    return kinds if decisions == 1 else [*kinds, kind((higher > orders[-1]) & (lower <= 1), TERM_COST)]
