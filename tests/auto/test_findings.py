"""The mean, signs, units and sizes, and when having no neighbours is a finding."""

import gc

import numpy as np
import pandas as pd
import pytest

from gamelearn import edges, equilibria, from_arrays, learn, predict, read_table
from gamelearn.estimate.auto import estimator, pooling, proposals, regression
from gamelearn.estimate.auto.collinear import Correlations
from gamelearn.estimate.auto.features import Features
from gamelearn.estimate.dependence import Dependence
from gamelearn.estimate.design import Design
from gamelearn.graph.dataset import edge_table, graph_dataset


def before(x):
    return np.roll(x, 1, axis=-1)


def long(x, y, **columns):
    samples, players = x.shape
    rows = {"sample": np.repeat(range(samples), players), "player": list("abcdef"[:players]) * samples}
    shared = {name: np.repeat(values, players) for name, values in columns.items()}
    return pd.DataFrame(rows | {"action": x.ravel(), "payoff": y.ravel()} | shared)


def test_rare_losses_count_in_the_mean_and_a_few_mistyped_payoffs_do_not():
    rng = np.random.default_rng(1)
    x = rng.uniform(size=(4000, 3))
    y = x - x**2 + 0.1 * rng.normal(size=x.shape) - 30 * (rng.random(x.shape) < 0.1 * before(x))
    y[:3] = 1e5
    estimate = learn(from_arrays(x, y))
    assert np.abs(predict(estimate, x) - (x - x**2 - 3 * before(x))).mean() < 0.3
    found = edges(estimate)
    assert len(found) == 3 and (abs(found.slope + 3) < found.slope_high - found.slope_low).all()
    assert "3 payoff(s)" in estimate.reason[0, 0].item()


def test_a_loss_that_every_player_meets_a_few_times_is_no_mistake():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(300, 8))
    y = x - x**2 + 0.1 * rng.normal(size=x.shape) - 40 * (rng.random(x.shape) < 0.02)
    mean, y[0, 0] = y.mean(axis=0), 1e5
    estimate = learn(from_arrays(x, y))
    assert predict(estimate, x).values.mean(axis=0) == pytest.approx(mean, abs=0.15)
    assert ["mistakes" in reason for reason in estimate.reason.values[0]] == [True] + 7 * [False]


def test_what_only_other_players_show_is_no_finding_about_this_one():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(300, 12))
    y = 0.3 * rng.normal(size=x.shape) - x**2
    y[:, 1:] += 0.12 * x @ (rng.choice([-1, 1], (12, 12)) * (1 - np.eye(12)))[:, 1:]
    status = learn(from_arrays(x, y)).status.values[0]
    assert status[0] == "cannot tell" and np.sum(status == "fitted") >= 8


def test_a_constant_first_decision_does_not_hide_the_second():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(200, 3, 2))
    x[:, 1, 0] = 0.5
    estimate = learn(from_arrays(x, x[..., 1] + 0.1 * rng.normal(size=(200, 3))))
    assert (estimate.status == "no neighbors").all() and (estimate.detectable < 0.1).all()


def test_a_source_with_a_twin_beside_an_aggregate():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(300, 8))
    x[:, 7], y = x[:, 6], np.full(x.shape, np.nan)
    market, wave = x[:, 0] / (0.5 + x[:, 1:6].sum(axis=1)), np.sin(6 * x[:, 6]) * np.cos(6 * x[:, 0])
    y[:, 0] = market + 0.03 * wave + 0.002 * rng.normal(size=300)
    assert edges(learn(from_arrays(x, y))).ambiguous.tolist() == 5 * [0] + 2 * [1]


def test_a_fit_frees_its_table_at_once():
    gc.collect()
    gc.disable()
    try:
        learn(from_arrays(*np.random.default_rng(0).uniform(size=(2, 40, 3))))
        assert not any(type(each) is Features for each in gc.get_objects())
    finally:
        gc.enable()


def test_slopes_have_signs_and_the_users_units_for_each_decision():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 1, (300, 3, 2)) * [10, 1000]
    y = (
        0.7 * before(x[..., 0])
        - 0.007 * before(x[..., 1])
        - 0.2 * x[..., 0]
        + 0.1 * rng.normal(size=(300, 3))
    )
    estimate = learn(from_arrays(x, y))
    found = edges(estimate)
    np.testing.assert_allclose(found[["slope_0", "slope_1"]], [[0.7, -0.007]] * 3, rtol=0.02)
    assert (found.slope_low_1 < found.slope_1).all() and (found.slope_high_1 < 0).all()
    np.testing.assert_allclose(estimate.own_slope[0], [[-0.2, 0]] * 3, atol=0.01)
    pd.testing.assert_frame_equal(edge_table(graph_dataset(estimate, {})), found)


@pytest.mark.parametrize("method", ["auto", "lasso"])
@pytest.mark.parametrize("unit", [1e160, 1e-160])
def test_any_unit_of_payoff_gives_the_same_edges(unit, method):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(200, 4))
    y = x * before(x) + 0.02 * rng.normal(size=x.shape)
    plain, scaled = (edges(learn(from_arrays(x, y * each), method=method)) for each in (1, unit))
    assert len(plain) == 4 and plain.source.equals(scaled.source)
    np.testing.assert_allclose(scaled.strength / unit, plain.strength, rtol=1e-3)


