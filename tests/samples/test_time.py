import numpy as np
import pandas as pd
import pytest

from gamelearn import InputError, from_arrays, read_table

VALUES = np.random.default_rng(0).random((12, 2))
RANKS = [3, 3, 0, 1, 2, 2, 5, 4, 0, 1, 5, 4]
DATES = pd.date_range("2019-11-20", periods=6, freq="31D")[RANKS]
PERIODS = {
    "numbers": np.array([-1.5, 2, 9, 10, 11, 100])[RANKS],
    "dates": DATES,
    "dates as text": list(DATES.strftime("%d/%m/%Y")),
    "weeks": [f"w{7 + rank}" for rank in RANKS],
}


def long(**columns):
    columns = {name: np.repeat(values, 2) for name, values in ({"sample": range(12)} | columns).items()}
    return pd.DataFrame(columns).assign(player=["a", "b"] * 12, action=VALUES.ravel(), payoff=VALUES.ravel())


@pytest.mark.parametrize("kind", PERIODS)
def test_time_is_the_rank_of_the_period(kind, tmp_path):
    long(week=PERIODS[kind]).to_csv(tmp_path / "long.csv")
    wide = pd.DataFrame(np.tile(VALUES, 2), columns=["action_a", "action_b", "payoff_a", "payoff_b"])
    for samples in (
        read_table(tmp_path / "long.csv", time="week", cluster="week", controls="week"),
        read_table(wide.assign(week=PERIODS[kind]), time="week"),
        from_arrays(VALUES, VALUES, time=PERIODS[kind]),
        read_table(from_arrays(VALUES, VALUES, time=PERIODS[kind])),
    ):
        assert samples["time"].dims == ("replicate", "sample") and samples["time"].dtype == np.int64
        assert samples["time"].values.tolist() == [RANKS] and "order" not in samples.attrs


def test_time_may_be_the_sample_or_several_columns():
    assert read_table(long(), time="sample")["time"].values.tolist() == [list(range(12))]
    frame = long(year=DATES.year, month=DATES.month)
    assert read_table(frame, time=["year", "month"])["time"].values.tolist() == [RANKS]


def test_ordered_categories_keep_their_order():
    seasons = pd.Categorical(["spring", "fall"] * 6, ["spring", "summer", "fall"], ordered=True)
    for samples in (
        read_table(long(season=seasons), time="season"),
        from_arrays(VALUES, VALUES, time=seasons),
    ):
        assert samples["time"].values.tolist() == [[0, 1] * 6]


def test_no_series_and_unset():
    plain = read_table(long())
    assert "time" not in plain and "order" not in plain.attrs
    for samples in (
        read_table(long(), time=False),
        read_table(long(), time="false"),
        read_table(from_arrays(VALUES, VALUES, time=RANKS), time=False),
        read_table(from_arrays(VALUES, VALUES, time=False)),
    ):
        assert "time" not in samples and samples.attrs["order"] == "none"


def test_every_sample_needs_one_period():
    with pytest.raises(InputError, match="row 22: sample '11' has no 'week'"):
        read_table(long(week=[*range(11), None]), time="week")
    with pytest.raises(InputError, match="`time` must hold whole samples"):
        read_table(long().assign(week=range(24)), time="week")
    with pytest.raises(InputError, match="time: expected the name of a column"):
        read_table(long(), time=True)
    with pytest.raises(InputError, match="time: sample 11 has none"):
        from_arrays(VALUES, VALUES, time=[*range(11), np.nan])
    with pytest.raises(InputError, match="order of 'fall' and 'spring' in time is not known"):
        read_table(long(season=["spring", "fall"] * 6), time="season")
    with pytest.raises(InputError, match="each of the 12 samples"):
        from_arrays(VALUES, VALUES, time=range(5))
