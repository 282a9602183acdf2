"""What is reported of a fitted player: its functions and effects, how well it is fitted, and its status."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gamelearn.estimate.auto import diagnostics
from gamelearn.estimate.auto.effects import Part, effects
from gamelearn.estimate.auto.functions import functions
from gamelearn.estimate.auto.regression import Regression
from gamelearn.estimate.auto.search import MOST_COLUMNS
from gamelearn.estimate.constants import BLIND, THIN, WORST_R2
from gamelearn.model.status import CANNOT_TELL, FAILED, FITTED, NO_NEIGHBORS, WORSE_THAN_CONSTANT


@dataclass
class Target:
    """A player whose payoff is `centre` + `scale` × what its regression fits."""

    regression: Regression
    centre: float
    scale: float
    unseen: list[int]  # players that may be sources, but whose action is constant or the same as its own
    confidence: dict[int, float] = field(default_factory=dict)
    ambiguous: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def names(self, positions: list[int]) -> str:
        names = sorted(self.regression.features.design.players[positions])
        return " and ".join(map(repr, names[:3])) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def findings(target: Target, parts: list[Part], searched_noise: float) -> dict[str, Any]:
    """The player's values of an estimate's variables. `searched_noise` is that before its terms were confirmed."""
    main, scale, sources = target.regression, target.scale, sorted(target.confidence)
    fitted, features = [part.regression for part in parts], main.features
    errors = np.sum([diagnostics.held_out(each) for each in fitted], axis=0)
    variance = np.var(np.sum([each.response[main.known] for each in fitted], axis=0)) + 1e-300
    r2 = 1 - np.mean(errors[main.known] ** 2) / variance
    result = {"r2": r2, "samples_used": main.count}
    # Shocks that wander may cancel the edges by chance, so that a right fit loses to a constant.
    if not r2 >= WORST_R2 and not main.errors.persistence:
        nothing = np.full(features.basis.size, np.nan)
        return result | {"status": FAILED, "reason": WORSE_THAN_CONSTANT, "own": nothing}

    found = effects(parts, sources)
    thin, steps = (
        min(found.pop("thin") / variance, 1),
        np.ptp(features.knots[[*sources, main.position]], axis=2),
    )
    for name in ("slope", "slope_low", "slope_high"):
        slopes = found.pop(name) * scale / np.where(steps > 0, steps, np.nan)
        result |= {name: slopes[:-1], f"own_{name}": slopes[-1]}
    aggregates = {each: part.regression.fit.factors[each] for part in parts for each in part.tangents}
    vouched = all(each.is_vouched(factor) for each, factor in aggregates.items())
    alone = not sources and (thin < main.rules.min_share or vouched)
    unused = main.allowed.copy()
    unused[sources + [member for each in aggregates for member in each.members if member < len(unused)]] = (
        False
    )
    others = np.flatnonzero(unused)
    thorough = alone and (
        len(main.flat) > 1 or len(main.errors.codes) > 0 or len(others) <= diagnostics.SURVEYED
    )
    weakest = np.sqrt(sum(diagnostics.detectable(each, others, thorough) ** 2 for each in fitted))

    objections: list[str] = []
    if alone:
        objections += _blind_spots(target, others, weakest / np.sqrt(sum(each.variance for each in fitted)))
        objections += _signs_of_others(main, errors, thin, searched_noise)
    if same := [other for other in target.unseen if features.design.varies[other]]:
        objections.append(f"the action of {target.names(same)} cannot be told from its own")
    return result | {
        "source": sources,
        **functions(parts, sources, target.centre, scale),
        **{name: scale * value for name, value in found.items()},
        "share": np.minimum(found["strength"] ** 2 / variance, 1),
        "thin_share": thin,
        "confidence": [target.confidence[source] for source in sources],
        "ambiguous": [int(source in target.ambiguous) for source in sources],
        "detectable": scale * (weakest.max() if thorough else np.median(weakest)),
        "status": FITTED if not alone else CANNOT_TELL if objections else NO_NEIGHBORS,
        "reason": "; ".join([*objections, *target.notes, *_notes(target, 0.0 if alone else thin)]),
    }


def _blind_spots(target: Target, others: np.ndarray, weakest: np.ndarray) -> Iterator[str]:
    """Why a neighbour could not have been seen. `weakest` is in units of the payoff's sd."""
    main = target.regression
    if constant := [other for other in target.unseen if not main.features.design.varies[other]]:
        yield f"the action of {target.names(constant)} never varies, so its effect cannot be seen"
    if not main.searchable:
        return
    if np.quantile(weakest, 0.5, method="lower") > BLIND:
        few = (
            "the others' actions change on too few separate occasions"
            if main.errors.period is not None
            else "the samples are too few"
        )
        yield f"{few}: even an edge with half of the payoff's variance could hide"
    elif len(weakest) == len(others) and weakest.max() > BLIND:
        hidden = target.names(others[weakest > BLIND].tolist())
        yield f"the action of {hidden} varies too little beside the controls and its own to show an effect"


def _signs_of_others(
    main: Regression, errors: np.ndarray, thin: float, searched_noise: float
) -> Iterator[str]:
    """What suggests neighbours, though none was found."""
    noisy = main.searchable and np.mean(errors**2) > main.rules.min_share * main.variance
    if noisy and (sign := diagnostics.structure(main, main.noise + main.raw - main.response)):
        yield f"{sign}, so others may move it in a way that the model lacks"
    if thin >= main.rules.min_share:
        yield "in this game everyone moves most payoffs a little, but its samples do not show it"
    if main.fit.noise > 2 * searched_noise:
        yield "others' actions seem to explain most of its errors, but no edge could be confirmed"


def _notes(target: Target, thin: float) -> Iterator[str]:
    main = target.regression
    if len(main.fit.sources) >= main.rules.most_sources or len(main.fit.mean) >= MOST_COLUMNS:
        yield "it may have more neighbours than can be fitted"
    if thin > (THIN if target.confidence else 0):
        yield f"{100 * thin:.3g}% of its variance is due to players that each move it too little to be named"
    if not main.features.design.varies[main.position]:
        yield "its action never varies, so nothing is known of its best response"
