import numpy as np
import pytest

import gamelearn
from benchmarks import price_game
from gamelearn.model.schema import join
from gamelearn.settings.play import PlaySettings


def cournot(actions):
    """Two firms with demand 3 − x − y, on [0, 2]: each makes 1 alone, and together they would make 1.5."""
    quantity = actions.reshape(len(actions), 2)
    return quantity * (3 - quantity.sum(axis=1, keepdims=True))


def decide(game, /, settings=None, **options):
    """Without intervals, which alone need samples."""
    return gamelearn.decide(game, game, settings, **options).squeeze("replicate")


@pytest.fixture
def duopoly(two_players):
    return two_players(lambda x, y: (x + 1) * (1 - x - y), knots=np.tile([0.0, 2.0], (2, 1, 1)))


def test_cournot_matches_the_textbook(duopoly):
    found = decide(duopoly, {"what_if": {"leader": {"a": "1.5"}}}, game=duopoly)
    assert found["action"].values.ravel() == pytest.approx([1, 1])
    assert found["team_action"].sum() == pytest.approx(1.5)
    assert found["price_of_anarchy"] == pytest.approx(9 / 8)
    assert found["what_if_action"].sel(scenario="leader").values.ravel() == pytest.approx([1.5, 0.75])
    assert found["what_if_held"].values.tolist() == [[True, False]]
    assert found["what_if_gain"].item() == pytest.approx(-5 / 16) == found["what_if_true_gain"].item()
    assert found["team_true_gain"] == pytest.approx(1 / 4)
    assert found["checked_in"] == "true game" and found["true_regret"].max() == 0


def test_the_simulator_is_asked_once_and_its_answers_are_kept_apart(duopoly):
    asked = []
    found = decide(duopoly, simulate=lambda x: asked.append(len(x)) or 2 * cournot(x))
    assert asked == [2] and found["checked_in"] == "simulator"
    assert (found["team_total"], found["team_true_total"]) == pytest.approx((2.25, 4.5))
    with pytest.raises(gamelearn.InputError, match="shape"):
        decide(duopoly, simulate=lambda x: x)


def test_the_price_of_anarchy_uses_the_worst_equilibrium(two_players):
    assert decide(two_players(lambda x, y: 1 + x * y))["price_of_anarchy"] == pytest.approx(2)


@pytest.mark.parametrize(
    ("payoffs", "reason"),
    [
        ((lambda x, y: -((x - y) ** 2), lambda x, y: (x - y) ** 2), "no pure equilibrium"),
        ((lambda x, y: y - x**2 - 1,), "not positive"),
    ],
)
def test_an_undefined_price_of_anarchy_has_a_reason(two_players, payoffs, reason):
    found = decide(two_players(*payoffs))
    assert np.isnan(found["price_of_anarchy"]) and reason in found["anarchy_reason"].item()


def test_a_scenario_moves_to_the_nearest_stable_equilibrium():
    game = gamelearn.generate_game(players=6, in_degree=2, seed=1)
    found = decide(game)
    same = decide(game, {"what_if": {"same": {"p0": found["action"][0, 0].item()}}})
    assert found["stable"][0]
    np.testing.assert_allclose(same["what_if_action"][0], found["action"][0], atol=1e-6)


def test_replicates_with_different_numbers_of_equilibria_join(two_players):
    games = [
        two_players(lambda x, y: x**2).assign_coords(replicate=[0]),
        two_players(lambda x, y: x),
    ]
    games[1] = games[1].assign_coords(replicate=[1])
    both = join([gamelearn.decide(one, one, game=one) for one in games], "replicate")
    assert both["is_equilibrium"].sum("equilibrium").values.tolist() == [4, 1]
    assert np.isnan(both["action"][1, 1:]).all()
    assert all("long_name" in variable.attrs for variable in both.variables.values())


def test_scenarios_are_checked_and_named_in_errors(duopoly):
    assert PlaySettings.parse({"what_if": {1: {7: ["1", 2]}}}).what_if == {"1": {"7": [1.0, 2.0]}}
    with pytest.raises(gamelearn.InputError, match=r"what_if\.war: there is no player 'c'"):
        decide(duopoly, {"what_if": {"war": {"c": 1}}})


def test_a_learned_price_equilibrium_holds_in_the_true_market():
    assert price_game.regrets(seed=0).max() <= 0.01
