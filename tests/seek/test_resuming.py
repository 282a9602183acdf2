"""A search never loses an answer or buys one twice, in Python or in the pipeline."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import gamelearn

SIMULATOR = """
from pathlib import Path
import numpy as np

def payoffs(actions):
    paid = Path("paid")
    if Path("broken").exists() and paid.exists() and len(paid.read_text().splitlines()) >= 20:
        raise RuntimeError("the licence server is down")
    with paid.open("a") as file:
        file.write("".join(f"{row.ravel().tolist()}\\n" for row in actions))
    x = actions[:, :, 0]
    return x * (0.3 + 0.4 * np.roll(x, 1, 1)) - x**2 / 2
"""
SETTINGS = {"function": "sim.py:payoffs", "players": 3, "batch": 4}


def paid(root=Path()):
    rows = (root / "paid").read_text().splitlines()
    assert len(rows) == len(set(rows))
    return list(map(json.loads, rows))


@pytest.fixture
def here(project, monkeypatch):
    (project.root / "sim.py").write_text(SIMULATOR)
    monkeypatch.chdir(project.root)
    return project


def test_an_interrupted_search_ends_as_an_unbroken_one(here):
    Path("broken").touch()
    with pytest.raises(gamelearn.InputError, match="licence server"):
        gamelearn.solve(**SETTINGS)
    Path("broken").unlink()
    resumed = gamelearn.solve(**SETTINGS)
    assert len(paid()) == resumed["calls"].item()
    xr.testing.assert_identical(resumed, gamelearn.solve(**SETTINGS, folder="elsewhere"))


def test_a_larger_budget_goes_on_from_a_design_and_a_smaller_search(here):
    gamelearn.query_simulator(**SETTINGS, samples=15)
    short = gamelearn.solve(**SETTINGS, samples=10)
    assert (len(paid()), short.sizes["sample"], short["converged"].item()) == (25, 25, False)
    long = gamelearn.solve(**SETTINGS)
    assert long["converged"].item()
    assert paid() == long["sample_action"].values[0, ..., 0].tolist()
    xr.testing.assert_identical(gamelearn.solve(**SETTINGS, samples=10), short)


def test_the_pipelines_workers_share_the_rounds_of_python(here):
    here.configure(
        game=None, oracle=None, simulator=SETTINGS | {"seek": "equilibrium"}, equilibria=None, report=True
    )
    printed = here.snakemake("--cores", "2")
    assert "Up to 500 calls" in printed
    assert "Found and checked an equilibrium" in printed
    stored, bought = xr.open_zarr("results/demo/equilibria.zarr"), paid()
    assert stored["calls"].values.item() == len(bought)
    np.testing.assert_allclose(pd.read_csv("results/demo/actions.csv")["equilibrium"], 0.5, atol=0.02)
    assert "Worst regret" in Path("results/demo/report.html").read_text()
    here.gamelearn("verify")
    alone = gamelearn.solve(**SETTINGS, folder="elsewhere")
    np.testing.assert_array_equal(stored["action"].values[:, 0], alone["action"])


def prices(actions, cost, size=1):
    """Each best response is (1 + cost + 0.4 × the next price) / 2."""
    p = actions[..., 0]
    prices.rows += [(cost, size, *row) for row in p.tolist()]
    return size * (p - cost) * (1 - p + 0.4 * np.roll(p, -1, 1))


def test_conditions_that_are_alike_cost_less_than_the_first():
    prices.rows, conditions = [], {"cost": [0.2, 0.25], "size": [1, 100]}
    found = gamelearn.solve(prices, players=12, bounds=(0, 2), conditions=conditions).isel(replicate=0)
    assert found["converged"].item()
    assert found["action"].dims == ("condition", "player", "decision")
    assert abs(found["action"] - (1 + found["cost"]) / 1.6).max() < 0.02
    assert (
        found["calls"].item() == found["condition_calls"].sum() == len(set(prices.rows)) == len(prices.rows)
    )
    assert found["condition_calls"].median() < found["condition_calls"].max()


def test_a_table_of_conditions_gets_a_lookup_table_and_a_new_row_asks_nothing_of_the_others(here, capsys):
    Path("sim.py").write_text(
        SIMULATOR.replace("(actions):", "(actions, pull):")
        .replace("0.3 +", "pull +")
        .replace("{row.ravel().tolist()}", "{[pull, *row.ravel().tolist()]}")
    )
    settings = SETTINGS | {"conditions": "winds.csv", "seek": "team_optimum", "samples": 40, "baseline": 0}
    Path("winds.csv").write_text("pull;Weight\n0,1;3\n-0,1;1\n")
    gamelearn.solve(**settings)
    before = paid()
    Path("winds.csv").write_text("pull;Weight\n0,1;3\n0,15;4\n-0,1;1\n")
    found = gamelearn.solve(**settings)
    assert len(before) == 40
    assert {row[0] for row in paid()[40:]} == {0.15}
    assert found["weight"].values.tolist() == [0.375, 0.5, 0.125]
    assert (found["payoff"].sum("player") > found["baseline_payoff"].sum("player")).all()


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ([{"cost": 1}, {"cost": 1.0}], "listed twice"),
        ([{"cost": 1, "weight": -1}], "from 0 up"),
        ([{"cost": 1}, {"size": 2}], "number 2 lacks a value"),
        ({"cost": []}, "1 to 2,000 combinations"),
    ],
)
def test_bad_conditions_are_named(conditions, message):
    with pytest.raises(gamelearn.InputError, match=message):
        gamelearn.solve(prices, players=3, conditions=conditions)


def test_the_search_for_the_graph_ends_once_it_stays_the_same():
    prices.rows = []
    found = gamelearn.solve(prices, players=12, bounds=(0, 2), seek="graph", parameters={"cost": 0.2})
    edges = gamelearn.edges(found)
    assert found["converged"].item()
    assert found["calls"].item() < 60
    assert set(zip(edges["source"], edges["target"], strict=True)) == {
        (str((i + 1) % 12), str(i)) for i in range(12)
    }
