import numpy as np
import pandas as pd

from gamelearn import read_table

VALUES = np.arange(48.0).reshape(12, 4)


def long(**columns):
    return pd.DataFrame({"sample": np.repeat(range(12), 4), "action": VALUES.ravel(), "payoff": 1} | columns)


def test_a_player_named_by_several_columns():
    frame = long(session=[2, 2, 10, 10] * 12, subject=[1, 2] * 24)
    samples = read_table(frame[::-1], player=["session", "subject"])
    assert list(samples.player.values) == ["2/1", "2/2", "10/1", "10/2"]
    np.testing.assert_array_equal(samples.action[0, ..., 0], VALUES)


def test_spellings_that_share_samples_are_different_players():
    players = ["A", "a", "big shop", "c"] * 12
    players[6] = "Big\N{NO-BREAK SPACE} Shop"
    samples = read_table(long(player=players))
    assert list(samples.player.values) == ["A", "a", "big shop", "c"]
    np.testing.assert_array_equal(samples.action[0, ..., 0], VALUES)
    assert "as 'big shop'" in samples.attrs["notes"][0] and "'A', 'a'" in samples.attrs["notes"][1]


def test_decisions_clusters_and_periods_in_another_case():
    frame = long(player=list("aabb") * 12, decision=["ads", "price"] * 24, week=np.repeat(["w1", "w2"], 24))
    frame.loc[1, "decision"], frame.loc[:4, "week"] = "Price", "W1"
    samples = read_table(frame, cluster="week", time="week")
    np.testing.assert_array_equal(samples.action[0], VALUES.reshape(12, 2, 2))
    assert samples.cluster.values.tolist() == samples.time.values.tolist() == [[0] * 6 + [1] * 6]


def test_numbered_wide_columns():
    columns = {
        f"{name}{number}": factor * VALUES[:, at]
        for name, factor in (("PRICE", 1), ("SALES", 2), ("AD", 0.1), ("LPRICE", 9))
        for at, number in enumerate([1, 2, 10, 11])
    }
    samples = read_table(pd.DataFrame(columns), action="price", payoff="sales", controls="ad")
    assert list(samples.player.values) == ["1", "2", "10", "11"]
    np.testing.assert_array_equal(samples.action[0, ..., 0], VALUES)
    np.testing.assert_array_equal(samples.payoff[0], 2 * VALUES)
    np.testing.assert_array_equal(samples.player_control[0, ..., 0], 0.1 * VALUES)
