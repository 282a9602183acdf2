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
