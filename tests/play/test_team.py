from dataclasses import replace

import numpy as np
import pytest

import gamelearn
from gamelearn.model.game import Game


@pytest.mark.parametrize("decisions", [1, 2])
def test_linear_quadratic_teams_match_the_closed_form(decisions, quadratic_form):
    game = gamelearn.generate_game(players=12, in_degree=4, utility="linear_quadratic", decisions=decisions)
    _, (slope, matrix) = quadratic_form(game)
    best = np.linalg.solve(matrix, -slope)
    assert np.linalg.norm(best.reshape(12, -1), axis=1).max() < 1
    assert np.abs(gamelearn.team_optimum(game)["action"].values.ravel() - best).max() < 1e-8


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["plain", "joint", "log"])
def test_no_grid_point_beats_the_team_optimum(seed, kind):
    game = Game.from_dataset(gamelearn.generate_game(players=3, in_degree=2, seed=seed, order=5))
    if kind == "joint":
        joint = np.random.default_rng(seed).standard_normal((3, 1, 2, 2))
        game = replace(game, joint_source=game.source[:, None].astype(np.int32), joint_coefficient=joint)
    real = np.exp if kind == "log" else np.asarray
    found = gamelearn.team_optimum(game.to_dataset().assign_attrs(log_payoff=int(kind == "log")))
    grid = np.stack(np.meshgrid(*[np.linspace(-1, 1, 41)] * 3), axis=-1).reshape(-1, 3, 1)
    assert found["total"].item() >= real(game.payoffs(grid)).sum(axis=1).max() - 1e-9
    assert found["total"].item() == pytest.approx(real(game.payoffs(found["action"].values)).sum())


def test_a_long_chain_comes_close_to_dynamic_programming():
    game = Game.from_dataset(gamelearn.generate_game(players=200, in_degree=1, order=6))
    game = replace(game, source=np.arange(-1, 199, dtype=np.int32)[:, None])
    game.coefficient[0] = 0
    terms = game.basis(np.linspace(0, 1, 201)[:, None])
    best = np.zeros(len(terms))
    for own, edge in zip(game.own, game.coefficient[:, 0], strict=True):
        best = terms @ own + (terms @ edge @ terms[:, 1:].T + best).max(axis=1)
    assert gamelearn.team_optimum(game.to_dataset())["total"].item() >= 0.998 * best.max()


def test_the_team_moves_an_indifferent_player_but_not_a_held_one(two_players):
    game = two_players(lambda x, y: 1, lambda x, y: y - (x - y / 2) ** 2)
    assert gamelearn.team_optimum(game)["action"].values.ravel() == pytest.approx([1, 0.5])
    assert gamelearn.team_optimum(game, hold={"a": -0.5})["action"].values.ravel() == pytest.approx(
        [-0.5, -0.25]
    )
