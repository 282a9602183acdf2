from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import gamelearn
from gamelearn.model.game import Game
from gamelearn.model.schema import join
from gamelearn.play import search
from gamelearn.play.problem import Problem


def actions(result):
    return result["action"].values[0, ..., 0]


@pytest.mark.parametrize(("players", "decisions", "budget"), [(40, 1, 1), (12, 2, 3), (6, 3, 1), (5, 4, 0.1)])
def test_linear_quadratic_games_match_the_closed_form(players, decisions, budget, quadratic_form):
    game = gamelearn.generate_game(
        players=players, in_degree=3, utility="linear_quadratic", decisions=decisions, budget=budget
    )
    (slope, matrix), _ = quadratic_form(
        gamelearn.generate_game(players=players, in_degree=3, utility="linear_quadratic", decisions=decisions)
    )
    found = gamelearn.equilibria(game)
    assert found["stable"].values.tolist() == [[True]]
    assert np.abs(found["action"].values.ravel() - budget * np.linalg.solve(matrix, -slope)).max() < 1e-8


@pytest.mark.parametrize("pull", [0.999, -0.999, 1.5, -3])
def test_slow_and_repelling_equilibria_are_exact(two_players, pull):
    game = two_players(
        lambda x, y: -((x - 0.2 - pull * (y - 0.1)) ** 2), lambda y, x: -((y - 0.1 - (x - 0.2)) ** 2)
    )
    found = gamelearn.equilibria(game)
    error = np.abs(actions(found) - [0.2, 0.1]).max(axis=1)
    assert error.min() < 1e-8
    assert found["stable"][0, error.argmin()] == (pull < 1)


def test_coordination_has_two_stable_equilibria_and_one_between(two_players):
    found = gamelearn.equilibria(two_players(lambda x, y: x * y + 0.3 * x))
    assert actions(found) == pytest.approx(np.array([[1, 1], [-1, -1], [-0.3, -0.3]]))
    assert found["stable"].values.tolist() == [[True, True, False]]
    assert found["verdict"].item() == "Found 3 pure equilibria, 2 of them stable."


def test_matching_pennies_has_only_its_mixed_point(two_players):
    found = gamelearn.equilibria(two_players(lambda x, y: x * (y - 0.4), lambda y, x: -y * (x + 0.2)))
    assert actions(found) == pytest.approx(np.array([[-0.2, 0.4]]))
    assert found["is_equilibrium"].item() and not found["stable"].item()


def test_pursuit_has_no_equilibrium_and_gives_the_least_regret(two_players):
    found = gamelearn.equilibria(two_players(lambda x, y: -((x - y) ** 2), lambda x, y: (x - y) ** 2))
    assert not found["is_equilibrium"].item()
    assert found["verdict"].item().startswith("Found no pure equilibrium")
    # The regrets (x − y)² and (1 + |x|)² − (x − y)² sum to at least 1.
    assert found["regret"].max() == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize("seed", range(8))
def test_it_finds_the_equilibria_that_brute_force_finds(seed):
    dataset = gamelearn.generate_game(players=2, in_degree=1, seed=seed)
    axis = np.linspace(-1, 1, 301)
    grid = np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=-1).reshape(-1, 2)
    payoff = Game.from_dataset(dataset).payoffs(grid[..., None]).T.reshape(2, len(axis), -1)
    regret = np.maximum(payoff[0].max(axis=0) - payoff[0], payoff[1].max(axis=1)[:, None] - payoff[1]).ravel()
    found = gamelearn.equilibria(dataset)
    assert found["regret"].max() <= regret.min() + 2e-3
    for point in grid[regret == 0]:
        assert np.abs(actions(found) - point).max(axis=1).min() < 0.05


