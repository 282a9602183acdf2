"""Plots and distances of a game whose players act only through an aggregate."""

from dataclasses import replace

import numpy as np
import pytest

import gamelearn
from gamelearn.graph.distance import utility_error
from gamelearn.model.aggregates import Aggregates
from gamelearn.model.basis import Basis
from gamelearn.model.game import Game
from gamelearn.model.slices import Slices

ACTION = np.array([0.5, 0.5 / 3**0.5])  # an action in [0, 1], in Legendre terms


def market(slope=1.0):
    """Each of three firms earns q (1 − slope × the others' total)."""
    aggregates = Aggregates(
        np.full((3, 1, 1), -1, np.int32), np.zeros((3, 1, 1, 2)), np.ones((3, 1, 1)), np.tile([0.0, 2.0], (3, 1, 1)),
        np.tile(-slope * ACTION[:, None] / 3**0.5, (3, 1, 1, 1)), np.tile(ACTION, (1, 3, 1)),
    )  # fmt: skip
    return Game(
        np.array(list("abc"), object), Basis("legendre", 1), np.tile([0.0, 1.0], (3, 1, 1)),
        np.tile((1 - slope) * ACTION, (3, 1)), np.array([[1], [2], [0]]), np.zeros((3, 1, 2, 1)), aggregates=aggregates,
    )  # fmt: skip


def test_an_aggregate_has_its_own_map():
    assert len(gamelearn.plot_utilities(market().to_dataset(), edges=2).axes) == 2 * (2 + 2)


def tangled(decisions):
    """Five players with edges, terms of two neighbours, and bent aggregates both private and shared."""
    game, random = (
        Game.from_dataset(gamelearn.generate_game(players=5, in_degree=2, decisions=decisions)),
        np.random.default_rng(0),
    )
    size, source = game.basis.size, game.source
    sums = Aggregates(
        source[:, None], random.normal(size=(5, 1, 2, size)), random.normal(size=(5, 1, 1)), np.tile([-9.0, 9.0], (5, 1, 1)),
        random.normal(size=(5, 1, size, 3)), random.normal(size=(1, 5, size)),
    )  # fmt: skip
    joints = {"joint_source": source[:, None], "joint_coefficient": random.normal(size=(5, 1, 2, 2))}
    return replace(game, aggregates=sums, **joints)


@pytest.mark.parametrize("decisions", [1, 2])
def test_slices_are_the_games_payoffs(decisions):
    game, shares = tangled(decisions), np.linspace(0, 1, 5)
    rest = np.random.default_rng(1).uniform(-0.5, 0.5, (5, decisions))
    effects, source, target = Slices(game, game.knots, rest), game.source[3, 1:], np.array([3])
    actions = np.tile(rest, (5, 5, 1, 1))
    actions[:, :, 3, 0] = 2 * shares - 1
    np.testing.assert_allclose(effects.own(shares)[3, 0], game.payoffs(actions[0])[:, 3])
    actions[:, :, source[0], -1] = 2 * shares[:, None] - 1
    payoff = game.payoffs(actions.reshape(25, 5, decisions))[:, 3].reshape(5, 5)
    moved = effects.edges(source, target, shares)[0, -1] @ effects.along(target, shares)[0, 0].T
    assert payoff.std(axis=0).min() > 0.01
    np.testing.assert_allclose(moved, payoff - payoff.mean(axis=0), atol=1e-9)


def test_the_distance_counts_aggregates():
    """E(q s)² is 1/3 × 7/6, and the variance of q (1 − s) is 1/3 × 1/6."""
    assert utility_error(market(), market(1.1)) == pytest.approx(0.1 * 7**0.5, rel=0.01)
    assert utility_error(market(), replace(market(), aggregates=None)) == pytest.approx(1, rel=0.01)


def test_scores_match_the_members_of_a_sum_by_name():
    game = market()
    game.aggregates.shared[0] *= [[1], [2], [4]]
    turned = replace(game.aggregates, shared=game.aggregates.shared[:, [1, 2, 0]])
    other = replace(game, players=game.players[[1, 2, 0]], aggregates=turned)
    assert gamelearn.score(other.to_dataset(), game.to_dataset())["utility_error"].item() < 1e-12
