import numpy as np
import pandas as pd


def test_the_rows_of_next_csv_join_the_table_and_lead_to_the_optimum(project, compute):
    def measured(table):
        return table.assign(profit=10 - (table["price"] - table["shop"].map({"a": 2, "b": 3})) ** 2)

    prices = np.random.default_rng(0).uniform(1, 4, 30)
    table = measured(
        pd.DataFrame({"week": np.repeat(np.arange(101, 116), 2), "shop": ["a", "b"] * 15, "price": prices})
    )
    names = {"path": "plays.csv", "sample": "week", "player": "shop", "action": "price", "payoff": "profit"}
    wanted = {"seek": "team_optimum", "batch": 5}
    project.configure(
        game=None, oracle=None, table=names | {"log": ["price", "profit"]}, next=wanted, learning_curve=False
    )
    for week in (116, 121):
        table.to_csv(project.root / "plays.csv", index=False)
        proposed = pd.read_csv(compute(project).root / "results/demo/next.csv")
        assert list(proposed) == list(table)
        assert proposed["week"].unique().tolist() == list(range(week, week + 5))
        table = pd.concat([table, measured(proposed)])
    np.testing.assert_allclose(proposed["price"][:2], [2, 3], atol=0.05)