@pytest.mark.parametrize(
    ("utility", "basis", "decisions", "budget", "bounds"),
    [
        ("smooth", "cosine", 1, 1.0, (-1, 1)),
        ("smooth", "fourier", 1, 1.0, (-1, 1)),
        ("classic", "legendre", 1, 1.0, (-1, 1)),
        ("sparse", "cosine", 2, 1.0, (-1, 1)),
        ("smooth", "legendre", 2, None, (0, 5)),
        ("smooth", "cosine", 2, 1.0, (0, 0.9)),  # a budget that cuts a corner off the box
        ("sparse", "cosine", 3, 1.0, (-1, 1)),
    ],
)
def test_regrets_match_brute_force(utility, basis, decisions, budget, bounds):
    drawn = gamelearn.generate_game(players=3, in_degree=2, utility=utility, basis=basis, decisions=decisions)
    game = replace(
        Game.from_dataset(drawn), budget=budget, knots=np.tile(np.array(bounds, float), (3, decisions, 1))
    )
    axis = np.linspace(*bounds, {1: 4001, 2: 161, 3: 33}[decisions])
    grid = np.stack(np.meshgrid(*[axis] * decisions), axis=-1).reshape(-1, decisions)
    if budget:
        grid /= np.maximum(np.linalg.norm(grid, axis=1, keepdims=True), 1)
    points = grid[np.random.default_rng(0).integers(len(grid), size=(2, 3))]
    regrets = gamelearn.regret(game.to_dataset(), points).values
    for point, regret in zip(points, regrets, strict=True):
        for i in range(3):
            moved = np.tile(point, (len(grid), 1, 1))
            moved[:, i] = grid
            brute = game.payoffs(moved)[:, i].max() - game.payoffs(point[None])[0, i]
            assert brute - 1e-8 <= regret[i] <= brute + {1: 1e-4, 2: 5e-3, 3: 2e-2}[decisions]


def test_holding_a_player_solves_for_the_rest(two_players):
    found = gamelearn.equilibria(two_players(lambda x, y: -((x - y / 2) ** 2)), hold={"a": 0.8})
    assert actions(found) == pytest.approx(np.array([[0.8, 0.4]]))
    assert found["role"].values.tolist() == [["held", "plays"]]
    np.testing.assert_array_equal(found["regret"].values.ravel(), [np.nan, 0])


@pytest.mark.parametrize(
    ("hold", "message"),
    [
        ({"aa": 0}, "no player 'aa'. Did you mean 'a'"),
        ({"a": 2}, r"outside \[-1, 1\]"),
        ({"a": np.nan}, "outside"),
        ({"a": [0, 1]}, "expected 1 number"),
        ({"a": "high"}, "expected 1 number"),
        (["a"], "expected {player: action}"),
    ],
)
def test_bad_holds_are_refused(two_players, hold, message):
    with pytest.raises(gamelearn.InputError, match=message):
        gamelearn.equilibria(two_players(np.multiply), hold=hold)


def test_a_hold_past_the_budget_is_refused():
    with pytest.raises(gamelearn.InputError, match="past the budget"):
        gamelearn.equilibria(
            gamelearn.generate_game(players=2, in_degree=1, decisions=2), hold={"p0": [0.8, 0.8]}
        )


def test_an_indifferent_player_stays_mid_range(two_players):
    found = gamelearn.equilibria(two_players(lambda x, y: y, lambda x, y: -((x - y - 0.3) ** 2)))
    assert actions(found) == pytest.approx(np.array([[0, 0.3]]))
    assert found["role"].values.tolist() == [["indifferent", "plays"]]


@pytest.mark.parametrize(
    "payoffs", [(lambda x, y: -((x - y) ** 2),), (lambda x, y: x * y**2, lambda x, y: -(x**2))]
)
def test_a_continuum_is_listed_once(two_players, payoffs):
    found = gamelearn.equilibria(two_players(*payoffs))
    assert found["is_equilibrium"].values.tolist() == [[True]]
    assert not found["isolated"].item() and "continuum" in found["verdict"].item()


