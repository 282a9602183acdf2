"""Is there enough data? Refits on nested subsets of the samples, with no need for the truth."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from gamelearn.analysis.detectable import detectable, told
from gamelearn.errors import InputError
from gamelearn.estimate.learn import learn
from gamelearn.estimate.variables import VARIABLES as ESTIMATE_VARIABLES
from gamelearn.model.arguments import Edges, expect_datasets, known_keywords
from gamelearn.model.schema import Variable, build, join, names, replicate_of, replicates, same_replicate
from gamelearn.model.streams import stream
from gamelearn.settings.estimator import EstimatorSettings
from gamelearn.settings.game import Family
from gamelearn.settings.limits import FRACTIONS

AGREEMENT = 0.95  # of the edges of the two largest fits, in a graph that has settled

SETTLED, CHANGING, CANNOT_TELL = "settled", "still changing", "cannot tell"

VARIABLES = {
    "samples": Variable(("fraction",), "samples in the subset"),
    "edges": Variable(("fraction",), "edges found in the subset"),
    "agreement": Variable(
        ("fraction",), "edges found in both the subset and all samples, over those in either"
    ),
    "influence_found": Variable(
        ("fraction",), "share of the full fit's squared strengths on edges of the subset, for a mean player"
    ),
    "same_neighbors": Variable(
        ("fraction", "player"), "the subset gives the neighbours that all samples give"
    ),
    "detectable": Variable(
        ("fraction", "player"), "strength of an edge that is found about 80% of the time, or more"
    ),
    "verdict": Variable((), "settled, still changing, or cannot tell"),
    "explanation": Variable((), "the verdict in a sentence"),
}


@known_keywords
def learning_curve(
    samples: xr.Dataset,
    estimate: xr.Dataset | None = None,
    *,
    method: Literal["auto", "lasso"] | None = None,
    pairwise: bool | None = None,
    min_share: float | None = None,
    allowed: Edges | None = None,
    forbidden: Edges | None = None,
    known: Edges | None = None,
    penalty: ArrayLike | None = None,
    basis: Family | None = None,
    order: int | None = None,
) -> xr.Dataset:
    """Tell whether there are enough samples, by learning the graph again from subsets of them.

    Parameters
    ----------
    samples
        As for `learn`.
    estimate
        The fit to all of `samples`. If you leave it out, it is learned first.
    method, pairwise, min_share, allowed, forbidden, known, penalty, basis, order
        As for `learn`. Give those that `estimate` was learned with; its `method`, `basis` and `order` are
        known.

    Returns
    -------
    Dataset
        A `verdict` on whether the graph has settled, its `explanation`, and for each player the strength of
        the weakest edge that is `detectable`.

    Examples
    --------
    >>> import gamelearn
    >>> game = gamelearn.generate_game(players=4, in_degree=1, utility="linear_quadratic")
    >>> samples = gamelearn.query_oracle(game, samples=100, sigma=0.1)
    >>> print(gamelearn.learning_curve(samples)["verdict"].item())
    settled
    """
    expect_datasets(samples=samples)
    settings = {name: value for name, value in EstimatorSettings.among(locals()).items() if value is not None}
    estimate = learn(samples, **settings) if estimate is None else estimate
    parts = [_curve(one, same_replicate(estimate, one), settings) for one in replicates(samples)]
    return join(parts, "replicate")


def _curve(samples: xr.Dataset, estimate: xr.Dataset, settings: dict[str, Any]) -> xr.Dataset:
    if "status" not in estimate or not np.array_equal(names(estimate), names(samples)):
        raise InputError("Expected the estimate that `learn` returned for these samples.")
    sizes = [len(rows) for rows in _subsets(samples)]
    refits = [
        refit(samples, fraction, _settings(estimate, settings, size / sizes[-1]))
        for fraction, size in zip(FRACTIONS[:-1], sizes, strict=False)
    ]
    return compare(samples, estimate, refits)


def refit(samples: xr.Dataset, fraction: float, settings: dict[str, Any]) -> xr.Dataset:
    """What the curve needs of the estimate from one of the `FRACTIONS` of a replicate's samples."""
    part = samples.isel(sample=_subsets(samples)[FRACTIONS.index(fraction)])
    fit = learn(part, **settings)
    weakest = build(ESTIMATE_VARIABLES, {"detectable": detectable(part, fit)})["detectable"]
    return fit[["source", "status"]].assign(detectable=weakest.variable)


