"""A game with aggregates against its closed form."""

import numpy as np
import pytest

from gamelearn import predict
from gamelearn.model.aggregates import Aggregates, polynomials
from gamelearn.model.basis import Basis
from gamelearn.model.game import Game

ROOT = 3**0.5
ACTION = np.array([0.5, 0.5 / ROOT, 0])  # an action in [0, 1], in Legendre terms


def market(firms=5):
    """Each firm earns q (4 - the others' total), and firm 0 also loses q times the output of firm 1."""
    member, weight = np.full((firms, 1, 1), -1, np.int32), np.zeros((firms, 1, 1, 3))
    member[0], weight[0] = 1, ACTION
    coefficient = np.tile(-ACTION[:, None] / ROOT, (firms, 1, 1, 1))
    aggregates = Aggregates(
        member, weight, np.ones((firms, 1, 1)), np.tile([1.0, 3.0], (firms, 1, 1)), coefficient,
        np.tile(ACTION, (1, firms, 1)),
    )  # fmt: skip
    return Game(
        np.arange(firms).astype(str), Basis("legendre", 2), np.tile([0.0, 1.0], (firms, 1, 1)),
        np.tile(2 * ACTION, (firms, 1)), np.full((firms, 1), -1), np.zeros((firms, 1, 3, 2)), aggregates=aggregates,
    ).to_dataset()  # fmt: skip


def test_payoffs_are_those_of_the_closed_form_also_beyond_the_range():
    q = np.random.default_rng(0).random((200, 5))
    expected = q * (4 - q.sum(axis=1, keepdims=True) + q)
    expected[:, 0] -= q[:, 0] * q[:, 1]
    np.testing.assert_allclose(predict(market(), q), expected, atol=1e-12)


@pytest.mark.parametrize("derivative", [1, 2])
def test_derivatives_are_those_of_finite_differences(derivative):
    level = np.array([-1.7, -0.6, 0.1, 0.95, 1.2])
    up, down = (polynomials(level + step, 6, derivative - 1) for step in (1e-6, -1e-6))
    np.testing.assert_allclose(polynomials(level, 6, derivative), (up - down) / 2e-6, atol=1e-5)
