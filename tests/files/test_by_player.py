import numpy as np
import pandas as pd
import pytest

from gamelearn import InputError
from gamelearn.files.by_player import read_baseline, read_owners

PLAYERS, NAN = ["a", "7", "c"], np.nan


def test_owners_come_from_a_mapping_or_a_table(tmp_path):
    (tmp_path / "owners.csv").write_text("Player;Owner\nc;north\n7;\na;north\n")
    for owners in ({"north": ["a", "c"]}, {"north": ("c", "a"), 7: 7}, tmp_path / "owners.csv"):
        owner, names = read_owners(owners, PLAYERS)
        assert (owner.tolist(), names.tolist()) == ([0, 1, 0], ["north", "7"])
    assert read_owners(None, PLAYERS)[0].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("baseline", "decisions", "expected"),
    [
        ("0", [0], [[0], [0], [0]]),
        ({7: "1.5"}, [0], [[NAN], [1.5], [NAN]]),
        (np.arange(3), [0], [[0], [1], [2]]),
        ([1, 2], ["x", "y"], [[1, 2]] * 3),
        (pd.DataFrame({"price": [3], "player": ["c"]}), [0], [[NAN], [NAN], [3]]),
        (pd.DataFrame({"player": PLAYERS, "y": 2, "x": 1}), ["x", "y"], [[1, 2]] * 3),
        (pd.DataFrame({"player": PLAYERS, "decision": "y", "baseline": 2}), ["x", "y"], [[NAN, 2]] * 3),
    ],
)
def test_a_baseline_has_many_forms(baseline, decisions, expected):
    np.testing.assert_array_equal(read_baseline(baseline, PLAYERS, decisions), expected)


@pytest.mark.parametrize(
    ("read", "message"),
    [
        (lambda: read_owners({"x": "a", "y": "a"}, PLAYERS), "'a' belongs to both"),
        (lambda: read_owners({"x": "cc"}, PLAYERS), "no player 'cc'. Did you mean 'c'"),
        (lambda: read_owners(["a"], PLAYERS), "owners: expected"),
        (lambda: read_baseline([1, 2], PLAYERS, [0]), "expected 1 number"),
        (lambda: read_baseline([1, 2, 3], PLAYERS, [0, 1, 2]), "of players or of decisions"),
        (lambda: read_baseline(pd.DataFrame({"player": "a", "action": [1, 2]}), PLAYERS, [0]), "earlier row"),
    ],
)
def test_mistakes_are_named(read, message):
    with pytest.raises(InputError, match=message):
        read()
