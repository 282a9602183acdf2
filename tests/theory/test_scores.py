from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gamelearn import InputError, generate_game, learn, query_oracle, score
from gamelearn.graph.distance import utility_error
from gamelearn.model.basis import Basis
from gamelearn.model.game import Game


def listed(tmp_path, pairs):
    path = tmp_path / "edges.csv"
    path.write_text("source,target\n" + "".join(f"{s},{t}\n" for s, t in pairs.split()))
    return generate_game(edges=str(path))


def test_graph_scores_are_counted_by_hand(tmp_path):
    row = score(listed(tmp_path, "ab cb ca cd"), listed(tmp_path, "ab cb ba da cd")).iloc[0]
    assert (row.precision, row.recall, row.exact_players, row.exact_graph) == (3 / 4, 3 / 5, 3 / 4, 0)


def test_edges_of_middling_share_count_for_nothing(tmp_path):
    truth = pd.DataFrame({"source": [*"abcd"], "target": [*"bcda"], "share": [0.5, 1e-3, 1e-3, 1e-6]})
    row = score(listed(tmp_path, "ab bc da"), truth).iloc[0]
    assert (row.precision, row.recall, row.false_edges) == (0.5, 1, 1)


def test_utility_error_is_zero_for_the_truth_and_one_for_no_fit():
    game = generate_game(players=8, in_degree=2)
    assert score(game, game).utility_error[0] < 1e-7
    assert score(game.assign(coefficient=0 * game.coefficient), game).utility_error[0] == pytest.approx(1)


def arbitrary(truth, rng):
    """A game with another basis, other neighbours, uneven knots and joint pairs."""
    players, decisions, _ = truth.knots.shape
    basis = Basis("legendre", 2, decisions)
    others = np.array([rng.permutation(np.delete(np.arange(players), i))[:3] for i in range(players)])
    knots = np.array([-0.9, -0.5, 0.1, 1.1]) + rng.uniform(-0.1, 0.1, (players, decisions, 4))
    own, coefficient, joint = (
        rng.normal(0, 0.6 / basis.size, (players, *shape))
        for shape in ((basis.size,), (2, basis.size, basis.size - 1), (2, 2, 2))
    )
    pairs = others[:, [[0, 1], [2, 0]]].astype(np.int32)
    pairs[0, 1], joint[0, 1] = -1, 0
    return Game(
        truth.players, basis, knots, own, others[:, :2].astype(np.int32), coefficient, None, pairs, 3 * joint
    )


@pytest.mark.parametrize("decisions", [1, 2, 3])
def test_utility_error_matches_monte_carlo(decisions):
    game = generate_game(players=4, in_degree=2, utility="classic", decisions=decisions)
    samples = query_oracle(game, samples=40_000, sigma=0)
    x, u, truth = samples.action.values[0], samples.payoff.values[0], Game.from_dataset(game)
    joint = arbitrary(truth, np.random.default_rng(0))
    pairwise = Game(truth.players, joint.basis, joint.knots, joint.own, joint.source, joint.coefficient)
    for learned in (joint, pairwise):
        expected = np.sqrt(np.mean((learned.payoffs(x) - u) ** 2) / u.var(axis=0).mean())
        assert utility_error(truth, learned) == pytest.approx(expected, rel=0.01)


def test_joint_pairs_in_both_games_match_in_either_order():
    first = arbitrary(Game.from_dataset(generate_game(players=5, in_degree=1)), np.random.default_rng(1))
    flipped = replace(
        first,
        joint_source=first.joint_source[..., ::-1],
        joint_coefficient=first.joint_coefficient.swapaxes(2, 3),
    )
    assert utility_error(first, flipped) < 1e-7


def test_players_are_matched_by_name():
    game = generate_game(players=8, in_degree=2)
    samples = query_oracle(game, samples=300)
    plain, turned = (learn(s, method="lasso") for s in (samples, samples.roll(player=3, roll_coords=True)))
    pd.testing.assert_frame_equal(score(plain, game), score(turned, game), rtol=1e-4)
    with pytest.raises(InputError, match="replicate"):
        score(plain, generate_game(players=8, in_degree=2, replicate=1))
