from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.signal import lfilter
from scipy.stats import qmc

import gamelearn
from gamelearn import from_arrays, learn
from gamelearn.estimate.dependence import Dependence
from gamelearn.estimate.design import Design

PRICING = Path(__file__).parents[2] / "examples/pricing"
TIME = np.arange(200)[:, None]
SERIES = {
    "walks": lambda z: z.cumsum(axis=0),
    "autocorrelated": lambda z: lfilter([1], [1, -0.8], z, axis=0),
    "smooth": lambda z: z.cumsum(axis=0).cumsum(axis=0),
    "trends": lambda z: z + TIME / 20,
    "seasons": lambda z: z / 2 + np.sin(TIME * np.pi / 6),
    "a break": lambda z: z + 3 * (TIME > 80),
}


def pairs(estimate):
    edges = gamelearn.edges(estimate)
    return set(zip(edges["source"], edges["target"], strict=True))


def ring(players):
    return {(str((target - 1) % players), str(target)) for target in range(players)}


def series(kind, players, seed=0):
    return [SERIES[kind](z) for z in np.random.default_rng(seed).standard_normal((2, 200, players))]


def clustered(actions, payoffs, cluster):
    return from_arrays(actions, payoffs).assign(cluster=(("replicate", "sample"), cluster[None]))


@pytest.mark.parametrize("kind", SERIES)
def test_unrelated_series_give_no_edges(kind):
    estimate = learn(from_arrays(*series(kind, 30)))
    assert len(pairs(estimate)) <= 1
    assert "trend or are autocorrelated" in estimate.attrs["notes"][0]


def test_the_walks_would_mislead_the_lasso_which_says_so():
    estimate = learn(from_arrays(*series("walks", 20)), method="lasso")
    assert len(pairs(estimate)) > 10
    assert "may be false" in estimate.attrs["notes"][-1]


@pytest.mark.parametrize("kind", sorted(SERIES.keys() - {"smooth"}))
def test_edges_planted_in_series_are_found_with_honest_intervals(kind):
    actions, noise = series(kind, 20, seed=1)
    estimate = learn(from_arrays(actions, noise + np.roll(actions, 1, axis=1)))
    assert pairs(estimate) == ring(20)
    edges, true = gamelearn.edges(estimate), np.roll(actions.std(axis=0), 1)
    moved = [gamelearn.predict(estimate, np.where(np.arange(20) % 2 == odd, actions, 0)) for odd in (1, 0)]
    error = np.where(np.arange(20) % 2, moved[1].std("sample"), moved[0].std("sample")) / true - 1
    margin = (edges["strength_high"] - edges["strength_low"]) / edges["strength"] / 2
    assert np.mean(np.abs(error) < margin) >= 0.7


def test_series_follow_their_labels_and_survive_gaps():
    actions, noise = series("walks", 12)
    payoffs, rng = noise + actions * np.roll(actions, 1, axis=1) / 3, np.random.default_rng(0)
    gone = rng.random(actions.shape) < 0.03
    samples = from_arrays(np.where(gone, np.nan, actions), np.where(gone, np.nan, payoffs))
    assert pairs(learn(samples.isel(sample=rng.permutation(200)))) == ring(12)


def test_actions_that_seldom_change_cannot_tell():
    rng = np.random.default_rng(0)
    estimate = learn(
        from_arrays((rng.random((50, 20)) < 0.12).cumsum(axis=0), rng.random((50, 20)).cumsum(axis=0))
    )
    assert not pairs(estimate)
    assert (estimate["status"] == "cannot tell").all()
    assert "too seldom" in " ".join(estimate.attrs["notes"])


@pytest.mark.parametrize("rows", [np.tile(np.arange(60), 5), np.repeat(np.arange(60), 5)])
def test_pasted_rows_count_once(rows):
    actions, payoffs = np.random.default_rng(0).random((2, 60, 60))
    payoffs[:, 0] += 3 * actions[:, 1]
    estimate = learn(from_arrays(actions[rows], payoffs[rows]))
    assert ("1", "0") in pairs(estimate)
    assert len(pairs(estimate)) <= 2
    assert (estimate["samples_used"] == 60).all()


