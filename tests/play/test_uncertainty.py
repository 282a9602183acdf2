"""Intervals, support and advice, against games whose answers are known."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.signal import lfilter

import gamelearn
from gamelearn import learn
from gamelearn.estimate.mistyped import mistyped
from gamelearn.estimate.reference import VARIABLES
from gamelearn.graph.export import actions_table

NASH = 3 / 7


def payoffs(actions):
    """Each player wants 0.3 more than 0.3 of its neighbour's action, and likes that action high."""
    own = actions.reshape(len(actions), -1)
    other = np.roll(own, 1, axis=1)
    return 2 + other / 2 - 2 * (own - 0.3 - 0.3 * other) ** 2


def market(rows, players=6, noise=0.05, low=0.0, high=1.0, **options):
    rng = np.random.default_rng(0)
    actions = rng.uniform(low, high, (rows, players))
    return gamelearn.from_arrays(
        actions, payoffs(actions) + noise * rng.standard_normal(actions.shape), **options
    )


def decide(samples, settings=None, **options):
    return gamelearn.decide(learn(samples), None, settings, **options).isel(
        replicate=0, equilibrium=0, decision=0
    )


def holds(interval, truth):
    return ((interval.sel(bound="low") <= truth) & (truth <= interval.sel(bound="high"))).values


def width(interval):
    return interval.diff("bound").mean().item()


@pytest.fixture(scope="module")
def estimate():
    return learn(market(200))


def test_intervals_hold_the_truth_and_narrow_with_more_samples():
    few, many = (decide(market(rows, players=24), simulate=payoffs) for rows in (150, 1500))
    for found in (few, many):
        assert found["supported"] and found["team_supported"]
        assert holds(found["action_interval"], NASH).mean() >= 0.75
        assert holds(found["team_payoff_interval"], found["team_true_payoff"]).mean() >= 0.75
        assert found["team_gain_interval"].sel(bound="low") > 0
        action = found["action"].values
        assert np.mean(2 * (action - 0.3 - 0.3 * np.roll(action, 1)) ** 2 <= found["regret_high"]) >= 0.75
    assert width(many["action_interval"]) < min(0.03, width(few["action_interval"]) / 2)


def test_samples_that_are_not_kept_still_count():
    kept, more = (width(decide(market(rows, players=3))["payoff_interval"]) for rows in (4000, 36_000))
    assert more / kept == pytest.approx(1 / 3, rel=0.3)


