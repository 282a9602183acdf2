"""`solve` against closed forms and brute force."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import gamelearn
from gamelearn import InputError
from gamelearn.seek.goal import Goal
from gamelearn.seek.markets import pools
from gamelearn.seek.rounds import Advice


def ring(actions):
    """Best responses are `pull + 0.4 * next player`."""
    x = actions[..., 0]
    return x * (np.linspace(-0.4, 0.9, x.shape[1]) + 0.4 * np.roll(x, -1, 1)) - x**2 / 2


def regret(function, found, low, high):
    """The worst, as a share of the range of the payoff, on a fine grid."""
    x, shares = found["action"].values[0], []
    for i in range(len(x)):
        rows = np.tile(x, (2002, 1, 1))
        rows[1:, i, 0] = np.linspace(low, high, 2001)
        values = function(rows)[:, i]
        shares.append((np.nanmax(values) - values[0]) / (np.nanmax(values) - np.nanmin(values)))
    return max(shares)


def counted(function):
    def wrapped(actions):
        wrapped.rows += actions.reshape(len(actions), -1).tolist()
        return function(actions)

    wrapped.rows = []
    return wrapped


def test_an_equilibrium_with_a_player_on_its_bound_is_checked_in_fewer_calls_than_three_gradients():
    function = counted(ring)
    found = gamelearn.solve(function, players=30)
    x, asked = found["action"].values.ravel(), np.array(function.rows)
    assert found["converged"].item()
    assert regret(ring, found, -1, 1) < 1e-4
    assert x.max() == 1
    assert found["calls"].item() == len(asked) == len(np.unique(asked, axis=0)) < 3 * 31
    assert x.tolist() in function.rows
    np.testing.assert_array_equal(found["payoff"].values, ring(x[None, :, None]))
    for i in range(30):  # both ends were really tried, while the one neighbour stayed near
        stayed = np.abs(asked - x)[:, (i + 1) % 30] < 0.25
        assert asked[stayed, i].min() < -0.97 < 0.97 < asked[stayed, i].max()


def test_a_market_that_everyone_moves_has_its_closed_form():
    cost = np.linspace(0, 0.1, 20)
    found = gamelearn.solve(lambda q: q[..., 0] * (3 - q.sum(1) - cost), players=20, bounds=(0, 0.5))
    assert found["converged"].item()
    np.testing.assert_allclose(found["action"].values.ravel(), (3 + cost.sum()) / 21 - cost, atol=5e-3)


@pytest.mark.parametrize(
    ("settings", "groups"),
    [({"owners": {"north": [0, 1], "south": [2, 3]}}, [0, 0, 1, 1, 2]), ({"seek": "team_optimum"}, [0] * 5)],
)
def test_owners_count_their_other_players(settings, groups):
    def profit(actions):
        p = actions[..., 0]
        return p * (1 - p + 0.1 * (p.sum(1, keepdims=True) - p))

    others = 0.1 * (1 - np.eye(5))
    exact = np.linalg.solve(2 * np.eye(5) - others * (1 + np.equal.outer(groups, groups)), np.ones(5))
    found = gamelearn.solve(profit, players=5, bounds=(0, 1), baseline=0.2, **settings)
    assert found["converged"].item()
    np.testing.assert_allclose(found["action"].values.ravel(), exact, atol=0.01)
    np.testing.assert_allclose(found["baseline_payoff"], 0.2 * 0.88)


def test_several_decisions_with_bounds_of_their_own():
    def payoffs(x):
        return (
            -((x[..., 0] - 0.2 - 0.5 * x[:, ::-1, 0]) ** 2) - ((x[..., 1] - 100 - 50 * x[..., 0]) / 100) ** 2
        )

    found = gamelearn.solve(
        payoffs, players=["a", "b"], decisions=2, bounds=dict.fromkeys("ab", ((0, 1), (100, 200)))
    )
    assert found["converged"].item()
    np.testing.assert_allclose(found["action"].values[0], [[0.4, 120]] * 2, rtol=0.05)


def test_a_narrow_better_peak_is_not_missed():
    def payoffs(actions):
        x = actions[..., 0]
        return 0.4 * np.exp(-(((x - 0.87) / 0.05) ** 2)) * [1, 0, 0] - (x - 0.3 - 0.2 * np.roll(x, 1, 1)) ** 2

    found = gamelearn.solve(payoffs, players=3, bounds=(0, 1))
    assert found["converged"].item()
    assert regret(payoffs, found, 0, 1) < 1e-4


def test_the_tip_of_a_kink_is_within_the_tolerance():
    def payoffs(actions):  # the smooth best lies just past a tax, so the best is at the tax
        x = actions[..., 0]
        return -((x - 0.62) ** 2) - 0.3 * np.maximum(x - [0.5, 0.57, 0.7], 0) + 0.2 * np.roll(x, 1, 1)

    found = gamelearn.solve(payoffs, players=3, bounds=(0, 1))
    assert found["converged"].item()
    gains = payoffs(np.array([[[0.5], [0.57], [0.62]]])) - payoffs(found["action"].values)
    own = gains[0] - 0.2 * np.roll([0.5, 0.57, 0.62] - found["action"].values.ravel(), 1)
    assert np.all(own < 1e-4 * 0.38)  # the range of each own effect is at least that


@pytest.mark.parametrize(("seed", "tolerance"), [(2, 1e-4), (3, 1e-6)])
def test_a_kept_call_beside_a_kink_neither_stalls_nor_passes_falsely(seed, tolerance):
    caps = np.random.default_rng(seed).uniform(0.2, 0.6, seed)

    def payoffs(actions):  # each is best off at its cap
        x = actions[..., 0]
        return np.minimum(x, caps) * (1.5 - 0.4 * np.roll(x, 1, 1)) - 0.5 * x

    found = gamelearn.solve(payoffs, players=seed, bounds=(0, 1), tolerance=tolerance, samples=250, seed=seed)
    x = found["action"].values
    gains = np.diag(payoffs(np.where(np.eye(seed)[..., None], caps[:, None], x))) - payoffs(x)[0]
    assert np.all(gains <= found["regret_high"].values[0] + 1e-6)
    assert found["converged"].item() == (tolerance == 1e-4)


def test_it_says_so_where_no_pure_equilibrium_exists():
    def chase(x):
        return (x[:, 0] - x[:, 1]) ** 2 * [-1, 1]

    found = gamelearn.solve(chase, players=2, bounds=(0, 1), samples=70)
    assert not found["converged"].item()
    assert "no pure equilibrium" in found["verdict"].item()
    assert (found["regret"] / found["regret_unit"]).max().item() == pytest.approx(
        regret(chase, found, 0, 1), rel=0.2
    )
    assert regret(chase, found, 0, 1) < 0.35  # the least on a fine grid is 0.25


def test_noise_is_measured_and_bounds_the_regret():
    rng = np.random.default_rng(0)
    found = gamelearn.solve(lambda x: rng.normal(ring(x), 0.02), players=6, samples=120)
    assert not found["converged"].item()
    assert found["calls"].item() == 120
    np.testing.assert_allclose(found["noise"], 0.02, rtol=0.3)
    assert regret(ring, found, -1, 1) < (found["regret_high"] / found["regret_unit"]).max() < 0.03
    assert 0.2 < (found["regret"] / found["regret_unit"]).max() / regret(ring, found, -1, 1) < 5


@pytest.mark.parametrize("seed", [0, 1])
def test_the_bound_under_noise_holds_at_a_kink(seed):
    def payoffs(actions):
        x = actions[..., 0]
        return -((x - 0.75) ** 2) - 0.8 * np.maximum(x - np.linspace(0.4, 0.6, 4), 0) + 0.2 * np.roll(x, 1, 1)

    rng = np.random.default_rng(seed)
    found = gamelearn.solve(lambda x: rng.normal(payoffs(x), 0.002), players=4, bounds=(0, 1), samples=150)
    assert regret(payoffs, found, 0, 1) < (found["regret_high"] / found["regret_unit"]).max() < 0.05


def test_a_baseline_that_fails_does_not_make_ripples_count_as_noise():
    def payoffs(actions):
        failed = np.abs(actions).max((1, 2))[:, None] < 0.01
        return np.where(failed, np.nan, ring(actions) + 0.02 * np.sin(40 * actions.sum(1)))

    assert (gamelearn.solve(payoffs, players=4, samples=50)["noise"] == 0).all()


def test_each_market_is_found_from_the_first_round():
    rng = np.random.default_rng(3)
    market, skill = rng.integers(4, size=160), rng.uniform(0.7, 1.3, 160)
    task = Goal(
        "equilibrium", list(map(str, range(160))), np.tile([0, 1], (160, 1, 1)), 1e-4, None, None, 0, 0
    ).task
    x = Advice(task, np.zeros((0, 160)), np.zeros((0, 160))).batch()
    payoffs = (0.2 + x) * np.exp(-(skill * x) @ np.equal.outer(market, market) / 40) - x**2
    everyone, *groups = pools(task, x, payoffs) > 0
    assert everyone.all()
    assert sorted(map(tuple, groups)) == sorted(tuple(market == k) for k in range(4))
    assert len(pools(task, x, ring(x[..., None]))) == 1


def test_the_team_stops_at_the_edge_of_failures():
    def payoffs(actions):
        x = actions[..., 0]
        return np.where(x[:, :1] > 0.6, np.nan, -((x - [0.9, 0.3, 0.7]) ** 2))

    found = gamelearn.solve(payoffs, players=3, bounds=(0, 1), seek="team_optimum", samples=100)
    assert np.isfinite(found["payoff"]).all()
    np.testing.assert_allclose(found["action"].values.ravel(), [0.6, 0.3, 0.7], atol=0.02)


def test_units_a_fixed_action_and_indifferent_players_do_no_harm():
    def payoffs(x):
        return (
            ring(x / 1e6) * [1e-9, 1e9, 0, 1, 0]
            + [0, 1e10, 5, 0, 0]
            + np.sin(x[:, 0] / 1e6) * [0, 0, 0, 0, 1]
        )

    found = gamelearn.solve(payoffs, players=5, bounds=[(-1e6, 1e6)] * 3 + [(5e5, 5e5), (0, 1)])
    x = found["action"].values.ravel() / 1e6
    assert found["converged"].item()
    np.testing.assert_allclose(x[[0, 1, 3]], [-0.4 + 0.4 * x[1], -0.075 + 0.4 * x[2], 0.5], atol=0.02)


@pytest.mark.parametrize("samples", [1, 5])
def test_too_few_calls_claim_nothing(samples):
    found = gamelearn.solve(ring, players=3, samples=samples)
    assert (found["calls"].item(), found["converged"].item()) == (samples, False)
    assert found["regret"].isnull().all()


@pytest.mark.parametrize(
    ("function", "settings", "message"),
    [
        (ring, {"seek": "equilibria"}, "Did you mean 'equilibrium'"),
        (ring, {"baseline": 2}, "baseline: 2 for player '0' is outside"),
        (ring, {"owners": {"firm": [7]}}, "no player '7'"),
        (ring, {"players": 5000}, "limited to 4,000"),
        (lambda x: ring(x) * [1, np.nan, 1], {}, "player '1' is NaN in all"),
    ],
)
def test_bad_input_is_named(function, settings, message):
    with pytest.raises(InputError, match=message):
        gamelearn.solve(function, **{"players": 3} | settings)


def test_suggest_gives_the_rounds_of_solve():
    found = gamelearn.solve(ring, players=4, bounds=(0, 1), seed=3).isel(replicate=0)
    actions, payoffs, ends = (
        found[name].values for name in ("sample_action", "sample_payoff", "round_calls")
    )
    for start, stop in pairwise(ends):
        samples = gamelearn.from_arrays(actions[:start], payoffs[:start], bounds=(0, 1))
        np.testing.assert_array_equal(gamelearn.suggest(samples, seed=3), actions[start:stop])


def test_batches_by_hand_with_rounded_actions_reach_the_equilibrium():
    actions = np.random.default_rng(0).uniform(-1, 1, (15, 5, 1))
    for _ in range(8):
        proposed = gamelearn.suggest(gamelearn.from_arrays(actions, ring(actions), bounds=(-1, 1)), batch=20)
        assert proposed.shape == (20, 5, 1)
        if proposed.attrs["converged"]:
            break
        actions = np.r_[actions, proposed.values.round(3)]
    assert proposed.attrs["converged"]
    assert regret(ring, {"action": proposed[:1].copy(data=actions[[proposed.attrs["best"]]])}, -1, 1) < 1e-4


def test_an_own_effect_that_the_others_drown_is_not_taken_for_indifference():
    def payoffs(actions):
        x = actions[..., 0]
        return -((x - 0.83) ** 2) + 2e5 * np.roll(x, 1, 1)

    found = gamelearn.solve(payoffs, players=3, bounds=(0, 1))
    assert not found["converged"].item()
    assert "cannot be told" in found["verdict"].item()
    assert np.isnan(found["regret_high"]).all()
    assert found["calls"].item() < 200


def test_a_repetition_that_agrees_by_chance_does_not_hide_the_noise():
    rng = np.random.default_rng(1)

    def payoffs(actions):
        noise = rng.normal(0, 0.02, actions.shape[:2])
        noise[np.abs(actions).max((1, 2)) < 1e-4, :2] = 0
        return ring(actions) + noise

    found = gamelearn.solve(payoffs, players=6, samples=80)
    np.testing.assert_allclose(found["noise"], 0.02, rtol=0.4)


def test_suggestions_allow_for_the_controls_of_a_table():
    rng = np.random.default_rng(0)
    season = rng.normal(size=(80, 1))
    x = rng.uniform(-1, 1, (80, 3)) / 2 + np.tanh(season) / 2
    table = pd.DataFrame(np.ndindex(x.shape), columns=["sample", "player"]).assign(
        action=x.ravel(), payoff=(-((x - 0.2) ** 2) + season).ravel(), season=season.repeat(3)
    )
    batch = gamelearn.suggest(gamelearn.read_table(table, controls=["season"], time=False), batch=2)
    np.testing.assert_allclose(batch[0], 0.2, atol=0.03)


def test_the_mixed_equilibrium_of_an_inspection_game():
    def payoffs(actions):
        cheat, inspect = actions[..., 0].T
        return np.c_[cheat * (3 - 10 * inspect), inspect * (50 * cheat - 5) - 20 * cheat]

    found = gamelearn.solve(payoffs, players=2, bounds=(0, 1), samples=120)
    assert found["converged"].item()
    np.testing.assert_allclose(found["action"].values.ravel(), [0.1, 0.3], atol=1e-3)


@pytest.mark.parametrize("seed", [12, 20])
def test_a_trial_that_beats_the_answer_by_a_hair_is_not_passed_over(seed):
    def pull(x):
        return (np.roll(x, 1, -1) + np.roll(x, -1, -1)) / 8

    ideal, smooth = 0.1 + 0.3 * np.random.default_rng(seed).uniform(0.25, 0.6, 8), np.zeros(8)
    for _ in range(50):
        smooth = ideal + pull(smooth)
    level = 10 / 11  # one of those that the check tries
    height = 1.003 * (level - smooth) ** 2 * (np.arange(8) == 3)

    def payoffs(actions):
        x = actions[..., 0]
        return height * np.exp(-(((x - level) / 0.03) ** 2)) - (x - ideal - pull(x)) ** 2

    found = gamelearn.solve(payoffs, players=8, bounds=(0, 1), samples=250, seed=seed)
    assert found["converged"]
    assert regret(payoffs, found, 0, 1) <= 1e-4
