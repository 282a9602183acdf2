import numpy as np
import pandas as pd


def test_next_csv_has_the_columns_of_a_wide_table(project, compute):
    prices = np.random.default_rng(0).uniform(1, 4, (15, 2))
    table = pd.DataFrame(np.c_[prices, 10 - (prices - [2, 3]) ** 2], columns=["P1", "P2", "Sales1", "Sales2"])
    table = table.assign(Rain=np.arange(15) % 3, Ads1=prices[::-1, 0], Ads2=prices[::-1, 1])
    table = table.assign(Remark="none")[["Rain", "P2", "Sales2", "Ads2", "Remark", "Sales1", "P1", "Ads1"]]
    table.rename_axis("Week").to_csv(project.root / "plays.csv")
    names = {"path": "plays.csv", "sample": "week", "action": "p", "payoff": "sales"}
    names["controls"] = ["rain", "ads"]
    project.configure(game=None, oracle=None, table=names, next={"batch": 2}, learning_curve=False)
    proposed = pd.read_csv(compute(project).root / "results/demo/next.csv", index_col="Week")
    assert proposed.index.tolist() == [15, 16]
    assert [*proposed.isna().all().items()] == [(name, name[0] != "P") for name in table]
    np.testing.assert_allclose(proposed[["P1", "P2"]].iloc[0], [2, 3], atol=0.1)


def test_the_rows_of_next_csv_join_the_table_and_lead_to_the_optimum(project, compute):
    def measured(table):
        return table.assign(
            profit=10 - (table["price"] - table["shop"].map({"a": 2, "b": 3})) ** 2, day=table["week"] * 7
        )

    prices = np.random.default_rng(0).uniform(1, 4, 30)
    table = measured(
        pd.DataFrame({"week": np.repeat(np.arange(101, 116), 2), "shop": ["a", "b"] * 15, "price": prices})
    )
    names = {"path": "plays.csv", "sample": "week", "player": "shop", "action": "price", "payoff": "profit"}
    wanted = {"seek": "team_optimum", "batch": 5}
    project.configure(
        game=None,
        oracle=None,
        table=names | {"log": ["price", "profit"], "time": "day"},
        next=wanted,
        learning_curve=False,
    )
    for week in (116, 121):
        table = table[["day", "profit", "shop", "week", "price"]]
        table.rename(columns=str.title).to_csv(project.root / "plays.csv", index=False)
        proposed = pd.read_csv(compute(project).root / "results/demo/next.csv")
        assert list(proposed) == [name.title() for name in table]
        proposed = proposed.rename(columns=str.lower)
        assert proposed["week"].unique().tolist() == list(range(week, week + 5))
        table = pd.concat([table, measured(proposed)])
    best = table.groupby("week")["profit"].sum().idxmax()
    np.testing.assert_allclose(table.query(f"week == {best}")["price"], [2, 3], atol=0.05)