def test_rows_that_recur_by_chance_all_count():
    rng = np.random.default_rng(0)
    actions = rng.integers(0, 2, (300, 4))
    estimate = learn(from_arrays(actions, np.roll(actions, 1, axis=1) + rng.integers(0, 3, (300, 4))))
    assert (estimate["samples_used"] == 300).all()
    assert pairs(estimate) == ring(4)


@pytest.mark.parametrize("spread", [0, 0.6])
def test_clusters_stop_shared_shocks_and_keep_real_edges(spread):
    rng, week = np.random.default_rng(0), np.random.default_rng(1).permutation(800) // 10
    actions = rng.standard_normal((80, 10))[week] + spread * rng.standard_normal((800, 10))
    shocks = rng.standard_normal((80, 10))[week] + 0.3 * rng.standard_normal((800, 10))
    unclustered = pairs(learn(from_arrays(actions, shocks)))
    assert len(unclustered) > 10 if spread else not unclustered  # exact repeats are averaged anyway
    assert not pairs(learn(clustered(actions, shocks, week)))
    assert pairs(learn(clustered(actions, shocks + 1.5 * np.roll(actions, 1, axis=1), week))) == ring(10)


def test_new_clusters_are_predicted_by_the_slope_between_clusters():
    """Errors in the recorded actions flatten the slope within a cluster, where they are most of what varies."""
    rng, cluster = np.random.default_rng(0), np.arange(2400) // 40
    true = rng.normal(size=(60, 4))[cluster]
    payoffs = 2 * true + rng.normal(size=(60, 4))[cluster] + rng.normal(size=true.shape)
    estimate = learn(clustered(true + 0.25 * rng.normal(size=true.shape), payoffs, cluster))
    assert estimate["own_slope"].values.mean() > 1.6 and not pairs(estimate)
    assert "need not be effects" in estimate.attrs["notes"][-1]


def test_independent_and_designed_samples_are_not_taken_for_series():
    rng = np.random.default_rng(0)
    drawn = [
        draw(size=shape)
        for draw in (rng.random, rng.lognormal, lambda size: 1.0 * (rng.random(size) < 0.1))
        for shape in [(15, 3), (60, 80), (2000, 4), (300, 2000)] * 3
    ]
    table = rng.random((200, 6))
    designed = [
        np.array(list(product(np.linspace(0, 1, 5), repeat=4))),
        np.array(list(product([0.0, 1.0], repeat=7))),
        np.kron(np.eye(5), np.linspace(0.1, 1, 20)[:, None]),
        qmc.Sobol(25, seed=0).random(256),
        qmc.Sobol(3, scramble=False).random(128),
        qmc.Halton(8, seed=0).random(300),
        table[np.argsort(table[:, 2])],
    ]
    every = (from_arrays(actions, rng.random(actions.shape)) for actions in designed + drawn)
    assert [at for at, samples in enumerate(every) if Dependence(Design(samples)).series] == []


def test_time_overrides_the_order_of_the_rows():
    actions, noise = series("walks", 10)
    rows = np.random.default_rng(0).permutation(200)
    assert not pairs(learn(from_arrays(actions[rows], noise[rows], time=rows)))
    assert len(pairs(learn(from_arrays(actions[rows], noise[rows])))) > 3
    assert not Dependence(Design(from_arrays(actions, noise, time=False))).series


@pytest.mark.parametrize("key", [lambda y: y[:, 2], lambda y: -y.sum(axis=1)])
def test_samples_sorted_by_a_payoff_are_no_series(key):
    rng = np.random.default_rng(0)
    actions = rng.random((200, 5))
    payoffs = np.roll(actions, 1, axis=1) + 0.03 * rng.standard_normal(actions.shape)
    order = np.argsort(key(payoffs))
    assert pairs(learn(from_arrays(actions[order], payoffs[order]))) == ring(5)


