"""Plots and distances of a game whose players act only through an aggregate."""

from dataclasses import replace

import numpy as np
import pytest

import gamelearn
from gamelearn.graph.distance import utility_error
from gamelearn.model.aggregates import Aggregates
from gamelearn.model.basis import Basis
from gamelearn.model.game import Game
from gamelearn.report.plots.utilities import Surfaces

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


def test_a_member_has_its_shape_and_an_aggregate_its_own_map():
    surfaces, q = Surfaces(market().to_dataset()), np.linspace(0, 1, 41)
    moved = surfaces.moved(0, 1, *surfaces.lines(0), *surfaces.lines(1))
    np.testing.assert_allclose(moved, -np.outer(q - 0.5, q), atol=1e-12)
    assert len(gamelearn.plot_utilities(market().to_dataset(), edges=2).axes) == 2 * (2 + 2)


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
