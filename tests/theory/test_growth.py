import numpy as np

from gamelearn import generate_game, learn, query_oracle, score


def exact(players, samples, games):
    shares = []
    for replicate in range(games):
        game = generate_game(players=players, replicate=replicate)
        shares.append(
            score(learn(query_oracle(game, samples=samples), method="lasso"), game).exact_players[0]
        )
    return np.mean(shares)


def test_sixteen_times_the_players_need_less_than_twice_the_samples():
    assert exact(25, 300, games=8) < 0.9 <= exact(400, 600, games=1)
