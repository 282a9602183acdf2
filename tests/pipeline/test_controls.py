"""Snakemake's own flags, and rules of the user's, do what a Snakemake user expects."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
import termios
from pathlib import Path

import xarray as xr
import yaml

import gamelearn
from gamelearn.cli.main import main
from gamelearn.store import datasets
from gamelearn.store.workspace import Workspace

ROOT = Path(__file__).parents[2]
EMPTY = {"method": "lasso", "penalty": 5}


def rules_run(printed):
    return re.findall(r"^demo: rule (\w+)", printed, re.MULTILINE)


def add_rules(project, text):
    with (project.root / "Snakefile").open("a") as file:
        file.write(text)


def test_until_stops_at_a_stage_whose_datasets_open_by_name(project):
    project.configure(replicates=10)
    assert "batch: replicates-0-9" in project.snakemake("--dag")
    printed = project.snakemake("--until", "estimate")
    assert rules_run(printed) == ["game", "samples", "estimate"]
    assert len(printed.splitlines()) < 35
    assert (len(project.stores("estimate")), len(project.stores("graph"))) == (10, 0)
    path = re.search(r"data/stages/demo/estimate/\S+/replicate=2.zarr", project.gamelearn("show"))[0]
    assert path in printed
    samples = gamelearn.query_oracle(
        gamelearn.generate_game(players=12, in_degree=2, replicate=2), samples=300
    )
    xr.testing.assert_equal(xr.open_zarr(project.root / path), gamelearn.learn(samples, method="lasso"))
    planned = project.snakemake("-n")
    assert re.findall(r"^rule (\w+)", planned, re.MULTILINE) == ["graph", "publish", "all"]
    assert "wildcards: experiment=demo, batch=replicates-0-9" in planned


def test_asking_for_the_game_makes_only_that_and_mixes_no_versions(finished):
    results, first = finished.root / "results/demo", finished.version()["version"]
    assert finished.configure(seed=1).made("results/demo/game.zarr") == {"game": 1}
    assert [path.name for path in results.rglob("*.*") if ".zarr/" not in str(path)] == ["game.zarr"]
    xr.testing.assert_equal(
        xr.open_zarr(results / "game.zarr"), gamelearn.generate_game(players=12, in_degree=2, seed=1)
    )
    finished.gamelearn("verify")
    main(["-C", str(finished.root), "restore", "demo", "current"])
    assert finished.version()["version"] == first


def test_a_forced_stage_is_computed_again_and_compared(finished):
    (store,), stores, version = finished.stores("estimate"), finished.stores(), finished.version()
    printed = finished.snakemake("--forcerun", "graph")
    assert rules_run(printed) == ["graph", "publish"]
    assert "computed graph again, and 1 of 1 match the store" in printed
    assert (finished.stores(), finished.version()) == (stores, version)

    stored = datasets.read(store).load()
    origin = json.loads(stored.provenance)
    origin["libraries"]["numpy"] = "1.0"
    stored["coefficient"].values *= 1 + 1e-9
    datasets.write(store, stored, origin)
    printed = finished.snakemake("--forcerun", "estimate", "--until", "estimate")
    assert re.search(
        r"differs by a relative [12]e-09, in `coefficient`. The libraries differ: numpy 1.0 ->", printed
    )
    xr.testing.assert_equal(datasets.read(store), stored)


def test_looking_neither_waits_for_a_run_nor_disturbs_it(finished):
    def state():
        watched = (".snakemake/gamelearn/planned.json", ".snakemake/gamelearn/jobs/*", "data/stages/**/*")
        return {path: path.lstat().st_mtime_ns for pattern in watched for path in finished.root.glob(pattern)}

    before = state()
    finished.configure(seed=8)
    with Workspace(finished.root).lock("run"):
        assert "digraph" in finished.snakemake("--dag")
        assert "update pending" in finished.snakemake("--summary")
        assert "Estimate every player" in finished.snakemake("--list-rules")
        second = finished.start("snakemake")
        assert any("Waiting for another run" in line for line in second.stdout)
        second.send_signal(signal.SIGINT)
        assert second.wait(60) == -signal.SIGINT
    assert state() == before


def test_a_users_rule_has_the_config_and_the_results(finished):
    with (finished.root / "config.yaml").open("a") as file:
        file.write("speed: 8\nlabel: mine\n")
    add_rules(
        finished,
        """
rule mine:
    input: rules.results.input
    output: "mine.json"
    run:
        import json
        seen = [config["speed"], config["label"], config["experiments"]["demo"]["game"]["players"]]
        json.dump([seen, list(input), list(rules.results.input)], open(output[0], "w"))
