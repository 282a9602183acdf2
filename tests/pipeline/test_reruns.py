"""A stage runs again only when its settings, inputs or code change."""

import shutil
from pathlib import Path

import pandas as pd

import gamelearn

IDLE = "Nothing to be done"


def test_a_second_run_does_nothing_even_after_a_move_or_a_touch(finished):
    for path in finished.root.rglob("*"):
        path.touch()
    printed = finished.snakemake()
    assert IDLE in printed
    assert "results/demo" in printed


def test_more_replicates_run_only_the_new_ones(finished):
    assert finished.configure(replicates=8).made() == {"game": 7, "samples": 7, "estimate": 7, "graph": 7}
    assert pd.read_csv(finished.root / "results/demo/metrics.csv").replicate.tolist() == list(range(8))


def test_deleting_results_computes_no_stage(finished):
    edges = (finished.root / "results/demo/edges.csv").read_bytes()
    shutil.rmtree(finished.root / "results")
    shutil.rmtree(finished.root / ".snakemake")
    shutil.rmtree(finished.root / "data/stages")
    assert finished.made() == {}
    assert (finished.root / "results/demo/edges.csv").read_bytes() == edges
    mine = [
        finished.root / "results/demo" / name for name in ("my plot.png", "samples/notes.txt", "report.html")
    ]
    for path in mine:
        path.write_text("mine")
    (finished.root / "results/demo/link").symlink_to("nowhere")
    (finished.root / "results/demo/edges.csv").unlink()
    assert finished.made() == {}
    assert [path.read_text() for path in mine] == ["mine"] * 3


def test_code_reruns_its_own_stage_and_comments_nothing(finished):
    # A package in the workspace comes first on the path, for Snakemake and for its jobs.
    clone = Path(gamelearn.__file__).parents[1]
    for folder in ("gamelearn", "workflow"):
        shutil.copytree(clone / folder, finished.root / folder)
    solver = finished.root / "gamelearn/estimate/lasso.py"
    solver.write_text(solver.read_text().replace('"""', '"""Reworded. ', 1) + "# a comment\n")
    assert IDLE in finished.snakemake()
    solver.write_text(solver.read_text() + "SCAN_ERROR = 2e-5\n")
    assert finished.made() == {"estimate": 1, "graph": 1}


def test_a_table_is_keyed_by_its_bytes_and_outlives_its_file(project):
    samples = gamelearn.query_oracle(gamelearn.generate_game(players=6, in_degree=1), samples=200)
    table = samples[["action", "payoff"]].squeeze(drop=True).to_dataframe()
    table.to_csv(project.root / "plays.csv")
    project.configure(
        game=None, oracle=None, table={"path": "plays.csv"}, learning_curve=False, next=False
    ).snakemake()
    first = project.version()["version"]
    (project.root / "plays.csv").touch()
    assert IDLE in project.snakemake()
    table.iloc[:600].to_csv(project.root / "plays.csv")
    assert project.made() == {"samples": 1, "estimate": 1, "graph": 1}
    project.gamelearn("gc", "--delete")
    assert (len(project.stores("samples")), len(project.stores("estimate"))) == (2, 1)
    assert "removed" in project.gamelearn("restore", "demo", first, fails=True)
