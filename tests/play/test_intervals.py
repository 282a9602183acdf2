import numpy as np
import pandas as pd
import pytest

import gamelearn

NASH = 3 / 7


def market(rows, players=6, noise=0.05, seed=0):
    """Each player wants 0.3 more than 0.3 of its neighbour's action, and likes that action high."""
    rng = np.random.default_rng(seed)
    actions = rng.random((rows, players))
    return gamelearn.from_arrays(actions, payoffs(actions) + noise * rng.standard_normal(actions.shape))


def payoffs(actions):
    own = actions.reshape(len(actions), -1)
    other = np.roll(own, 1, axis=1)
    return 2 + other / 2 - 2 * (own - 0.3 - 0.3 * other) ** 2


def decide(samples, **settings):
    found = gamelearn.decide(gamelearn.learn(samples), samples, {"starts": 3} | settings, simulate=payoffs)
    return found.squeeze(["replicate", "equilibrium", "decision"])


def holds(interval, truth):
    return ((interval.sel(bound="low") <= truth) & (truth <= interval.sel(bound="high"))).values


def width(interval):
    return interval.diff("bound").mean().item()


def test_intervals_hold_the_truth_and_narrow_with_more_samples():
    few, many = (decide(market(rows, players=24), refits=6) for rows in (150, 1500))
    for found in (few, many):
        assert holds(found["action_interval"], NASH).mean() >= 0.75
        assert holds(found["team_payoff_interval"], found["team_true_payoff"]).mean() >= 0.75
        assert found["team_gain_interval"].sel(bound="low") > 0
    assert width(many["action_interval"]) < min(0.03, width(few["action_interval"]) / 2)


def test_refits_on_a_small_part_of_many_samples_are_scaled():
    half, part = (
        width(decide(market(rows, players=3), refits=8)["payoff_interval"]) for rows in (4000, 36_000)
    )
    assert part / half == pytest.approx(1 / 3, rel=0.5)


def test_a_held_action_is_certain_and_the_reply_is_not():
    found = decide(market(200), refits=4, what_if={"high": {"0": 0.9}}).squeeze("scenario")
    assert found["what_if_action_interval"][0].values == pytest.approx(0.9)
    assert 0 < width(found["what_if_action_interval"][1]) < 0.2
    assert found["what_if_action"][1] == pytest.approx(0.57, abs=0.06)


def test_few_clusters_give_no_intervals_and_say_so():
    samples = market(200)
    found = decide(samples.assign(cluster=(("replicate", "sample"), np.arange(200)[None] % 6)))
    assert "action_interval" not in found and "too few" in found["uncertainty"].item()


def test_a_table_of_logs_gives_decisions_in_its_own_units():
    """Profit is price·exp(−price / 2)·rival^0.3, so each firm charges 2."""
    rng = np.random.default_rng(0)
    price = rng.uniform(1, 4, (200, 2))
    profit = price * np.exp(-price / 2 + 0.01 * rng.standard_normal(price.shape)) * price[:, ::-1] ** 0.3
    sample, player = np.indices(price.shape).reshape(2, -1)
    table = pd.DataFrame(
        {"sample": sample, "player": player, "action": price.ravel(), "payoff": profit.ravel()}
    )
    samples = gamelearn.read_table(table, log=["action", "payoff"])
    found = gamelearn.decide(gamelearn.learn(samples), samples, {"refits": 4, "starts": 3}).squeeze()
    assert found["action"].values == pytest.approx(2, abs=0.1)
    assert found["team_action"].values == pytest.approx(2.6, abs=0.1)
    assert found["total_interval"].values == pytest.approx(4 / np.e * 2**0.3, rel=0.03)
