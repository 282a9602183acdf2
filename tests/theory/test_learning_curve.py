from itertools import pairwise

import numpy as np
import pytest
import xarray as xr

from gamelearn import (
    InputError,
    edges,
    from_arrays,
    generate_game,
    learn,
    learning_curve,
    query_oracle,
    score,
    theory_penalty,
)
from gamelearn.analysis.detectable import detectable
from gamelearn.analysis.learning_curve import _subsets
from gamelearn.pipeline import plan
from gamelearn.pipeline.maker import Maker
from gamelearn.settings.config import resolve
from gamelearn.store.workspace import Workspace

METHODS = ["lasso", "auto"]
GAME = generate_game(players=20, in_degree=3)


@pytest.mark.parametrize("method", METHODS)
def test_the_verdict_follows_the_real_recovery(method):
    few, enough = {"lasso": (110, 480), "auto": (45, 200)}[method]
    for count, verdict in ((few, "still changing"), (enough, "settled")):
        samples = query_oracle(GAME, samples=count)
        estimate = learn(samples, method=method)
        curve = learning_curve(samples, estimate).squeeze("replicate")
        assert curve.verdict == verdict
        assert (score(estimate, GAME).recall[0] > 0.95) == (verdict == "settled")
    assert list(curve.samples) == [enough * eighths // 8 for eighths in (1, 2, 4, 6, 8)]
    assert curve.edges[-1] == (estimate.source >= 0).sum() and curve.same_neighbors[-1].all()
    assert curve.same_neighbors[0].mean() < 0.9 < curve.same_neighbors[-2].mean()
    assert (curve.detectable[-1] < curve.detectable[2]).mean() > 0.9


def test_agreement_and_influence_are_those_of_the_refits():
    samples = query_oracle(GAME, samples=160)
    curve = learning_curve(samples, method="lasso").squeeze("replicate")
    part, whole = (edges(learn(samples.isel(sample=rows), method="lasso")) for rows in _subsets(samples)[-2:])
    both = whole.merge(part[["source", "target"]], how="outer", indicator=True)
    shared, weight = both["_merge"] == "both", both.strength**2
    assert curve.agreement[-2] == pytest.approx(shared.mean()) and 0.2 < shared.mean() < 0.9
    found = (weight * shared).groupby(both.target).sum() / weight.groupby(both.target).sum()
    assert curve.influence_found[-2] == pytest.approx(found.mean())


def test_no_edge_is_not_called_settled():
    samples = from_arrays(*np.random.default_rng(0).random((2, 200, 6)))
    curve = learning_curve(samples, method="lasso")
    assert curve.verdict == "cannot tell" and np.isfinite(curve.detectable[0, -1]).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [1, 3, 9])
def test_a_handful_of_samples_cannot_tell(method, count):
    curve = learning_curve(query_oracle(GAME, samples=count), method=method)
    assert curve.verdict == "cannot tell" and curve.detectable[0, 0].isnull().all()


def test_missing_values_and_a_player_without_payoffs_are_reported():
    samples = query_oracle(GAME, samples=600).copy(deep=True)
    samples.payoff[..., 0], samples.action[0, ::50, 3] = np.nan, np.nan
    curve = learning_curve(samples, method="lasso").squeeze("replicate")
    assert "1 of 20 players could not be fitted" in curve.explanation.item()
    assert list(curve.detectable[-1].isnull()) == [True] + [False] * 19


def test_subsets_are_nested_spread_over_the_table_and_keep_clusters_whole():
    samples = query_oracle(GAME, samples=400)
    subsets = _subsets(samples.assign(cluster=(("replicate", "sample"), np.arange(400)[None] // 5)))
    for small, large in pairwise(subsets):
        assert set(small) < set(large) and np.ptp(small) > 200
        assert set(np.bincount(small // 5)) == {0, 5}
    one_cluster = samples.assign(cluster=(("replicate", "sample"), np.zeros((1, 400), int)))
    assert [len(rows) for rows in _subsets(one_cluster)] == [50, 100, 200, 300, 400]


def test_refits_use_the_estimates_own_settings():
    samples, settings = query_oracle(GAME, samples=200), {"method": "lasso", "basis": "legendre", "order": 2}
    xr.testing.assert_identical(
        learning_curve(samples, learn(samples, **settings)), learning_curve(samples, **settings)
    )
    estimate = learn(samples, method="lasso", penalty=theory_penalty(GAME, samples, 0.3))
    assert not learning_curve(samples, estimate, method="lasso", penalty="theory").edges.any()
    with pytest.raises(InputError, match="these samples"):
        learning_curve(samples.isel(player=slice(5)), estimate)


@pytest.mark.parametrize("method", METHODS)
def test_planted_edges_of_the_detectable_strength_are_mostly_found(method):
    game = generate_game(players=70, in_degree=3)

    def fit(strength):
        factor = np.ones(game.source.shape)
        factor[0, :, 0] = strength / game.strength.values[0, :, 0]
        samples = query_oracle(game.assign(coefficient=game.coefficient * factor[..., None]), samples=400)
        return samples, learn(samples, method=method)

    def found(strength):
        return (fit(strength)[1].source.values == game.source.values[..., :1]).any(axis=2).mean()

    stated = detectable(*fit(0))
    assert found(stated) >= 0.72  # 80%, less the sampling error of 70 edges
    assert found(0.7 * stated) < 0.7


def test_refits_in_jobs_of_their_own_give_the_same_curve(tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "SUBSET_SECONDS", 0)
    settings = {"game": {"players": 4, "in_degree": 1}, "oracle": {"samples": 80}, "learning_curve": True}
    workspace, points = Workspace(tmp_path), resolve({"experiments": {"demo": settings}})["demo"]
    planned, maker = plan.Plan(workspace), Maker(workspace)
    names = planned.fits(points)[0]["datasets"]
    tasks = [task for task in planned.tasks.values() if task.stage not in ("graph", "equilibria")]
    assert [task.stage for task in tasks].count("subset") == 4
    for task in tasks:
        maker.make(task)
    samples, estimate, curve = (maker.open(names[role]) for role in ("samples", "estimate", "learning_curve"))
    xr.testing.assert_equal(curve, learning_curve(samples, estimate))
