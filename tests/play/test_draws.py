import numpy as np
import pytest

import gamelearn


def test_regret_high_allows_for_kinks_that_the_fit_lacks():
    held = []
    for seed in (20, 21):
        game = gamelearn.generate_game(players=15, in_degree=3, utility="classic", seed=seed)
        found = gamelearn.decide(gamelearn.learn(gamelearn.query_oracle(game, samples=300)), game=game)
        held.append((found["true_regret"] <= found["regret_high"])[0, 0].mean())
    assert np.mean(held) >= 0.8


def test_refits_is_the_number_of_draws_behind_the_intervals_of_actions():
    game = gamelearn.generate_game(players=4, in_degree=1, utility="linear_quadratic")
    estimate = gamelearn.learn(gamelearn.query_oracle(game, samples=200))

    def interval(**settings):
        return gamelearn.decide(estimate, settings=settings)["action_interval"]

    assert interval(refits=20).equals(interval())
    assert not interval(refits=40).equals(interval())
    assert interval(refits=0).equals(interval(refits=10))


@pytest.mark.parametrize("height", [0, 1])
def test_a_step_that_the_fit_smooths_over_supports_no_equilibrium(height):
    """With the step, the best response is just past 0.6, and the fit's is near 0.73."""
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 1, (400, 3))
    payoffs = height * (x > 0.6) - x * (0.8 + 0.3 * np.roll(x, 1, axis=1)) + 0.02 * rng.normal(size=x.shape)
    found = gamelearn.decide(gamelearn.learn(gamelearn.from_arrays(x, payoffs, bounds=(0, 1))))
    action = found["action"].values[0, 0, :, 0]
    regret = (action - 0.6 * height) * (0.8 + 0.3 * np.roll(action, 1))
    assert found["supported"][0, 0] == (not height)
    assert ("threshold" in found["verdict"].item()) == height
    assert not height or (regret <= found["regret_high"][0, 0]).all()
