import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import gamelearn
from gamelearn.cli.history import changes
from gamelearn.store import datasets, links
from gamelearn.store.workspace import Workspace


def test_last_months_result_comes_back(finished, compute, cli):
    root, first = finished.root, finished.version()["version"]
    edges = (root / "results/demo/edges.csv").read_bytes()
    cli(root, "tag", "demo", "paper")
    compute(finished.configure(estimator={"method": "lasso", "penalty": 5}))
    second = finished.version()["version"]
    assert f"{first}" in cli(root, "log").splitlines()[-1]
    difference = cli(root, "diff", "demo", "paper")
    for expected in (
        "estimator.penalty: unset -> 5.0",
        "recall: 1.0 -> 0.0",
        "Edges lost: 24",
        "Edges gained: 0",
    ):
        assert expected in difference
    assert "Nothing to delete" in cli(root, "gc", "--delete")
    assert len(gamelearn.open_version("demo", "paper", workspace=root).edges) == 24

    cli(root, "restore", "demo", "paper")
    assert (root / "results/demo/edges.csv").read_bytes() == edges
    shutil.rmtree(root / "results")
    stores = finished.stores()
    assert "2 datasets" in cli(root, "gc")
    assert finished.stores() == stores
    cli(root, "gc", "--delete")
    assert len(finished.stores()) == 4
    assert "intact" in cli(root, "verify")
    with pytest.raises(gamelearn.InputError, match="removed"):
        gamelearn.open_version("demo", second, workspace=root)
    assert finished.made() == {"estimate": 1, "graph": 1}
    assert finished.version()["version"] == second


def test_show_traces_a_dataset_to_its_game(finished, cli):
    (game,), (estimate,) = finished.stores("game"), finished.stores("estimate")
    for target in ("results/demo/estimate.zarr", estimate.stem[:8], "demo"):
        assert f"game/{game.stem}" in cli(finished.root, "show", target)


@pytest.mark.parametrize("name", ["../../escape", "/tmp/escape", "..", "", "a/b", "current"])
def test_names_stay_inside_the_workspace(finished, cli, name):
    before = set(finished.root.parent.rglob("*"))
    for arguments in (
        ["tag", "demo", name],
        ["tag", name, "x"],
        ["restore", name, "current"],
        ["tag", "--delete", "demo", name],
        ["remove", name],
    ):
        with pytest.raises(SystemExit, match="gamelearn: "):
            cli(finished.root, *arguments)
    assert set(finished.root.parent.rglob("*")) == before


def test_format_1_still_opens(tmp_path, cli):
    """The fixture was written by the first release, and is never regenerated."""
    subprocess.run(["tar", "-xzof", Path(__file__).with_name("format-1.tar.gz")], cwd=tmp_path, check=True)
    assert "intact" in cli(tmp_path, "verify")
    result = gamelearn.open_version("ring", "first", workspace=tmp_path)
    for stage in result.stages:
        assert (
            datasets.content_hash(result[stage])
            == result.manifest["contents"][result.fits[0]["datasets"][stage]]
        )
    pairs = gamelearn.edges(result["game"])[["source", "target"]]
    assert result.edges[["source", "target"]].equals(pairs)
    residual = gamelearn.predict(result["estimate"], result["samples"]) - result["samples"].payoff
    assert np.abs(residual).max() < 0.2
    cli(tmp_path, "restore", "ring", "first")
    assert (tmp_path / "results/ring/report.html").exists()


def test_a_workspace_of_release_0_1_goes_on(project, cli):
    """That release made it, with its Snakefile and profiles: three versions, of which the first is tagged."""
    root = project.root
    subprocess.run(["tar", "-xzof", Path(__file__).with_name("workspace-0.1.tar.gz")], cwd=root, check=True)
    assert "All 8 datasets" in cli(root, "verify")
    project.snakemake()
    assert not (root / "data/edited").exists()
    for version, edges in [("paper", 7), ("dce6c2422a", 4), ("07a7d529ff", 10)]:
        assert len(gamelearn.open_version("demo", version, workspace=root).edges) == edges
    assert "Edges lost: 3" in cli(root, "diff", "demo", "paper", "dce6")
    cli(root, "gc", "--delete")
    assert "6ae69faa39" in cli(root, "restore", "demo", "paper")
    assert (root / "results/demo/edges.csv").read_text().count("\n") == 1 + 7
    assert "intact" in cli(root, "verify")
    assert "datasets removed" in next(line for line in cli(root, "log").splitlines() if "dce6c2422a" in line)


def test_a_setting_that_is_only_spelled_otherwise_is_no_change():
    old = {"table": {"player": "shop", "sample": "day"}, "seed": 0}
    new = {"table": {"player": ["shop"], "sample": ["week"]}, "parameters": {}}
    assert list(changes(old, new)) == ["table.sample: day -> ['week']", "seed: 0 -> unset"]


def test_an_experiment_that_never_reached_a_result_can_be_removed(finished, cli):
    links.announce(Workspace(finished.root), "draft", [])
    shutil.copytree(finished.root / "results/demo/game.zarr", finished.root / "results/draft/game.zarr")
    assert "draft" in cli(finished.root, "show")
    cli(finished.root, "remove", "draft")
    assert not list(finished.root.rglob("draft"))
