import numpy as np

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
