"""What `auto` finds, and what it does not, in games whose answer is known."""

import numpy as np
import pytest

from benchmarks.error_control import ACTIONS, NOISES, false_edges
from gamelearn import edges, from_arrays, generate_game, learn, predict, query_oracle, score


def pairs(estimate):
    found = edges(estimate)
    return {(int(source), int(target)) for source, target in zip(found.source, found.target, strict=True)}


def uniform(samples, players, seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform(-1, 1, (samples, players)), rng.standard_normal((samples, players))


@pytest.mark.parametrize(("utility", "samples"), [("smooth", 110), ("classic", 90), ("sparse", 115)])
def test_most_players_are_exact_from_half_the_samples_that_the_lasso_needs(utility, samples):
    game = generate_game(players=64, utility=utility, seed=3)
    assert score(learn(query_oracle(game, samples=samples)), game).exact_players[0] >= 0.85


def test_the_graph_the_intervals_and_the_r2_hold():
    game = generate_game(players=80, seed=1)
    estimate = learn(query_oracle(game, samples=400))
    assert score(estimate, game).exact_graph[0] == 1
    found, true = edges(estimate), edges(game)
    assert 0.85 <= true.strength.between(found.strength_low, found.strength_high).mean() <= 0.95
    assert np.abs(found.strategic_strength - true.strategic_strength).mean() < 0.05
    fresh = query_oracle(game, samples=2000, seed=5)
    variance = fresh.payoff.var("sample")
    r2 = 1 - ((predict(estimate, fresh) - fresh.payoff) ** 2).mean("sample") / variance
    assert estimate.r2.mean() == pytest.approx(float(r2.mean()), abs=0.01)
    assert np.abs(estimate.share - estimate.strength**2 / variance).mean() < 0.02


@pytest.mark.parametrize(("decisions", "samples"), [(2, 300), (3, 500)])
def test_several_decisions(decisions, samples):
    game = generate_game(players=12, in_degree=2, decisions=decisions)
    assert score(learn(query_oracle(game, samples=samples)), game).exact_graph[0] == 1


def test_correlated_actions():
    game = generate_game(players=40, in_degree=4, utility="classic")
    assert score(learn(query_oracle(game, samples=600, design="correlated")), game).exact_graph[0] == 1


def test_ordinary_data_give_under_one_false_edge_in_100_players():
    kinds = [*(("uniform", noise) for noise in NOISES), *((actions, "skewed") for actions in ACTIONS)]
    counts = [false_edges(*kind, samples=300, players=50, seed=seed) for seed, kind in enumerate(kinds)]
    assert max(counts) <= 1 and sum(counts) <= 3


@pytest.mark.parametrize("shape", [np.minimum, lambda x, y: np.maximum(x + y - 1, 0)])
def test_kinks_without_noise_keep_their_edges(shape):
    x, _ = uniform(500, 12)
    assert pairs(learn(from_arrays(x, shape(x, np.roll(x, -1, axis=1))))) == {
        ((i + 1) % 12, i) for i in range(12)
    }


def test_repeated_joint_actions_do_not_vouch_for_chance_edges():
    x, noise = uniform(300, 10)
    x = x[np.arange(300) % 60]
    payoffs = np.abs(x) + np.roll(x, -1, axis=1) + 0.005 * noise
    assert pairs(learn(from_arrays(x, payoffs))) == {((i + 1) % 10, i) for i in range(10)}


def test_many_weak_edges_are_found_together():
    x, noise = uniform(300, 41)
    payoffs = np.full_like(x, np.nan)
    payoffs[:, 0] = (x[:, 0] + 1) * (20 - x.sum(axis=1)) + 0.2 * noise[:, 0]
    assert pairs(learn(from_arrays(x, payoffs))) == {(j, 0) for j in range(1, 41)}


def test_edges_are_found_under_outliers_and_uneven_noise():
    x, noise = uniform(300, 20)
    noise *= 0.3 * np.exp(1.5 * x)
    noise[::40] += 1e6
    assert pairs(learn(from_arrays(x, np.roll(x, -1, axis=1) + noise))) == {
        ((i + 1) % 20, i) for i in range(20)
    }


def test_a_rare_large_effect_is_not_taken_for_outliers():
    x, noise = uniform(400, 4)
    x[:, 1] = x[:, 1] > 0.9
    noise[:, 0] += 500 * x[:, 1]
    estimate = learn(from_arrays(x, noise))
    assert pairs(estimate) == {(1, 0)}
    assert np.diff(predict(estimate, [[0, 0, 0, 0], [0, 1, 0, 0]])[:, 0]) == pytest.approx(500, abs=1)


@pytest.mark.parametrize("players", [10, 150])
def test_neighbours_that_act_only_together(players):
    x, noise = uniform(500, players)
    payoffs = 0.05 * noise
    payoffs[:, 0] += x[:, 1] * x[:, 2]
    payoffs[:, 3] += x[:, 4] * (1 + x[:, 5])
    estimate = learn(from_arrays(x, payoffs))
    assert pairs(estimate) == {(1, 0), (2, 0), (4, 3), (5, 3)}
    assert np.std(predict(estimate, -x)[:, 0] - x[:, 1] * x[:, 2]) < 0.03
    if players == 10:
        pairwise = learn(from_arrays(x, payoffs), pairwise=True)
        assert pairs(pairwise) == {(4, 3)} and "joint_source" not in pairwise


def test_an_edge_of_high_order_alone():
    x, noise = uniform(300, 8)
    noise[:, 0] += 2 * np.cos(3 * np.pi * x[:, 1]) * np.cos(3 * np.pi * x[:, 0])
    assert pairs(learn(from_arrays(x, noise))) == {(1, 0)}


def test_quadratic_payoffs_are_exact_without_noise_and_faint_influence_is_left_out():
    x, _ = uniform(200, 6)
    near, far = np.roll(x, -1, axis=1), np.roll(x, -2, axis=1)
    fresh, _ = uniform(50, 6, seed=1)
    estimate = learn(from_arrays(x, x * near - x**2, bounds=(-1, 1)))
    np.testing.assert_allclose(
        predict(estimate, fresh), fresh * np.roll(fresh, -1, axis=1) - fresh**2, atol=1e-3
    )
    faint = from_arrays(x, near + 0.005 * far)
    assert len(pairs(learn(faint))) == 6 and len(pairs(learn(faint, min_share=0))) == 12


def test_two_levels_interpolate_linearly():
    x, noise = uniform(100, 3)
    x = (x > 0) * 1.0
    estimate = learn(from_arrays(x, 2 * x + x * np.roll(x, 1, axis=1) + 0.001 * noise))
    np.testing.assert_allclose(predict(estimate, [0.5, 0.5, 0.5]), 1.25, atol=0.01)


def test_missing_values_leave_the_graph_unchanged():
    game = generate_game(players=40, seed=2)
    samples, rng = query_oracle(game, samples=500), np.random.default_rng(0)
    for name in ("action", "payoff"):
        samples[name] = samples[name].where(rng.random(samples[name].shape) > 0.03)
    estimate = learn(samples)
    assert score(estimate, game).exact_graph[0] == 1
    assert np.abs(edges(estimate).strength - edges(game).strength).mean() < 0.035