@pytest.mark.parametrize(
    ("module", "limit", "small", "large"),
    [(regression, "CHUNK", 500, 10**9), (pooling, "MOST_SAMPLES", 1500, 10**9), (proposals, "FEW_PLAYERS", 1, 10**9),
     (estimator, "GROUP_VALUES", 1, 10**9)],
)  # fmt: skip
def test_what_switches_on_with_size_agrees_with_the_exact_path(monkeypatch, module, limit, small, large):
    rng = np.random.default_rng(0)
    x = 0.15 * (rng.normal(size=(6000, 3)) + rng.normal(size=(6000, 1)))
    y = np.sin(8 * x) + 0.3 * rng.normal(size=x.shape)
    y[:, 0] += 20 * x[:, 1] * x[:, 2]
    samples, fits = read_table(long(x, y, shop=[f"s{at % 7}" for at in range(6000)]), controls="shop"), []
    for value in (small, large):
        monkeypatch.setattr(module, limit, value)
        fits.append(learn(samples))
    assert edges(fits[0]).source.tolist() == edges(fits[1]).source.tolist() == ["b", "c"]
    np.testing.assert_allclose(fits[0].r2, fits[1].r2, atol=0.005)
    assert (fits[0].r2 > 0.82).all()


def test_a_fit_that_is_worse_than_a_constant_has_failed_and_decides_nothing():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(80, 4))
    estimate = learn(from_arrays(x, rng.normal(size=x.shape)), method="lasso", penalty=1e-3)
    assert (estimate.status == "failed").all() and (estimate.r2 < -0.5).all()
    assert not equilibria(estimate).is_equilibrium.any()


@pytest.mark.parametrize(
    ("hidden", "words"),
    [(lambda x: 4 * x[:, 0] * x[:, 1] * x[:, 2], "size of its errors"),
     (lambda x: np.sign(np.sin(9 * x[:, 1]) * np.sin(11 * x[:, 2])), "errors are alike")],
)  # fmt: skip
def test_what_the_model_lacks_is_not_called_no_neighbors(hidden, words):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (1500, 4))
    y = -(x**2) + 0.05 * rng.normal(size=x.shape)
    y[:, 0] += hidden(x)
    estimate = learn(from_arrays(x, y), pairwise=True)
    assert estimate.status.values[0].tolist() == ["cannot tell", *["no neighbors"] * 3]
    assert words in estimate.reason[0, 0].item()


def test_a_source_that_could_not_be_seen_is_named():
    rng = np.random.default_rng(0)
    shop, x = rng.integers(0, 15, 300), rng.uniform(size=(300, 3))
    x[:, 1] = rng.uniform(size=15)[shop]
    y = -(x**2) + 0.1 * rng.normal(size=x.shape)
    absorbed = learn(read_table(long(x, y, shop=[f"s{each}" for each in shop]), controls="shop"))
    x[:, 1] = 0.5
    for estimate in (absorbed, learn(read_table(long(x, y)))):
        assert estimate.status[0, 2] == "cannot tell" and "'b'" in estimate.reason[0, 2].item()


def test_two_players_with_two_actions_each():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, (120, 2)) * 1.0
    found = edges(learn(from_arrays(x, 3 * before(x) - x + 0.1 * rng.normal(size=x.shape))))
    np.testing.assert_allclose(found.slope, [3, 3], atol=0.1)


def test_a_whole_number_is_a_quantity_and_a_label():
    rng = np.random.default_rng(0)
    x, degrees, shop = rng.uniform(size=(600, 2)), rng.integers(10, 20, 600), rng.integers(0, 60, 600)
    level = rng.normal(size=60)

    def table(degrees):
        y = x + (2 * degrees + level[shop])[:, None] + 0.05 * rng.normal(size=x.shape)
        return read_table(long(x, y, degrees=degrees, shop=shop), controls=["degrees", "shop"])

    estimate, hot = learn(table(degrees)), table(np.full(600, 23))
    assert np.abs(predict(estimate, hot) - hot.payoff).mean() < 0.1


@pytest.mark.parametrize("kind", ["quantity", "label"])
def test_a_control_may_scale_a_payoff_and_turn_its_own_slope(kind):
    rng = np.random.default_rng(0)

    def table():
        x, shop, heat = rng.uniform(size=(600, 3)), rng.integers(0, 20, 600), rng.uniform(-1, 1, 600)
        size = 1 + shop / 10
        y = size[:, None] * (2 + x - x**2 + 2 * before(x) + 0.5 * heat[:, None] * x)
        x[:5, 0] = np.nan
        control = size if kind == "quantity" else [f"s{each}" for each in shop]
        return read_table(
            long(x, y + 0.05 * rng.normal(size=x.shape), size=control, heat=heat), controls=["size", "heat"]
        )

    estimate, fresh = learn(table()), table()
    assert len(edges(estimate)) == 3
    assert (predict(estimate, fresh) - fresh.payoff).std() < 0.13


def test_outliers_that_meet_rare_actions_by_chance_are_no_edges():
    rng = np.random.default_rng(1)
    actions = (rng.random((100, 100)) < 0.05) * 1.0
    payoffs = rng.standard_normal(actions.shape) * np.where(rng.random(actions.shape) < 0.03, 50, 1)
    assert edges(learn(from_arrays(actions, payoffs))).empty


def test_the_sketch_of_many_players_misses_no_like_pair():
    rng = np.random.default_rng(0)
    actions = rng.standard_normal((200, 600))
    actions[:, 300:] = actions[:, :300] + rng.uniform(0, 0.8, 300) * actions[:, 300:]
    design = Design(from_arrays(actions, actions))
    found = Correlations(Features(design, Dependence(design), "cosine"))(list(range(300)))
    pairs, correlation = (
        {(one, other) for one in found for other in found[one]},
        np.corrcoef(actions.T)[:300, 300:],
    )
    sure, possible = (
        {(one, 300 + other) for one, other in np.argwhere(correlation > bar)} for bar in (0.851, 0.849)
    )
    assert len(sure) > 200 and sure <= pairs <= possible
