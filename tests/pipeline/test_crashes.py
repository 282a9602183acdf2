import json
import os
import resource
import runpy
import time
from pathlib import Path

import pytest

from gamelearn.cli.main import main
from gamelearn.files import checksums
from gamelearn.store import integrity
from gamelearn.store.results_folder import ResultsFolder
from gamelearn.store.workspace import Workspace


def test_killed_runs_resume_to_the_same_hashes(tmp_path):
    soak = runpy.run_path(str(Path(__file__).with_name("soak.py")))["soak"]
    settings = {
        "game": {"players": 12, "in_degree": 2},
        "estimator": {"method": "lasso"},
        "equilibria": False,
        "report": False,
    }
    assert len(list(soak(tmp_path, settings, kills=2, seed=4))) == 2


def test_a_disk_that_takes_no_more_loses_nothing(finished):
    before = finished.version()
    finished.configure(oracle={"samples": 20_000}, seed=1)
    process = finished.start(
        "snakemake", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))
    )
    assert "Nothing is lost" in process.communicate()[0]
    assert finished.version() == before
    finished.gamelearn("verify")
    assert "Nothing to delete" in finished.gamelearn("gc")  # the new game is no garbage
    assert finished.made() == {"samples": 1, "estimate": 1, "graph": 1}


def test_two_runs_and_gc_at_once_harm_nothing(finished):
    finished.configure(seed=3)
    runs = [finished.start("snakemake") for _ in range(2)]
    while any(run.poll() is None for run in runs):
        main(["-C", str(finished.root), "gc", "--delete"])
        time.sleep(0.1)
    assert [run.returncode for run in runs] == [0, 0], [run.communicate()[0] for run in runs]
    assert finished.version()["settings"]["seed"] == 3
    finished.gamelearn("verify")


@pytest.mark.parametrize("survived", range(4))
def test_results_are_whole_or_absent_between_any_two_renames(tmp_path, monkeypatch, survived):
    def version(folder, number):
        folder.mkdir(parents=True)
        (folder / "version.json").write_text(str(number))
        checksums.seal(folder)
        return folder

    target = version(tmp_path / "results/demo", 1)
    folder = ResultsFolder(Workspace(tmp_path), "demo")
    (target / "notes.txt").write_text("mine")
    renames, rename = iter(range(survived)), os.rename
    with monkeypatch.context() as patch:
        patch.setattr("os.rename", lambda *paths: (next(renames), rename(*paths)))
        with pytest.raises(StopIteration):
            folder.swap(version(tmp_path / "a/draft", 2))
    if target.exists():
        integrity.check(target)
    folder.swap(version(tmp_path / "b/draft", 3))
    assert [path.name for path in target.parent.iterdir()] == ["demo"]
    assert (json.loads((target / "version.json").read_text()), (target / "notes.txt").read_text()) == (
        3,
        "mine",
    )