def test_unknown_payoffs_are_not_passed_off_as_equilibria(two_players):
    game = two_players(lambda x, y: -((x - y - 0.3) ** 2))
    found = gamelearn.equilibria(game.assign(status=(("replicate", "player"), [["cannot tell", "fitted"]])))
    assert actions(found) == pytest.approx(np.array([[0, 0.3]]))
    assert np.isnan(found["regret"][0, 0, 0]) and "unknown" in found["verdict"].item()
    blind = gamelearn.equilibria(two_players(np.multiply, own=np.full((2, 5), np.nan)))
    assert blind["verdict"].item().startswith("Cannot tell") and not blind["is_equilibrium"].item()


def test_actions_stay_in_the_range_of_the_data(two_players):
    seen = (("replicate", "player", "decision", "bound"), [[[[-0.5, 0.25]], [[0.1, 0.1]]]])
    found = gamelearn.equilibria(two_players(lambda x, y: x).assign(action_range=seen))
    assert actions(found) == pytest.approx(np.array([[0.25, 0.1]]))
    assert found["role"].values.tolist() == [["plays", "constant action"]]


def test_knots_and_logs_are_undone(two_players):
    game = two_players(lambda x, y: -((x - 0.5) ** 2), knots=np.tile([0.0, 1, 5], (2, 1, 1)))
    logged = game.assign_attrs(log_action=[1], log_payoff=1)
    assert actions(gamelearn.equilibria(game)) == pytest.approx(3)
    assert actions(gamelearn.equilibria(logged)) == pytest.approx(np.exp(3))
    assert gamelearn.regret(logged, [1.0, np.e]).values[0] == pytest.approx(1 - np.exp([-2.25, -0.25]))


def test_replicates_and_threads_change_nothing():
    games = [gamelearn.generate_game(players=8, in_degree=2, replicate=r) for r in range(2)]
    with threadpool_limits(2):
        both = gamelearn.equilibria(join(games, "replicate"), starts=8)
    with threadpool_limits(1):
        alone = gamelearn.equilibria(games[1], starts=8)
    np.testing.assert_array_equal(both["action"][1, : alone.sizes["equilibrium"]], alone["action"][0])


def test_many_separate_games_settle_together():
    """Best responses in this pair settle from about half of all starts, and cycle from the rest."""
    pair = Game.from_dataset(gamelearn.generate_game(players=2, in_degree=1, seed=95))
    copies = {name: np.concatenate([getattr(pair, name)] * 50) for name in ("knots", "own", "coefficient")}
    game = replace(pair, players=np.arange(100).astype(str), source=np.arange(100)[:, None] ^ 1, **copies)
    responses = Problem.from_dataset(game.to_dataset()).selfish
    rng = np.random.default_rng(0)
    assert search.respond_in_turn(responses, responses.random(rng), rng).gap.max() > 0.01
    assert any(search.play_out(responses, responses.random(rng), rng)[1] for _ in range(4))


def test_a_decision_that_does_not_matter_spends_no_budget():
    game = Game.from_dataset(gamelearn.generate_game(players=2, in_degree=0, decisions=2, basis="legendre"))
    game.own[:, 1], game.knots[..., 0] = 1, 0  # more of the first decision is better, and both lie in [0, 1]
    assert gamelearn.equilibria(game.to_dataset())["action"].values.ravel() == pytest.approx([1, 0, 1, 0])


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (1, 1e6)])
def test_the_units_of_payoffs_change_nothing(two_players, scale, offset):
    found = gamelearn.equilibria(two_players(lambda x, y: offset + scale * (x * y + 0.3 * x)))
    assert actions(found) == pytest.approx(np.array([[1, 1], [-1, -1], [-0.3, -0.3]]))


def test_a_flat_top_is_one_equilibrium(two_players):
    found = gamelearn.equilibria(two_players(lambda x, y: -((x - y / 2 - 0.1) ** 4)))
    assert found["is_equilibrium"].item()
    assert actions(found) == pytest.approx(0.2, abs=0.02)
