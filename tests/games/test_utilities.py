import numpy as np
import pytest

from gamelearn import generate_game, predict, query_oracle
from gamelearn.games.utilities import UTILITIES, project
from gamelearn.model.basis import Basis


def in_ball(rng, shape):
    direction = rng.standard_normal(shape)
    radius = rng.random((*shape[:-1], 1)) ** (1 / shape[-1])
    return radius * direction / np.linalg.norm(direction, axis=-1, keepdims=True)


@pytest.mark.parametrize("decisions", [1, 2])
@pytest.mark.parametrize("utility", UTILITIES)
def test_strength_is_the_sd_that_a_neighbour_causes(utility, decisions):
    game = generate_game(players=3, in_degree=2, utility=utility, decisions=decisions, budget=2.5)
    x, other = 2.5 * in_ball(np.random.default_rng(0), (2, 20_000, 3, decisions))
    other[:, [0, 2]] = x[:, [0, 2]]
    change = (predict(game, x) - predict(game, other)).values[:, 0]
    assert np.sqrt(np.mean(change**2) / 2) == pytest.approx(game.strength.values[0, 0, 0], rel=0.03)
    assert ((game.strength >= 0.5) & (game.strength <= 1)).all()


def test_only_neighbours_move_a_payoff():
    game = generate_game(players=8, in_degree=2, utility="classic")
    x = np.tile(np.random.default_rng(0).uniform(-1, 1, 8), (9, 1))
    x[np.arange(8), np.arange(8)] = 0.123
    payoffs = predict(game, x).values
    for i, source in enumerate(game.source.values[0]):
        assert set(np.flatnonzero(payoffs[:8, i] != payoffs[8, i])) - {i} == set(source)


@pytest.mark.parametrize(
    ("shape", "tolerance"),
    [(lambda x, y: np.sin(3 * (x - y)), 1e-8), (lambda x, y: x * np.tanh(3 * y), 1e-3), (np.minimum, 1e-2)],
)
def test_a_projected_shape_matches_its_closed_form(shape, tolerance):
    basis, (x, y) = Basis("legendre", 16), np.random.default_rng(0).uniform(-1, 1, (2, 2000))
    rebuilt = np.einsum(
        "sa,ac,sc->s", basis((x[:, None] + 1) / 2), project([shape], basis), basis((y[:, None] + 1) / 2)
    )
    assert np.sqrt(np.mean((rebuilt - shape(x, y)) ** 2)) < tolerance


def test_smooth_coefficients_decay_as_stated():
    rng = np.random.default_rng(0)
    spread = np.std([UTILITIES["smooth"](Basis("cosine", 12), rng) for _ in range(1000)], axis=0)
    a, c = np.mgrid[0:13, 1:13]
    np.testing.assert_allclose(spread[:, 1:], (np.maximum(a, 1) * c) ** -2.0, rtol=0.1)
    assert not spread[:, 0].any()


def test_sparse_edges_have_three_terms_of_like_size():
    sizes = np.sort(np.abs(generate_game(players=30, utility="sparse").coefficient.values), axis=-1)
    assert sizes.shape[-1] == 20 and not sizes[..., :-3].any()
    assert (sizes[..., -3] >= sizes[..., -1] / 2).all()


def test_a_tail_has_its_size_and_lies_beyond_the_default_order():
    game = generate_game(players=10, utility="sparse", tail=0.4)
    beyond, energy = (game.own_term > 4) | (game.other_term > 4), game.coefficient**2
    np.testing.assert_allclose(energy.where(beyond).sum("k") / energy.where(~beyond).sum("k"), 0.16)


def test_linear_quadratic_payoffs_are_quadratic_with_a_dominant_own_curvature():
    samples = query_oracle(generate_game(players=5, in_degree=3, utility="linear_quadratic"), sigma=0)
    x, u = samples.action.values[0, ..., 0], samples.payoff.values[0, :, 0]
    columns = np.column_stack([np.ones(len(x)), x[:, 0], x[:, :1] * x])
    weights = np.linalg.lstsq(columns, u)[0]
    np.testing.assert_allclose(columns @ weights, u, atol=1e-10)
    assert -weights[2] == pytest.approx(np.abs(weights[3:]).sum())


def test_a_game_depends_on_its_seed_and_replicate_alone():
    first = generate_game(players=10, seed=3, replicate=1)
    assert first.identical(generate_game(players=10, seed=3, replicate=1))
    for other in ({"seed": 4, "replicate": 1}, {"seed": 3, "replicate": 2}):
        assert not np.array_equal(first.coefficient, generate_game(players=10, **other).coefficient)
