import numpy as np
import pytest

from gamelearn import InputError, from_arrays
from gamelearn.settings.simulator import SimulatorSettings


def box(bounds, *actions):
    actions = np.array([actions] * 3)
    return from_arrays(actions, np.zeros((3, 2)), bounds=bounds)["bounds"].values.ravel().tolist()


@pytest.mark.parametrize(
    "bounds",
    [[(0, 1), (5, 6)], ([0, 5], [1, 6]), {"1": (5, 6), 0: (0, 1)}, (np.array([0, 5]), np.array([1, 6]))],
)
def test_each_form_for_two_players(bounds):
    assert box(bounds, 0.5, 5.5) == [0, 1, 5, 6]


def test_the_actions_never_choose_the_meaning():
    assert box(([1, 2], [3, 4]), 2.5, 2.5) == [1, 3, 2, 4]
    assert box([(1, 2), (3, 4)], 1.5, 3.5) == [1, 2, 3, 4]
    for bounds, actions in ((([1, 2], [3, 4]), (1.5, 3.5)), ([(1, 2), (3, 4)], (2.5, 2.5))):
        with pytest.raises(InputError, match=r"could be .* Name the players"):
            box(bounds, *actions)


def test_names_and_arrays_leave_no_doubt():
    assert box({0: (1, 3), 1: (2, 4)}, 1.5, 3.5) == [1, 3, 2, 4]
    assert box((np.array([1, 2]), np.array([3, 4])), 1.5, 3.5) == [1, 3, 2, 4]
    assert box({0: (0, 1), 1: [(2, 3), (4, 5)]}, [0, 1], [2, 5]) == [0, 1, 0, 1, 2, 3, 4, 5]
    assert box(((0, 1), (0, 1)), 0.5, 0.5) == box([[0, 0], [1, 1]], 0.5, 0.5) == [0, 1, 0, 1]


def test_a_simulators_bounds_are_always_pairs():
    def settings(bounds):
        return SimulatorSettings.parse({"function": "sim.py:f", "players": 2, "bounds": bounds})

    assert settings([[1, 2], [3, 4]]).box() == settings(([1, 2], [3, 4])).box() == [[(1, 2)], [(3, 4)]]
    assert settings([1, 1]).box() == [[(1, 1)]] * 2
    assert settings({"0": [0, 0], "1": [1, 1]}).box() == [[(0, 0)], [(1, 1)]]
    with pytest.raises(InputError, match="not all lows and all highs"):
        settings(([0, 0], [1, 1]))
