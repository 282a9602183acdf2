"""Games with aggregates and owners, against closed forms and brute force."""

from dataclasses import replace

import numpy as np
import pytest

import gamelearn
from gamelearn.model.aggregates import Aggregates
from gamelearn.model.basis import Basis
from gamelearn.model.game import Game

ROOT = 3**0.5
ACTION, SQUARE = np.array([0.5, 0.5 / ROOT, 0]), np.array([1 / 3, 0.5 / ROOT, 1 / 180**0.5])  # on [0, 1]


def cournot(margin, private=False):
    """Each firm earns q (margin − the total) − q²/2."""
    n = len(margin)
    others = np.array([np.delete(np.arange(n), i) for i in range(n)]) if private else np.empty((n, 0), int)
    aggregates = Aggregates(
        others[:, None].astype(np.int32), np.tile(ACTION, (n, 1, others.shape[1], 1)), np.full((n, 1, 1), 1.0 - private),
        np.tile([-1.0, 1.0], (n, 1, 1)), np.tile(-ACTION[:, None] / ROOT, (n, 1, 1, 1)), np.tile(ACTION, (1, n, 1)),
    )  # fmt: skip
    return Game(
        np.arange(n).astype(str), Basis("legendre", 2), np.tile([0.0, 1.0], (n, 1, 1)),
        np.outer(margin, ACTION) - 1.5 * SQUARE, np.full((n, 1), -1), np.zeros((n, 1, 3, 2)), aggregates=aggregates,
    ).to_dataset()  # fmt: skip


def tangled(seed, players=3):
    """Edges, joint terms, and curved aggregates with private members and a shared sum."""
    rng = np.random.default_rng(seed)
    game = Game.from_dataset(gamelearn.generate_game(players=players, in_degree=2, seed=seed, order=3))
    member, size = np.tile(game.source[:, None], (1, 2, 1)).astype(np.int32), game.basis.size
    aggregates = Aggregates(
        member, rng.normal(size=(*member.shape, size)) / 2 ** np.arange(size), rng.normal(size=(players, 2, 1)) / 2,
        np.tile([-3.0, 3.0], (players, 2, 1)), rng.normal(size=(players, 2, size, 3)) / [3, 6, 12],
        rng.normal(size=(1, players, size)) / 2,
    )  # fmt: skip
    joint = rng.normal(size=(players, 1, 2, 2)) / 3
    return replace(game, aggregates=aggregates, joint_source=member[:, :1], joint_coefficient=joint)


@pytest.mark.parametrize(("firms", "private"), [(5, False), (5, True), (100, True), (1000, False)])
@pytest.mark.parametrize("owned", [1, 3, None])
def test_cournot_matches_the_closed_form(firms, private, owned):
    """Margins are set so that the first-order conditions hold at `best`, with some firms shut."""
    owner = np.arange(firms) // (owned or firms)
    best = np.maximum(np.random.default_rng(0).uniform(-0.2, 0.9, firms), 0)
    game = cournot(best.sum() + np.bincount(owner, best)[owner] + best - 0.1 * (best == 0), private)
    owners = {f"o{o}": np.flatnonzero(owner == o) for o in set(owner)}
    found = gamelearn.equilibria(game, owners=owners, starts=2)
    assert found["stable"].values.tolist() == [[True]]
    assert found["action"].values.ravel() == pytest.approx(best, abs=1e-6)
    if not owned:
        assert gamelearn.team_optimum(game, starts=2)["action"].values.ravel() == pytest.approx(
            best, abs=1e-6
        )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("log", [0, 1])
def test_regrets_and_the_team_optimum_match_brute_force(seed, log):
    game, axis = tangled(seed), np.linspace(-1, 1, 41)
    dataset = game.to_dataset().assign_attrs(log_payoff=log)
    grid = np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), axis=-1)
    payoff = gamelearn.predict(dataset, grid.reshape(-1, 3)).values.reshape(grid.shape)
    assert gamelearn.team_optimum(dataset)["total"].item() >= payoff.sum(axis=-1).max() - 1e-9
    pair, third = payoff[..., 5, :2].sum(axis=-1), payoff[30, 12, :, 2]
    for owners, brute in [
        (None, [payoff[:, 12, 5, 0].max(), payoff[30, :, 5, 1].max(), third.max()] - payoff[30, 12, 5]),
        ({"both": ["p0", "p1"]}, np.array([pair.max() - pair[30, 12]] * 2 + [third.max() - third[5]])),
    ]:
        regret = gamelearn.regret(dataset, grid[30, 12, 5], owners=owners).values[0]
        assert (brute - 1e-8 <= regret).all() and regret == pytest.approx(brute, rel=0.05, abs=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_no_grid_point_has_less_regret_than_what_is_found(seed):
    game, axis = tangled(seed), np.linspace(-1, 1, 41)
    grid = np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), axis=-1)
    payoff = game.payoffs(grid.reshape(-1, 3, 1)).reshape(grid.shape)
    regret = np.max([payoff[..., i].max(axis=i, keepdims=True) - payoff[..., i] for i in range(3)], axis=0)
    assert gamelearn.equilibria(game.to_dataset(), starts=24)["regret"].max() <= regret.min() + 0.02


def test_an_owner_moves_two_players_at_once(two_players):
    """At (−1, −1), neither gains alone."""
    found = gamelearn.equilibria(two_players(lambda x, y: x * y + 0.3 * x), owners={"both": ["a", "b"]})
    assert found["action"].values.ravel().tolist() == [1, 1]
