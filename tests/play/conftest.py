from dataclasses import replace

import numpy as np
import pytest

from gamelearn.games.utilities import project
from gamelearn.model.basis import Basis
from gamelearn.model.game import Game


@pytest.fixture
def two_players():
    """Make the game of players a and b on [-1, 1] from their payoffs, each a polynomial of (own, other)."""

    def make(first, second=None, **changes):
        basis = Basis("legendre", 4)
        shapes = [lambda x, y, f=f: f(x, y) + 0 * x * y for f in (first, second or first)]
        edges = np.array([project([shape], basis) for shape in shapes])
        knots, source = np.tile([-1.0, 1.0], (2, 1, 1)), np.array([[1], [0]])
        game = Game(np.array(["a", "b"], object), basis, knots, edges[..., 0], source, edges[:, None, :, 1:])
        return replace(game, **changes).to_dataset()

    return make


@pytest.fixture
def quadratic_form():
    """Read (slope b, matrix A) of a quadratic game's own gradients b + A x, and of its total's, from payoffs."""

    def read(dataset):
        game = Game.from_dataset(dataset)
        shape = game.knots.shape[:2]
        step = 0.25 * np.eye(np.prod(shape)).reshape(-1, *shape)

        def gradients(x):  # central differences are exact for quadratics
            slopes = 2 * (game.payoffs(x + step) - game.payoffs(x - step))
            return np.array(
                [slopes[np.arange(len(step)), np.arange(len(step)) // shape[1]], slopes.sum(axis=1)]
            )

        base = gradients(0)
        matrices = np.stack([4 * (gradients(x) - base) for x in step], axis=-1)
        return (base[0], matrices[0]), (base[1], matrices[1])

    return read
