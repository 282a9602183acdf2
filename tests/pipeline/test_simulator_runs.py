"""An answer that was paid for is never lost or bought twice."""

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
    def configure(samples, batch):
        simulator = {
            "function": "sim.py:payoffs",
            "players": ["a", "b", "c"],
            "samples": samples,
            "batch": batch,
        }
        return project.configure(game=None, oracle=None, simulator=simulator, learning_curve=False)

    (project.root / "sim.py").write_text(SIMULATOR)
    (project.root / "broken").touch()
    assert "the licence server is down" in configure(200, 100).snakemake("--cores", "1", fails=True)
    (project.root / "broken").unlink()
    project.snakemake()
    assert (project.root / "paid").stat().st_size == 200
    configure(300, 170).snakemake("--forceall")
    assert (project.root / "paid").stat().st_size == 300
    project.gamelearn("gc", "--delete")
    assert len(project.stores("samples")) == 2
    assert (project.root / "results/demo/edges.csv").read_text().count("\n") == 4


def test_calls_are_announced_and_a_crash_is_logged(project):
    source = "import ctypes, model\n\ndef payoffs(actions):\n    print('so far')\n    ctypes.string_at(0)\n"
    (project.root / "sims").mkdir()
    (project.root / "sims/sim.py").write_text(source)
    (project.root / "model.py").touch()
    simulator = {"function": "sims/sim.py:payoffs", "players": 2, "samples": 20}
    project.configure(game=None, oracle=None, simulator=simulator)
    assert "20 calls of the simulator will follow" in project.snakemake(fails=True)
    log = "".join(path.read_text() for path in project.root.glob("logs/**/*.log"))
    assert "so far" in log
    assert "Segmentation fault" in log
    assert 'sim.py", line 5 in payoffs' in log