def test_shared_shocks_widen_the_intervals():
    rng = np.random.default_rng(0)
    actions = rng.random((60, 3)).repeat(10, axis=0) + 0.01 * rng.random((600, 3))
    noise = 0.05 * rng.standard_normal((60, 3)).repeat(10, axis=0)
    samples = gamelearn.from_arrays(actions, payoffs(actions) + noise)
    clustered = learn(samples.assign(cluster=(("replicate", "sample"), np.arange(600)[None] // 10)))
    assert clustered["effective_samples"].values == pytest.approx(60, rel=0.2)


def test_noise_that_drifts_under_random_actions_counts_as_fewer_samples():
    rng = np.random.default_rng(0)
    actions, noise = rng.random((400, 3)), lfilter([0.02], [1, -0.9], rng.standard_normal((400, 3)), axis=0)
    drifting = learn(gamelearn.from_arrays(actions, payoffs(actions) + noise))
    assert np.all(np.abs(np.log2(drifting["effective_samples"] / (400 * 0.1 / 1.9))) < 1)


def test_the_lassos_intervals_allow_for_its_shrinkage():
    found = gamelearn.decide(learn(market(400), method="lasso", penalty=0.1), simulate=payoffs).squeeze()
    assert holds(found["team_total_interval"], found["team_true_total"])


def test_predictions_have_intervals_and_stop_far_from_the_samples(estimate):
    actions = np.random.default_rng(1).random((200, 6))
    found, truth = gamelearn.predict(estimate, actions, interval=True), payoffs(actions)
    assert ((found["low"] <= truth) & (truth <= found["high"])).mean() > 0.85 and found[
        "supported"
    ].mean() > 0.9
    assert (found["high"] - found["low"]).mean() < 0.07
    with pytest.warns(UserWarning, match="player '2'"):
        far = gamelearn.predict(estimate, [0.5, 0.5, 200, 0.5, 0.5, 0.5], interval=True)
    assert np.isnan(far.values[0]).tolist() == (~far["supported"].values[0]).tolist() == [0, 0, 1, 1, 0, 0]


def test_a_held_action_is_certain_and_the_reply_is_not(estimate):
    found = gamelearn.decide(estimate, settings={"what_if": {"high": {"0": 0.9}}}).squeeze()
    assert found["what_if_action_interval"][0].values == pytest.approx(0.9)
    assert 0 < width(found["what_if_action_interval"][1]) < 0.2
    assert found["what_if_action"][1] == pytest.approx(0.57, abs=0.06)


def test_an_estimate_of_the_first_release_is_judged_by_its_samples(estimate):
    old = estimate.drop_vars(set(VARIABLES) - {"action_range"})
    assert (
        "supported" not in gamelearn.equilibria(old)
        and "unknown" in gamelearn.equilibria(old)["verdict"].item()
    )
    xr.testing.assert_identical(gamelearn.decide(old, market(200)), gamelearn.decide(estimate))


def test_an_equilibrium_far_from_every_sample_is_a_guess():
    """Ten bidders for a prize of 100 all bid 9, and every sample's total is far above 90."""
    bids = np.random.default_rng(1).uniform(0.5, 50, (200, 10))
    found = decide(gamelearn.from_arrays(bids, 100 * bids / bids.sum(axis=1, keepdims=True) - bids))
    assert not found["supported"] and not found["stable"] and np.isnan(found["price_of_anarchy"])
    assert (
        found["verdict"].item().startswith("Cannot tell where play settles")
        and "lower for 10" in found["verdict"].item()
    )
    assert found["team_supported"] and found["team_action"].sum() < found["baseline_action"].sum()


def test_a_straight_aggregate_is_followed_past_its_samples():
    """Ten Cournot firms each make 0.25, and hardly a sample's total is that low."""
    rng = np.random.default_rng(0)
    q = rng.random((200, 10))
    found = decide(
        gamelearn.from_arrays(q, q * (2.75 - q.sum(axis=1, keepdims=True)) + rng.normal(0, 0.01, q.shape))
    )
    assert found["supported"] and found["action"].values == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize("bounds", [None, (0, 1), (0.7, 1)])
def test_the_end_of_the_samples_is_no_equilibrium_unless_it_is_a_bound(bounds):
    found = decide(market(100, players=3, noise=0.002, low=0.7, bounds=bounds))
    assert found["supported"] == (bounds == (0.7, 1))
    assert found["supported"] or "Sample beyond" in found["verdict"].item()


@pytest.mark.parametrize("players", [4, 40])
def test_the_team_keeps_a_relation(players):
    """Shares go in proportion to the squared weights."""
    shares, weight = np.random.default_rng(0).dirichlet(np.full(players, 4), 60), np.linspace(1, 1.3, players)
    found = decide(gamelearn.from_arrays(shares, weight * np.sqrt(shares)))
    assert found["team_action"].sum() == pytest.approx(1, abs=0.003)
    assert found["team_action"].values == pytest.approx(weight**2 / np.sum(weight**2), rel=0.1)


@pytest.mark.parametrize(
    ("fails", "least"),
    [
        (lambda x: x.sum(axis=-1) > 2.6, 2.3),
        (lambda x: x[..., 1] > 0.7, 3.5),
        (lambda x: x[..., 0] * x[..., 1] > 0.5, 3.1),
    ],
)
def test_the_team_stays_where_the_simulator_works(fails, least):
    x = np.random.default_rng(0).random((200, 4))
    best = decide(gamelearn.from_arrays(x, np.where(fails(x)[:, None], np.nan, x)))["team_action"].values
    assert not fails(best) and best.sum() > least


def test_payoffs_missing_at_random_rule_nothing_out():
    x, lost = np.random.default_rng(0).random((2, 200, 4))
    assert decide(gamelearn.from_arrays(x, np.where(lost < 0.05, np.nan, x)))["team_action"].min() > 0.97


def test_an_action_with_few_levels_gets_one():
    """The best action, 0.4, was never played. The second player's is continuous."""
    rng = np.random.default_rng(0)
    x = np.c_[rng.choice([0.1, 0.3, 0.9], 90), rng.random(90)]
    found = decide(gamelearn.from_arrays(x, -((x - 0.4) ** 2)))
    for name in ("action", "team_action"):
        assert found[name].values == pytest.approx([0.3, 0.4], abs=1e-3)


def test_only_isolated_extremes_are_mistyped():
    actions = np.random.default_rng(0).lognormal(size=(400, 3))
    actions[:, 2], actions[7, 0], actions[9, 2] = 0, 500, 1
    assert np.argwhere(mistyped(actions)).tolist() == [[7, 0]]


def test_the_baseline_is_kept_where_no_gain_is_credible():
    rng = np.random.default_rng(0)
    x = rng.random((150, 4))
    found = decide(gamelearn.from_arrays(x, -4 * (x - 0.5) ** 2 + 0.2 * rng.standard_normal(x.shape)))
    assert found["advice"] == "baseline"
    assert found["team_action"].values == pytest.approx(x.mean(axis=0))


def test_gains_are_given_over_the_baseline(estimate):
    found = gamelearn.decide(estimate, baseline={"0": 0.1, "1": 0.2}).squeeze()
    today, best = (payoffs(found[name].values[None]).sum() for name in ("baseline_action", "team_action"))
    assert found["baseline_action"].values == pytest.approx([0.1, 0.2, 0.5, 0.5, 0.5, 0.5], abs=0.05)
    assert found["advice"] == "team optimum" and holds(
        found["team_gain_over_baseline_interval"], best - today
    )
    outside = gamelearn.decide(estimate, baseline=5).squeeze()
    assert not outside["baseline_supported"] and np.isnan(outside["team_gain_over_baseline"])


def test_a_check_counts_every_player_and_overrules(estimate):
    unfitted = estimate.copy(deep=True)
    unfitted["status"][0, 0] = "failed"
    found = gamelearn.decide(unfitted, simulate=payoffs).squeeze()
    assert found["team_true_total"] == pytest.approx(payoffs(found["team_action"].values[None]).sum())
    for simulate, check in [
        (lambda x: -payoffs(x), "outside its interval"),
        (lambda x: np.where(x[..., 0] > 0.55, np.nan, payoffs(x)), "failed"),
    ]:
        found = gamelearn.decide(estimate, baseline=0.3, simulate=simulate).squeeze()
        assert found["team_check"] == check and not found["team_supported"] and found["advice"] == "baseline"


def test_owners_settle_where_their_summed_payoffs_say(estimate):
    """An owner of all is the team. Of a pair, the first is 1/8 higher than it would be alone, for the second's sake."""
    whole = gamelearn.decide(estimate, owners={"all": list("012345")}).squeeze()
    assert whole["action"].values == pytest.approx(whole["team_action"].values, abs=1e-4)
    pairs = gamelearn.equilibria(estimate, owners={"a": [0, 1], "b": [2, 3], "c": [4, 5]}).squeeze()
    first = (0.3 + 0.125 + 0.09) / (1 - 0.09)
    assert pairs["supported"] and pairs["action"].values == pytest.approx(
        [first, 0.3 + 0.3 * first] * 3, abs=0.04
    )


def test_a_table_of_logs_gives_decisions_in_its_own_units():
    """Profit is price·exp(−price / 2)·rival^0.3, so each firm charges 2."""
    rng = np.random.default_rng(0)
    price = rng.uniform(1, 4, (200, 2))
    profit = price * np.exp(-price / 2 + 0.01 * rng.standard_normal(price.shape)) * price[:, ::-1] ** 0.3
    sample, player = np.indices(price.shape).reshape(2, -1)
    table = pd.DataFrame(
        {"sample": sample, "player": player, "action": price.ravel(), "payoff": profit.ravel()}
    )
    found = gamelearn.decide(learn(gamelearn.read_table(table, log=["action", "payoff"])))
    advice = actions_table(found)
    assert advice["baseline"].values == pytest.approx(price.mean(axis=0))
    assert advice[["equilibrium_low", "equilibrium_high"]].values == pytest.approx(2, abs=0.15)
    assert advice["advice"].values == pytest.approx(2.6, abs=0.1)
    assert found["total_interval"].values == pytest.approx(4 / np.e * 2**0.3, rel=0.03)


@pytest.mark.parametrize("scale", [1e-160, 1e160])
def test_the_units_of_payoffs_change_nothing(estimate, scale):
    scaled = (
        "own_coefficient",
        "coefficient",
        "joint_coefficient",
        "aggregate_coefficient",
        "strength",
        "payoff_sd",
    )
    found = gamelearn.decide(
        estimate.assign({name: estimate[name] * scale for name in scaled if name in estimate})
    )
    plain = gamelearn.decide(estimate)
    assert found["supported"].all()
    np.testing.assert_allclose(found["team_gain_interval"] / scale, plain["team_gain_interval"], rtol=1e-3)


def test_players_need_not_have_the_same_decisions():
    """Each decision is best at its own number, in tenths."""
    rng, rows = np.random.default_rng(0), []
    for player, numbers in {"a": [2], "b": [3, 4, 5], "c": [6, 7]}.items():
        x = rng.random((120, len(numbers)))
        payoff = -np.sum((x - np.array(numbers) / 10) ** 2, axis=1)
        rows += [
            (s, player, f"good {k}", x[s, d], payoff[s]) for s in range(120) for d, k in enumerate(numbers)
        ]
    samples = gamelearn.read_table(
        pd.DataFrame(rows, columns=["sample", "player", "decision", "action", "payoff"])
    )
    assert not samples.attrs["notes"]
    estimate = learn(samples)
    advice = actions_table(gamelearn.decide(estimate))
    assert advice["decision"].tolist() == [f"good {k}" for k in range(2, 8)]
    assert advice["equilibrium"].values == pytest.approx(np.arange(2, 8) / 10, abs=1e-3)
    again = actions_table(gamelearn.decide(estimate, baseline=advice.assign(baseline=np.arange(1, 7) / 10)))
    assert again["baseline"].values == pytest.approx(np.arange(1, 7) / 10)


def test_a_gain_that_is_certain_short_of_the_rim_of_the_samples_is_advised():
    """The total is 100 less the bids, and the fit is least sure where all bids are low."""
    bids = np.random.default_rng(4).uniform(0.2, 2, (150, 4))
    found = decide(gamelearn.from_arrays(bids, 100 * bids / bids.sum(axis=1, keepdims=True) - bids))
    gain = (found["baseline_action"] - found["team_action"]).sum()
    assert found["advice"] == "team optimum" and gain > 1
    assert holds(found["team_gain_over_baseline_interval"], gain)


def test_the_price_of_anarchy_counts_every_player_that_the_simulator_pays():
    def simulate(actions):
        return np.where(np.arange(4) == 3, 50, payoffs(actions))

    actions = np.random.default_rng(0).random((60, 4))
    found = decide(gamelearn.from_arrays(actions, simulate(actions), bounds=(0, 1)), simulate=simulate)
    team, nash = (simulate(found[name].values[None]).sum() for name in ("team_action", "action"))
    assert found["price_of_anarchy"] == pytest.approx(team / nash) and team > nash


def test_a_sum_that_does_not_bend_is_followed_past_its_samples():
    """A linear-quadratic game of all with all. Its equilibrium's sum lies five sd from the samples' mean."""
    rng, others = np.random.default_rng(206), ~np.eye(20, dtype=bool)
    weights = np.zeros((20, 20))
    weights[others] = rng.uniform(0.3, 0.75, 380) / 19
    bias, actions = rng.uniform(0.35, 0.45, 20), rng.random((200, 20))
    paid = actions * (bias + actions @ weights.T - actions / 2)
    paid += 0.02 * paid.std(axis=0) * rng.standard_normal(paid.shape)
    found = gamelearn.equilibria(learn(gamelearn.from_arrays(actions, paid, bounds=(0, 1)))).squeeze()
    assert found["supported"]
    assert found["action"].values == pytest.approx(np.linalg.solve(np.eye(20) - weights, bias), abs=0.03)


@pytest.mark.parametrize(("effect", "supported"), [(0, False), (3, True)])
def test_a_choice_between_two_levels_is_supported_only_if_they_differ(effect, supported):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, (60, 3))
    found = gamelearn.equilibria(
        gamelearn.learn(gamelearn.from_arrays(x, effect * x + rng.normal(size=x.shape)))
    )
    assert found["supported"].item() == supported
