"""The terms that a payoff is a sum of. A term is a block of columns, each a product of two players' functions."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gamelearn.estimate.auto.slab import Slab, broad_slab
from gamelearn.model.basis import DEFAULT_ORDER

# The own action alone; two neighbours together; an edge's low orders; and from there on, its higher orders.
OWN, JOINT, EDGE, DETAIL = range(4)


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

    @cached_property
    def functions(self) -> np.ndarray:
        return np.stack([self.left, self.right], axis=1)


def make_kinds(degrees: np.ndarray, decisions: int) -> list[Kind]:
    """The kinds of term, in the order of their numbers above, for functions of these degrees."""
    left, right = np.nonzero(np.ones((len(degrees), 1)) * (degrees > 0))
    higher, lower = np.maximum(degrees[left], degrees[right]), np.minimum(degrees[left], degrees[right])
    order = DEFAULT_ORDER[decisions]

    def kind(columns: np.ndarray, cost: float) -> Kind:
        slab = broad_slab(degrees[left[columns]], degrees[right[columns]])
        return Kind(left[columns], right[columns], slab, cost)

    # With several decisions the columns are many, so the roughest products are left out.
    details = [(higher > order) & (lower <= 1)]
    if decisions == 1:
        details = [(higher > order) & (higher <= order + 2), higher > order + 2]
    return [
        kind(left == 0, 0.0),
        kind((lower > 0) & (higher <= {1: 4, 2: 2}.get(decisions, 1)), 5.0),
        kind(higher <= order, 0.0),
        *(kind(columns, 3.0) for columns in details),
    ]
