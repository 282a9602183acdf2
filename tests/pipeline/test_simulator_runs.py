"""An answer that was paid for is never lost or bought twice."""

import numpy as np
import xarray as xr

from gamelearn.cli.main import main

SIMULATOR = """
from pathlib import Path

def payoffs(actions):
    paid = Path("paid")
    if Path("broken").exists() and paid.exists() and paid.stat().st_size >= 100:
        raise RuntimeError("the licence server is down")
    with paid.open("a") as file:
        file.write("." * len(actions))
    return actions[:, :, 0] * actions[:, [1, 2, 0], 0]
"""


def test_a_failed_resumed_and_extended_run_pays_once(project):
    project.simulate(SIMULATOR, samples=200, batch=100)
    (project.root / "broken").touch()
    assert "the licence server is down" in project.snakemake("--cores", "1", fails=True)
    (project.root / "broken").unlink()
    project.snakemake()
    assert (project.root / "paid").stat().st_size == 200
    project.simulate(SIMULATOR, samples=300, batch=170).snakemake("--forceall")
    assert (project.root / "paid").stat().st_size == 300
    project.gamelearn("gc", "--delete")
    assert len(project.stores("samples")) == 2
    assert (project.root / "results/demo/edges.csv").read_text().count("\n") == 4
    for answers in [*project.root.glob("data/answers/**/*.npz")]:
        answers.unlink()
    main(["-C", str(project.root), "forget"])
    assert "will follow" not in project.snakemake()  # the samples are in the store
    assert (project.root / "paid").stat().st_size == 300


def test_calls_are_announced_and_a_crash_is_logged(project):
    source = "import ctypes, model\n\ndef payoffs(actions):\n    print('so far')\n    ctypes.string_at(0)\n"
    (project.root / "sims").mkdir()
    (project.root / "sims/sim.py").write_text(source)
    (project.root / "model.py").touch()
    simulator = {"function": "sims/sim.py:payoffs", "players": 2, "samples": 20}
    project.configure(game=None, oracle=None, simulator=simulator)
    other = "experiments={other: {game: {players: 4, in_degree: 1}}}"
    assert "will follow" not in project.snakemake("results/other/game.zarr", "--dry-run", "--config", other)
    assert "will follow" not in project.snakemake("--until", "game", "--dry-run", "--config", other)
    assert "20 calls of the simulator will follow" in project.snakemake("--until", "graph", fails=True)
    log = "".join(path.read_text() for path in project.root.glob("logs/**/*.log"))
    assert "so far" in log
    assert "Segmentation fault" in log
    assert 'sim.py", line 5 in payoffs' in log


PROGRAM = """#!/bin/sh
echo "$3 $(cat "$1" | tr '\\n' ' ')" >> ../../../paid
test "$(wc -l < ../../../paid)" -eq 5 && sleep 60
awk -v gain="$3" '{ printf "%.17g\\n", gain * $1 * $1 }' "$1" > "$2"
"""


def test_a_swept_program_that_hangs_once_pays_once(project):
    (project.root / "model").write_text(PROGRAM)
    (project.root / "model").chmod(0o755)
    simulator = {"command": "./model {actions} {payoffs} {gain}", "players": 2, "samples": 20, "timeout": 2}
    sweep = {"simulator.parameters.gain": [2, 0.5]}
    project.configure(game=None, oracle=None, simulator=simulator, sweep=sweep, learning_curve=False)
    assert "40 calls of the simulator will follow" in project.snakemake("--cores", "1")
    paid = (project.root / "paid").read_text().splitlines()
    assert len(paid) == len(set(paid)) == 40
    assert (
        sum(bool(log.read_text()) for log in project.root.glob("logs/query/*.log")) == 2
    )  # one for each point
    found = [xr.open_zarr(store) for store in project.stores("samples")]
    gains = [np.unique((samples.payoff / samples.action**2).round(9)) for samples in found]
    assert sorted(gain[0] for gain in gains) == [0.5, 2]
    assert sum(int(samples.payoff.isnull().sum()) for samples in found) == 2
