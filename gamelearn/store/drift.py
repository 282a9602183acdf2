"""How far a dataset that was computed again lies from the first one, and why.

The first one may be gone, so they are compared by *sketches*: for each variable, its norm and then its
products with a few fixed random vectors. The products of a difference are about as large as its norm.
"""

from collections.abc import Iterable, Mapping
from math import dist, hypot, sqrt

Sketch = Mapping[str, list[float]]
RESOLUTION = 1e-15  # of a sketch, whose sums are rounded


def combined(sketches: Iterable[Sketch]) -> dict[str, list[float]]:
    """The sketch of several datasets of one stage."""
    total: dict[str, list[float]] = {}
    for sketch in sketches:
        for name, (norm, *products) in sketch.items():
            before, *sums = total.get(name, [0.0] * (1 + len(products)))
            total[name] = [hypot(before, norm), *map(sum, zip(sums, products, strict=True))]
    return total


def distance(old: Sketch, new: Sketch) -> str:
    """The largest difference in any variable, as a share of that variable's norm."""
    shares = {"": 0.0}
    for name in old.keys() | new.keys():
        (a, *first), (b, *second) = (sketch.get(name) or [0.0] for sketch in (old, new))
        apart = dist(first, second) / sqrt(len(first)) if len(first) == len(second) else 0.0
        shares[name] = max(apart, abs(a - b)) / (max(a, b) or 1.0)
    name = max(shares, key=shares.__getitem__)
    if shares[name] < RESOLUTION:
        return f"a relative {RESOLUTION:.0e} or less"
    return f"a relative {shares[name]:.0e}, in `{name}`"


def cause(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    """From the versions of the libraries that made each."""
    changed = [f"{name} {old[name]} -> {new[name]}" for name in new if old.get(name, new[name]) != new[name]]
    if changed:
        return f"The libraries differ: {'; '.join(changed)}."
    return "The libraries are the same, so the processor differs, or a simulator answered differently."