def test_detectable_and_r2_count_clusters_not_samples():
    rng, week = np.random.default_rng(0), np.arange(1200) // 20
    actions, shocks = rng.standard_normal((2, 60, 3))[:, week]
    estimate = learn(clustered(actions, shocks - actions + 0.1 * rng.standard_normal(actions.shape), week))
    assert (estimate.detectable > 4 / np.sqrt(60)).all()
    np.testing.assert_allclose(
        estimate.r2[0], 1 - shocks.var(axis=0) / (shocks - actions).var(axis=0), atol=0.15
    )
    margin = (estimate.own_slope_high - estimate.own_slope_low) / 2
    assert (margin > 1.3 / np.sqrt(60)).all() and (abs(estimate.own_slope + 1) < 2 * margin).all()


def test_missing_rows_leave_the_graph_unchanged():
    game = gamelearn.generate_game(players=12, in_degree=2)
    table = gamelearn.query_oracle(game, samples=500)[["action", "payoff"]].squeeze(drop=True).to_dataframe()
    assert pairs(learn(gamelearn.read_table(table.sample(frac=0.97, random_state=0)))) == pairs(game)


def test_players_that_never_vary_act_or_earn_get_no_invented_edges():
    actions, payoffs = np.random.default_rng(0).random((2, 100, 5))
    payoffs[:, 3] += 4 * actions[:, 4]
    actions[:, 0], payoffs[:, 1], payoffs[:, 4], actions[:, 3] = 7, 7, np.nan, np.nan
    estimate = learn(from_arrays(actions, payoffs))
    assert pairs(estimate) == {("4", "3")}
    assert estimate["status"].values[0, [1, 4]].tolist() == ["cannot tell"] * 2
    assert np.isfinite(gamelearn.predict(estimate, actions)[:, :4]).all()


@pytest.mark.parametrize("method", ["auto", "lasso"])
def test_predictions_apply_controls_by_name(method):
    rng, samples = np.random.default_rng(0), 200
    sample = np.repeat(np.arange(samples), 2)
    table = pd.DataFrame(
        {"sample": sample, "player": ["a", "b"] * samples, "action": rng.random(2 * samples)}
    )
    table = table.assign(store=1 + sample % 3, advert=rng.random(2 * samples))
    table["payoff"] = 5 * table["store"] ** 2 + np.where(table["player"] == "a", 3, -2) * table["advert"]
    table["payoff"] += rng.normal(0, 0.01, len(table))
    controls = {"controls": ["store", "advert"]}
    estimate = learn(gamelearn.read_table(table, **controls), method=method)
    few = table[table["store"] > 1][:24]  # the stores now pass for numbers, and one is absent
    for held in (
        gamelearn.read_table(few, **controls),
        gamelearn.read_table(few, categorical="store", **controls),
    ):
        xr.testing.assert_allclose(gamelearn.predict(estimate, held), held["payoff"], atol=0.1)
    unseen = gamelearn.predict(estimate, gamelearn.read_table(few.assign(store=9), controls="store"))
    np.testing.assert_allclose(unseen.mean("sample")[0], table.groupby("player")["payoff"].mean(), atol=0.1)


def test_predictions_of_a_logged_table_are_in_the_units_that_were_given():
    prices = np.random.default_rng(0).uniform(20, 60, (80, 2))
    sales = 1e4 * prices[:, ::-1] / prices**2
    table = pd.DataFrame(np.hstack([prices, sales]), columns=["action_a", "action_b", "payoff_a", "payoff_b"])
    samples = gamelearn.read_table(table, log=["action", "payoff"])
    estimate = learn(samples)
    for given in (prices, gamelearn.read_table(table)):
        np.testing.assert_allclose(gamelearn.predict(estimate, given).squeeze(), sales, rtol=1e-3)
    for given in (samples, samples["action"].isel(replicate=0)):
        np.testing.assert_allclose(gamelearn.predict(estimate, given).squeeze(), np.log(sales), atol=1e-3)
    with pytest.raises(gamelearn.InputError, match="look like logarithms"):
        gamelearn.predict(estimate, np.log(prices))


def test_the_pricing_example():
    columns = {"sample": "week", "player": "cafe", "action": "price", "payoff": "profit"}
    truth = pd.read_csv(PRICING / "edges.csv")
    samples = gamelearn.read_table(PRICING / "plays.csv", controls=["season", "advert"], **columns)
    assert gamelearn.score(learn(samples), truth)["exact_graph"].item() == 1
