"""Payoffs that are a smooth function of the own action and of a sum of the others'."""

import numpy as np
import pytest

from benchmarks.games import PROBLEMS
from gamelearn import edges, equilibria, from_arrays, learn, predict
from gamelearn.estimate.auto.pursuit import pursue


def unexplained(estimate, payoffs, actions):
    return np.mean((predict(estimate, actions).values - payoffs(actions)) ** 2 / payoffs(actions).var(axis=0))


def noisy(actions, payoffs, rng):
    exact = payoffs(actions)
    return from_arrays(actions, exact + 0.02 * exact.std(axis=0) * rng.standard_normal(exact.shape))


@pytest.mark.parametrize(("name", "most"), [("contest", 3e-3), ("commons", 5e-4), ("public_goods", 1e-3)])
def test_textbook_games_are_fitted_closely_with_their_graph_and_slopes(name, most):
    game, rng = PROBLEMS[name](16, seed=3), np.random.default_rng(0)
    x, fresh = rng.uniform(game.low, game.high, (2, 200, 16))
    estimate = learn(noisy(x, game.payoffs, rng))
    assert unexplained(estimate, game.payoffs, fresh.clip(x.min(axis=0), x.max(axis=0))) < most
    slopes = np.array(
        [(game.payoffs(x + 1e-6 * step) - game.payoffs(x)).mean(axis=0) / 1e-6 for step in np.eye(16)]
    )
    found = edges(estimate)
    true = slopes[found.source.astype(int), found.target.astype(int)]
    assert true.all() and len(true) == np.count_nonzero(slopes) - 16
    assert np.mean((found.slope_low <= true) & (true <= found.slope_high)) > 0.75


def test_a_large_market_is_one_stored_sum_that_predicts_and_names_no_one():
    rng = np.random.default_rng(0)
    x, fresh = rng.uniform(size=(2, 100, 140))
    estimate = learn(noisy(x, profit := lambda q: q * (71.5 - q.sum(axis=1, keepdims=True)), rng))
    assert unexplained(estimate, profit, fresh.clip(0.05, 0.95)) < 1e-3
    assert (estimate.status == "fitted").all() and (estimate.thin_share > 0.5).all()
    assert "too little to be named" in estimate.reason[0, 0].item()
    assert len(edges(estimate)) < 3 and estimate.sizes["member"] < 10
    assert equilibria(estimate).action[0, 0].sum() == pytest.approx(140 * 71.5 / 141, rel=0.01)


def test_unequal_weights_of_many_players_are_learned_once():
    rng = np.random.default_rng(0)
    x, weights = rng.uniform(size=(400, 130)), rng.uniform(0.2, 1.8, 130)
    payoffs = x * (70 - (x @ weights)[:, None])
    payoffs[:, 8:] = np.nan
    estimate = learn(from_arrays(x, payoffs + 0.02 * rng.standard_normal(x.shape)))
    fresh = rng.uniform(0.05, 0.95, (200, 130))
    errors = predict(estimate, fresh).values - fresh * (70 - (fresh @ weights)[:, None])
    assert errors[:, :8].std() < 0.15 and estimate.sizes["member"] < 65


def test_separate_markets_are_found_from_fewer_samples_than_firms():
    rng = np.random.default_rng(1)
    same = np.equal.outer(np.arange(240) % 10, np.arange(240) % 10)
    x = rng.uniform(0.5, 2, (200, 240))
    y = x * (2 - x @ same / 24) + 0.001 * rng.normal(size=x.shape)
    y[:, 4:] = np.nan
    found = edges(learn(from_arrays(x, y)))
    assert len(found) == 4 * 23 and same[found.source.astype(int), found.target.astype(int)].all()


def test_a_forbidden_player_is_in_no_sum():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(150, 6))
    estimate = learn(noisy(x, lambda q: q / q.sum(axis=1, keepdims=True), rng), forbidden=[("1", "0")])
    moved = predict(estimate, [[0.5, 0.1, 0.5, 0.5, 0.5, 0.5], [0.5, 0.9, 0.5, 0.5, 0.5, 0.5]]).diff("sample")
    assert moved[0, 0] == 0 and moved[0, 2] < -0.02


def test_a_short_lab_experiment_with_exact_payoffs():
    group = np.arange(12) // 4
    same = (group[:, None] == group) & ~np.eye(12, dtype=bool)
    x = np.round(50 + 5 * np.random.default_rng(4).normal(size=(25, 12)).cumsum(axis=0))
    found = edges(learn(from_arrays(x, 0.5 * x - 0.01 * x**2 + 0.4 * x @ same)))
    assert len(found) == 36 and same[found.source.astype(int), found.target.astype(int)].all()
    np.testing.assert_allclose(found.slope, 0.4, atol=0.01)


def test_the_members_that_pursuit_picks_are_those_of_brute_force():
    rng, count, rows = np.random.default_rng(0), 7, 30
    columns = rng.standard_normal((rows, count))
    payoff = columns[:, [1, 2, 5]].sum(axis=1) + rng.standard_normal(rows)
    ridge, mean_ridge, costs = np.full(count, 4.0), 1.0, 1.5 * np.arange(count + 1)

    def evidence(members):
        chosen = columns[:, members]
        covariance = np.eye(rows) + chosen @ (np.diag(1 / ridge[members]) + 1 / mean_ridge) @ chosen.T
        fit = rows * np.log(payoff @ np.linalg.solve(covariance, payoff))
        return -(np.linalg.slogdet(covariance)[1] + fit) / 2 - costs[members.sum()]

    best = max(np.array(list(np.ndindex(*[2] * count)), bool), key=evidence)
    every = np.column_stack([columns, payoff])
    for start in (np.zeros(count, bool), np.ones(count, bool)):
        value, found = pursue(
            every.T @ every, float(rows), ridge, np.ones(count), mean_ridge, start, costs, 6
        )
        assert found.tolist() == best.tolist() and value == pytest.approx(evidence(best))
