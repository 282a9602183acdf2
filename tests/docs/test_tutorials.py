"""The tutorials run, and what their text says of the output is true. The last digits may differ."""

import code
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import gamelearn
from docs import refresh

DOCS = Path(__file__).parents[2] / "docs"
REFRESH = "Run `python -m docs.refresh tutorials`, and read the text again."


@pytest.fixture
def follow(project, monkeypatch):
    """Runs a tutorial in a workspace, and gives its variables."""
    monkeypatch.chdir(project.root)
    Path("examples").symlink_to(DOCS.parent / "examples")

    def run(name):
        text = (DOCS / name).read_text()
        today, variables = refresh.run(text)
        shown, printed = (
            [bool(step["shown"]) for step in refresh.STEP.finditer(one)] for one in (text, today)
        )
        assert shown == printed, REFRESH
        assert {path.name for path in Path().glob("*.png")} == set(re.findall(r"\(images/(.*?)\)", text))
        return variables

    return run


def pairs(edges):
    return set(zip(edges["source"], edges["target"], strict=True))


def test_from_a_simulator_to_a_checked_answer(follow, project, compute):
    made = follow("tutorial-simulator.md")
    found, merged, team, rough, answer = (
        made[name] for name in ("found", "merged", "team", "rough", "answer")
    )
    assert found["converged"] and merged["converged"] and team["converged"]
    assert found["verdict"].item().startswith("Converged")
    assert answer["action"].idxmax() == answer["payoff"].idxmin() == "E"
    assert answer.loc["H", "payoff"] < answer.loc["A", "payoff"]
    assert max(made["gains"]) < 0.01 and 10 * found["calls"] < 12 * len(made["prices"])

    rise = (merged["action"] - found["action"]).squeeze().to_pandas()
    assert rise.idxmax() == "B" and (rise[["A", "C"]] > 0.1).all() and (rise["F":"J"].abs() < 0.03).all()
    best = minimize(lambda price: -made["profits"](price[None, :, None]).sum(), np.full(12, 2.5))
    assert team["payoff"].sum() == pytest.approx(-best.fun, rel=1e-3)
    assert team["payoff"].sum() > merged["payoff"].sum() and (team["regret"] > 0).all()

    shops = made["SHOPS"]
    assert pairs(made["edges"]) == {(shops[(i + side) % 12], shops[i]) for i in range(12) for side in (-1, 1)}
    assert (made["edges"]["slope"] > 0).all()
    assert not rough["converged"] and abs(rough["action"] - found["action"]).max() < 0.15

    text = (DOCS / "tutorial-simulator.md").read_text()
    Path("shops.py").write_text(refresh.STEP.search(text)["code"])
    Path("config.yaml").write_text(re.search(r"```yaml\n(.*?)```", text, re.DOTALL)[1])
    compute(project)
    np.testing.assert_allclose(
        pd.read_csv("results/shops/actions.csv")["equilibrium"], answer["action"], atol=0.03
    )
    assert Path("results/shops/report.html").exists()


def test_from_a_table_to_advice(follow):
    made = follow("tutorial-table.md")
    estimate, edges, one, curve = (made[name] for name in ("estimate", "edges", "one", "curve"))
    assert (estimate["status"] == "fitted").all()
    assert pairs(edges) == pairs(pd.read_csv("examples/pricing/edges.csv"))
    assert edges.set_index(["source", "target"])["slope"]["Aroma", "Bean"] == pytest.approx(150, abs=15)
    corners = [[aroma, bean, *[3.2] * 6] for bean in (2.6, 3.9) for aroma in (2.6, 3.9)]
    effects = np.diff(gamelearn.predict(estimate, corners).sel(player="Bean").values.reshape(2, 2))
    assert 0 < effects[0] < effects[1]
    assert made["naive"]["slope"].median() > 1.1 * edges["slope"].median()
    assert (
        curve["verdict"] == "settled"
        and 3 * curve["detectable"].sel(fraction=1).max() < edges["strength"].min()
    )

    assert one["advice"] == "team optimum" and one["supported"]
    assert (abs(one["action"] - 3) < 0.15).all() and (one["action"] < one["baseline_action"]).all()
    assert one["team_action"][[0, -1]].max() < one["team_action"][1:-1].min()
    change = made["change"].squeeze().to_pandas()
    assert (change[["Aroma", "Bean", "Crema"]] < -3 * abs(change["Drip"])).all()
    assert 0 < made["low"] < made["true_gain"] < made["high"]


@pytest.mark.parametrize("page", ["tutorial-simulator.md", "tutorial-table.md", "../README.md"])
def test_the_blocks_can_be_pasted_at_the_prompt(page):
    """Before Python 3.13, only an empty line ends a loop or a function there."""
    console = code.InteractiveConsole()
    console.runcode, console.showsyntaxerror = id, lambda *_, **__: pytest.fail(console.buffer[-1])
    for step in refresh.STEP.finditer((DOCS / page).read_text()):
        for line in step["code"].split("\n"):
            console.push(line)
