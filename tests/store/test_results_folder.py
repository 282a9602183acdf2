"""Nothing under results/ is stale, and nothing of the user's there is lost."""

import shutil
from pathlib import Path

import pytest
import xarray as xr
import zarr

from gamelearn.errors import InputError
from gamelearn.store import versions
from gamelearn.store.workspace import Workspace

EMPTY = {"method": "lasso", "penalty": 5}


def test_a_store_is_new_exactly_when_its_content_is(finished, compute, cli):
    def times():
        return {path.name: path.stat().st_mtime_ns for path in finished.root.glob("results/demo/**/*.zarr")}

    compute(finished.configure(estimator=EMPTY))
    before = times()
    cli(finished.root, "restore", "demo", "previous")
    assert {name: (time > before[name]) - (time < before[name]) for name, time in times().items()} == {
        "game.zarr": 0,
        "0.zarr": 0,
        "estimate.zarr": 1,
        "graph.zarr": 1,
    }
    assert (finished.root / "results/demo/graph.zarr/zarr.json").stat().st_mtime_ns > before["graph.zarr"]


@pytest.mark.parametrize("checksums_lost", [False, True])
def test_whatever_was_edited_is_kept(finished, compute, capsys, checksums_lost):
    results = finished.root / "results/demo"
    noted = (results / "edges.csv").read_text() + "ask about p03\n"
    (results / "edges.csv").write_text(noted)
    zarr.open_array(results / "samples/0.zarr/payoff", mode="r+")[0, 0, 0] = 7.0
    xr.Dataset({"mine": 3}).to_zarr(results / "sweep.zarr", consolidated=False)
    if checksums_lost:
        (results / "SHA256SUMS").unlink()
    compute(finished.configure(estimator=EMPTY))
    (kept,) = finished.root.glob("data/edited/demo/*")
    assert (kept / "edges.csv").read_text() == noted
    assert xr.open_zarr(kept / "samples/0.zarr").payoff[0, 0, 0] == 7
    assert xr.open_zarr(kept / "sweep.zarr", consolidated=False).mine == 3
    assert checksums_lost or len(list(kept.iterdir())) == 3
    assert f"{kept.name}/edges.csv" in capsys.readouterr().err
    assert (results / "edges.csv").read_text().count("\n") == 1


@pytest.mark.parametrize(
    ("first", "second"), [("Paper", "paper"), ("straße", "STRASSE"), ("\u212b", "\u00e5")]
)
def test_names_that_a_mac_confuses_are_refused(finished, cli, first, second):
    root = finished.root
    cli(root, "tag", "demo", first)
    with pytest.raises(SystemExit, match="same name"):
        cli(root, "tag", "demo", second)
    assert set(versions.refs(Workspace(root), "demo")) == {first, "current"}
    shutil.copytree(root / "data/versions/demo", root / "data/versions" / first)
    versions.require_distinct(Workspace(root), [first, "other"])
    with pytest.raises(InputError, match=f"gamelearn remove {first}"):
        versions.require_distinct(Workspace(root), [second])


def test_a_renamed_experiment_can_be_removed(finished, compute, cli):
    root, old = finished.root, set(finished.stores("estimate"))
    cli(root, "tag", "demo", "paper")
    (root / "results/demo/plot.png").write_text("mine")
    finished.configure(estimator=EMPTY)
    (root / "config.yaml").write_text((root / "config.yaml").read_text().replace("demo", "study"))
    compute(finished)
    assert "gamelearn remove" in cli(root, "gc")
    with pytest.raises(SystemExit, match="has tags: paper"):
        cli(root, "remove", "demo")
    cli(root, "tag", "--delete", "demo", "paper")
    cli(root, "remove", "demo")
    assert [path.name for path in root.glob("results/demo/*")] == ["plot.png"]
    assert "demo" not in cli(root, "log")
    assert "Deleted 2 datasets" in cli(root, "gc", "--delete")
    assert len(finished.stores()) == 4
    assert not old & set(finished.stores())
    assert "intact" in cli(root, "verify")


def test_a_rule_that_writes_among_the_results_during_a_swap_loses_nothing(finished, cli, monkeypatch):
    results, rename = finished.root / "results/demo", Path.rename

    def late(path, target):
        if path == results:
            (results / "late.txt").write_text("just in time")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", late)
    with (results / "plot.svg").open("w") as plot:
        cli(finished.root, "restore", "demo", "current")
        plot.write("finished")
    assert [(results / name).read_text() for name in ("plot.svg", "late.txt")] == ["finished", "just in time"]