def compare(samples: xr.Dataset, estimate: xr.Dataset, refits: list[xr.Dataset]) -> xr.Dataset:
    """The curve of one replicate, from the `refit` of each fraction but the last."""
    graphs, answered = ([each(fit) for fit in [*refits, estimate]] for each in (_pairs, told))
    weakest = [*(fit["detectable"].values[0] for fit in refits), detectable(samples, estimate)]
    same, agreement = np.array(answered) & answered[-1], []
    for row, graph in zip(same, graphs, strict=True):
        differing, either = np.setxor1d(graph, graphs[-1]), len(np.union1d(graph, graphs[-1]))
        row[differing // len(row)] = False
        agreement.append(1 - len(differing) / either if either else np.nan)
    influence = [_influence_found(estimate, np.isin(graphs[-1], graph)) for graph in graphs]
    verdict, explanation = _verdict(agreement[-2], influence[-2], len(graphs[-1]), answered[-1])
    values = {
        "samples": [len(rows) for rows in _subsets(samples)],
        "edges": [len(graph) for graph in graphs],
        "agreement": agreement,
        "influence_found": influence,
        "same_neighbors": same,
        "detectable": weakest,
        "verdict": verdict,
        "explanation": explanation,
    }
    coords = {"fraction": list(FRACTIONS), "player": names(samples)}
    return build(VARIABLES, values, coords, replicate=replicate_of(samples))


def _subsets(samples: xr.Dataset) -> list[np.ndarray]:
    """Nested rows, in their own order. They are drawn at random, since tables are often sorted."""
    count = samples.sizes["sample"]
    clustered = "cluster" in samples and len(np.unique(samples["cluster"])) * FRACTIONS[0] >= 1
    labels = samples["cluster"].values[0] if clustered else np.arange(count)
    clusters, member = np.unique(labels, return_inverse=True)  # a cluster is kept or left out whole
    rank = stream(0, "learning curve").permutation(len(clusters))[member]
    return [np.flatnonzero(rank < max(1, int(share * len(clusters)))) for share in FRACTIONS]


def _settings(estimate: xr.Dataset, given: dict[str, Any], share: float) -> dict[str, Any]:
    known = ("method", "basis", "order") if estimate.attrs["method"] == "lasso" else ("method",)
    settings = {key: estimate.attrs[key] for key in known} | given
    if isinstance(settings.get("penalty"), str):  # equation 26 falls about as 1/√N
        settings["penalty"] = estimate["penalty"].values[0] / np.sqrt(share)
    return settings


def _pairs(estimate: xr.Dataset) -> np.ndarray:
    source = estimate["source"].values[0]
    target, slot = np.nonzero(source >= 0)
    return target * len(source) + source[target, slot]


def _influence_found(estimate: xr.Dataset, found: np.ndarray) -> float:
    """Where influence fades with distance, ever weaker edges keep appearing, while this settles."""
    target, slot = np.nonzero(estimate["source"].values[0] >= 0)
    strength = estimate["strength"].values[0]
    weight = (strength / (np.fmax.reduce(strength, axis=1, keepdims=True) + 1e-300))[target, slot] ** 2
    part, whole = np.bincount(target, weight * found), np.bincount(target, weight)
    return float(np.mean(part[whole > 0] / whole[whole > 0])) if whole.any() else np.nan


def _verdict(agreement: float, influence: float, edges: int, answered: np.ndarray) -> tuple[str, str]:
    untold = (
        f" {np.sum(~answered):,} of {len(answered):,} players could not be fitted."
        if not answered.all()
        else ""
    )
    if not edges:
        return CANNOT_TELL, f"No edge was found: there is none, or there are too few samples.{untold}"
    shared = f"fits to 75% and to all of the samples share {np.floor(100 * agreement):.0f}% of their edges"
    if agreement >= AGREEMENT:
        return SETTLED, f"The graph has settled: {shared}.{untold}"
    rest = f"Those edges carry {np.floor(100 * influence):.0f}% of the influence found so far."
    return CHANGING, f"The graph is still changing: {shared}. {rest}{untold}"