""",
    )
    finished.snakemake("mine", "--config", "label=other")
    seen, given, named = json.loads((finished.root / "mine.json").read_text())
    assert seen == [8, "other", 12]
    assert given == named
    assert json.loads((finished.root / named[0] / "version.json").read_text()) == finished.version()


def test_a_users_rule_follows_the_settings_there_and_back(finished):
    add_rules(
        finished,
        """
rule sums:
    input: "results/demo/graph.zarr"
    output: "sums.txt"
    shell: "cp {input}/SHA256SUMS {output}"
rule count:
    input: "results/demo/edges.csv"
    output: "count.txt"
    shell: "wc -l < {input} > {output}"
""",
    )

    def seen():
        sums = (finished.root / "sums.txt").read_text()
        assert sums == (finished.root / "results/demo/graph.zarr/SHA256SUMS").read_text()
        return int((finished.root / "count.txt").read_text())

    first = finished.version()
    assert finished.configure(estimator=EMPTY).made("sums", "count") == {"estimate": 1, "graph": 1}
    assert seen() == 1
    assert rules_run(finished.configure().snakemake()) == ["publish"]
    assert finished.version() == first
    assert len(list(finished.root.glob("data/versions/demo/*"))) == 2
    finished.snakemake("sums", "count")
    assert seen() == 25
    assert "Nothing to be done" in finished.snakemake("sums", "count")
    planned = finished.configure(estimator=EMPTY).snakemake(
        "-n", "sums", "count", "--rerun-triggers", "mtime"
    )
    assert {"sums", "count", "publish"} <= set(re.findall(r"^rule (\w+)", planned, re.MULTILINE))


def test_the_manuals_module_runs_and_a_prefix_moves_its_whole_workspace(finished):
    example = re.search(r"```snakemake\n(.*?)```", (ROOT / "docs/clusters.md").read_text(), re.DOTALL)[1]
    config = repr(yaml.safe_load((finished.root / "config.yaml").read_text()))
    example = re.sub(r"config: .*", f"config: {config}", example)
    (finished.root / "config.yaml").unlink()
    (finished.root / "Snakefile").write_text(example)
    assert finished.made() == {}
    assert int((finished.root / "count.txt").read_text()) == 25

    (finished.root / "count.txt").unlink()
    (finished.root / "games").mkdir()
    (finished.root / "data").rename(finished.root / "games/data")
    (estimate,) = finished.root.glob("games/data/store/estimate/*")
    estimate.rename(finished.root / "moved")
    prefixed = example.replace("    config:", '    prefix: "games"\n    config:').replace(
        "results/", "games/results/"
    )
    (finished.root / "Snakefile").write_text(prefixed)
    finished.snakemake()
    assert int((finished.root / "count.txt").read_text()) == 25
    assert estimate.exists()
    assert not (finished.root / "data").exists()
    assert "intact" in finished.gamelearn("-C", "games", "verify")


def test_bars_go_to_a_terminal_and_never_to_the_log():
    """As the rules call a job, with a stand-in for slow work."""
    code = "import runpy, tqdm, gamelearn.pipeline.task as task\n"
    code += "task.Job.load = lambda *_: [*tqdm.tqdm(range(3), 'fitting'), exit()]\n"
    code += "runpy.run_module('gamelearn.pipeline.forks', run_name='__main__')"
    command = ["bash", "-c", '"$@" 3>&2 2>&1', "-", sys.executable, "-c", code, "data/stages/a/b/c/d"]
    piped = subprocess.run(command, capture_output=True, check=True)
    assert piped.stdout + piped.stderr == b""
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    termios.tcsetwinsize(terminal, (24, 80))
    assert subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, check=True).stdout == b""
    assert b"fitting" in os.read(screen, 1000)


def test_the_architecture_page_shows_the_real_rule_graph(project):
    (project.root / "sim.py").write_text("def payoffs(actions): ...")
    experiments = {
        "a": {"game": {"players": 200}, "blocks": 2, "certificate": True, "learning_curve": True},
        "b": {"game": {"players": 200}, "blocks": 2, "estimator": {"method": "lasso", "penalty": "theory"}},
        "c": {"simulator": {"function": "sim.py:payoffs", "players": 3}},
        "d": {"table": {"path": "plays.csv"}},
    }
    (project.root / "plays.csv").write_text("sample,player,action,payoff")
    (project.root / "config.yaml").write_text(json.dumps({"experiments": experiments}))
    printed = project.snakemake("--rulegraph", "dot")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', printed))
    real = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", printed)}
    page = (ROOT / "docs/architecture.md").read_text().replace("graph_", "graph")  # a word of Mermaid's own
    arrows = re.findall(r"^ +(.+) --> (\w+)", page, re.MULTILINE)
    assert {(source, target) for sources, target in arrows for source in sources.split(" & ")} == real
