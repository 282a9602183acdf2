import numpy as np
import pytest

from benchmarks.games import nearest
from gamelearn.seek.network import hints

PLAYERS = 200


def hinted(ties, decisions=1):
    """Where the fits are sure of these (player, source) ties, through each source's first decision."""
    chances = np.kron(ties, np.eye(decisions)[0])
    return hints(np.stack([chances, chances], axis=1))


@pytest.mark.parametrize("decisions", [1, 2])
def test_a_tie_that_one_side_missed_is_hinted_at_where_ties_are_mutual(decisions):
    rng = np.random.default_rng(0)
    ties = nearest(rng, PLAYERS, 3)
    found = ties * (rng.random(ties.shape) < 0.8)
    hint = hinted(found, decisions).reshape(PLAYERS, PLAYERS, decisions)
    assert hint[(found == 0) & (found.T == 1)].mean() == pytest.approx(0.8, abs=0.05)
    assert hint[ties == 0].mean() < 0.01


def test_a_random_directed_graph_gives_no_hints():
    ties = (np.random.default_rng(0).random((PLAYERS, PLAYERS)) < 0.02) * (1 - np.eye(PLAYERS))
    assert hinted(ties)[ties.T == 1].mean() < 0.02


def test_ties_that_only_hints_support_give_no_further_hints():
    ties = nearest(np.random.default_rng(0), PLAYERS, 3)
    assert not hints(np.stack([ties, 0 * ties], axis=1)).any()
