"""Few levels, recurring payoffs, and other samples at the edge of what can be fitted."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from gamelearn import edges, from_arrays, learn, predict, read_table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def with_control(x, y, values):
    samples, players = x.shape
    rows = {"sample": np.repeat(range(samples), players), "player": list("abcd"[:players]) * samples}
    rows |= {"action": x.ravel(), "payoff": y.ravel(), "day": np.repeat(values, players)}
    return read_table(pd.DataFrame(rows), controls=["day"])


@pytest.mark.parametrize("kind", ["exact", "win or lose", "often no sale"])
def test_payoffs_that_recur_in_a_matrix_game_keep_their_mean(kind):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, (400, 2)) * 1.0
    mean = 0.2 + 0.6 * x[:, ::-1]
    wins = 1.0 * (rng.random(x.shape) < mean)
    y = {"exact": mean, "win or lose": wins, "often no sale": wins * rng.uniform(0.5, 1.5, x.shape)}[kind]
    estimate = learn(from_arrays(x, y))
    assert len(edges(estimate)) == 2
    assert np.abs(predict(estimate, x) - mean).max() < 0.1


def test_a_payoff_that_many_joint_actions_give_is_no_copy():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 5, (500, 2)) * 1.0
    y = (rng.random(x.shape) < 0.4) * rng.uniform(1, 3, x.shape)
    assert float(predict(learn(from_arrays(x, y)), x).mean()) == pytest.approx(y.mean(), abs=0.05)


def test_a_sample_with_other_controls_is_no_copy():
    rng = np.random.default_rng(0)
    x, day = np.tile(rng.random((20, 2)), (3, 1)), rng.normal(size=60)
    assert (learn(with_control(x, x * (day[:, None] > 1), day))["samples_used"] == 60).all()


def test_samples_may_all_have_the_same_time():
    x = np.random.default_rng(0).random((60, 2))
    estimate = learn(from_arrays(x, x**2, time=np.zeros(60)))
    assert np.abs(predict(estimate, x) - x**2).max() < 0.01


def test_many_players_may_all_hold_their_first_decision():
    x = np.random.default_rng(0).random((30, 130, 2)) * [0, 1]
    assert (learn(from_arrays(x, np.ones((30, 130))))["status"] == "cannot tell").all()


def test_the_lasso_takes_a_huge_payoff_that_the_own_action_explains():
    x = np.random.default_rng(0).random((30, 2))
    assert learn(from_arrays(x, 1e160 * x), method="lasso", basis="legendre")["r2"].values == pytest.approx(1)


def test_replicates_may_see_other_values_of_a_whole_number():
    rng, parts = np.random.default_rng(0), []
    for replicate, day in enumerate([rng.integers(1, 5, 150), rng.integers(0, 5, 150)]):
        x = rng.random((150, 2))
        y = x + (day[:, None] % 3) ** 2 + 0.01 * rng.normal(size=x.shape)
        parts.append(with_control(x, y, day).assign_coords(replicate=[replicate]))
    samples = xr.concat(parts, "replicate")
    assert np.abs((predict(learn(samples), samples) - samples["payoff"]).values).max() < 0.05


@pytest.mark.parametrize("unit", [1e160, 1e-160])
def test_a_whole_number_has_the_same_trend_in_any_unit(unit):
    rng = np.random.default_rng(0)
    x, day = rng.random((200, 2)), rng.integers(0, 5, 200)
    y = x + 3 * day[:, None] + 0.01 * rng.normal(size=x.shape)
    slopes = learn(with_control(x, unit * y, day), method="lasso")["control_coefficient"].sel(control="day")
    assert slopes.values / unit == pytest.approx(3, abs=0.01)


def test_a_strong_own_effect_of_the_second_decision_hides_no_edge():
    rng = np.random.default_rng(0)
    x = rng.random((200, 6, 2))
    y = 30 * x[..., 1] + np.roll(x[..., 1], 1, axis=1) + 0.05 * rng.normal(size=(200, 6))
    assert len(edges(learn(from_arrays(x, y)))) == 6


def test_edges_that_few_clusters_cannot_confirm_are_not_denied():
    x, noise = np.random.default_rng(0).random((2, 200, 4))
    samples = from_arrays(x, x * (8 - x.sum(axis=1, keepdims=True)) + 0.2 * noise, time=np.arange(200))
    samples["cluster"] = ("replicate", "sample"), [np.arange(200) % 6]
    estimate = learn(samples)
    assert "no neighbors" not in estimate["status"].values
    assert "no edge could be confirmed" in " ".join(estimate["reason"].values[0])


def test_a_control_that_changes_the_own_slope_hides_no_edge_among_repeated_actions():
    rng = np.random.default_rng(0)
    x, day = rng.integers(0, 4, (300, 3)) / 3, rng.normal(size=300)
    y = np.roll(x, 1, axis=1) - x * (1 - 0.5 * day[:, None]) + 0.02 * rng.normal(size=x.shape)
    assert len(edges(learn(with_control(x, y, day)))) == 3
