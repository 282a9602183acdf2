"""The data that a simulator reads count without being listed. What it writes never does."""

import atexit
import json
import os
import shutil
import time
from pathlib import Path

import numpy as np
import pytest

from gamelearn import InputError, query_simulator
from gamelearn.samples import data_files
from gamelearn.samples.adoption import adopt
from gamelearn.samples.simulator import open_simulator
from gamelearn.samples.simulator_version import ANSWERS, Version
from gamelearn.settings.simulator import SimulatorSettings

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")

SIMULATOR = """
import atexit, os, tempfile, time
from pathlib import Path
import numpy as np
gain = 1
{top}

def payoffs(actions, case=0):
    global gain
    with open(os.environ["PAID"], "a") as paid:
        paid.write("." * len(actions))
    {inside}
    exec(os.environ.get("MEANWHILE", ""))
    return gain * actions[:, :, 0]
"""
READ = "gain = float(Path('gain').read_text())"


@pytest.fixture(autouse=True)
def _workspace(tmp_path, monkeypatch):
    (tmp_path / "work/data").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("PAID", str(tmp_path / "paid"))
    Path("gain").write_text("1")


def simulator(top="", inside="pass"):
    Path("sim.py").write_text(SIMULATOR.format(top=top, inside=inside))


def query(samples=4, **settings):
    """The gains that the samples show, and the calls paid for so far."""
    found = query_simulator("sim.py:payoffs", players=2, samples=samples, batch=2, **settings)
    gains = set(np.round(found.payoff / found.action[..., 0], 9).values.ravel())
    return gains, Path(os.environ["PAID"]).stat().st_size


@pytest.mark.parametrize(
    ("name", "top", "inside", "settings"),
    [
        ("gain", READ, "pass", {}),
        ("gain", "", READ, {"retries": 0}),
        ("data/gain.csv", "", "gain = np.loadtxt('data/gain.csv')", {}),
        ("../gain", "gain = float(open('../gain').read())", "pass", {}),
        ("gain.py", "gain = eval(open('gain.py').read())", "pass", {}),
    ],
)
def test_a_file_that_is_read_counts(name, top, inside, settings):
    simulator(top, inside)
    for gain, calls in ((1, 4), (2, 8), (1, 8)):
        Path(name).write_text(str(gain))
        assert query(**settings) == ({gain}, calls)


def test_an_edit_can_be_adopted_or_undone_and_the_workspace_moved(monkeypatch, capsys):
    simulator(READ)
    query()
    Path("gain").write_text("one")
    with pytest.raises(InputError):
        query()
    assert "gain changed" in capsys.readouterr().err
    Path("gain").write_text("1")
    assert query() == ({1}, 4)
    Path("gain").write_text("1.0")
    adopt([Version(SimulatorSettings.parse({"function": "sim.py:payoffs", "players": 2}), Path(ANSWERS))])
    monkeypatch.chdir(shutil.copytree(".", "../copy"))
    assert query() == ({1}, 4)
    Path("gain").write_text("2")
    assert query() == ({2}, 8)


WRITERS = {
    "open": "Path('cache').write_text(str(time.time()))",
    "rename": "Path('.new').write_text(str(time.time())); os.replace('.new', 'cache')",
    "child": "os.system('echo . >> cache')",
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
@pytest.mark.parametrize("when", ["always", "later", "in a failing call", "in another version"])
def test_a_file_that_it_writes_never_counts(write, when, monkeypatch):
    Path("cache").write_text("from before")
    simulator("Path('cache').read_text()", write if when == "always" else "pass")
    assert query() == ({1}, 4)
    monkeypatch.setenv("MEANWHILE", write + "; 1 / 0" * ("failing" in when))
    if "failing" in when:
        with pytest.raises(InputError, match="ZeroDivision"):
            query(6)
    else:
        query(2, parameters={"case": 1}) if "another" in when else query(6)
    Path("cache").write_text("from a run by hand")
    assert query() == ({1}, 6)


def test_a_cache_that_is_saved_at_exit_or_before_a_kill_does_not_count():
    simulator("Path('cache').read_text(), Path('restart').read_text()")
    Path("cache").touch()
    Path("restart").touch()
    query()
    for code in (
        "atexit.register(Path('cache').write_text, '.')",
        "open('restart', 'w').write('.'); os._exit(0)",
    ):
        if not (run := os.fork()):
            try:
                atexit._clear()
                os.environ["MEANWHILE"] = code
                query(8 if "restart" in code else 6)
                atexit._run_exitfuncs()
            finally:
                os._exit(0)
        os.waitpid(run, 0)
    assert Path("cache").read_text() == Path("restart").read_text() == "."
    assert query(6) == ({1}, 8)


def test_an_edit_during_the_run_stops_it(monkeypatch):
    simulator(inside=READ)
    query()
    with Path("gain").open("a", buffering=1) as editor:
        monkeypatch.setenv("MEANWHILE", f"os.write({editor.fileno()}, b'0')")
        with pytest.raises(InputError, match="gain changed during the run"):
            query(8)
    monkeypatch.delenv("MEANWHILE")
    assert query() == ({10}, 10)


def test_what_is_not_the_users_is_not_recorded():
    names = ["/dev/null", "/proc/uptime", np.__file__, ".cache/a", "a.egg-info/b", "data/store/c"]
    for name in names[3:]:
        Path(name).parent.mkdir()
        Path(name).touch()
    temporary = "with tempfile.NamedTemporaryFile(dir='.') as file: open(file.name).close()"
    simulator(f"{READ}\nfor name in {names}: open(name).close()", temporary)
    query()
    (record,) = Path(ANSWERS).glob("*/version.json")
    assert list(json.loads(record.read_text())["states"][0]["read"]) == ["gain"]


def test_a_large_file_is_hashed_once(monkeypatch):
    hashed, file_sum, now = [], data_files.file_sum, time.time
    monkeypatch.setattr(data_files, "file_sum", lambda file: hashed.append(file) or file_sum(file))
    monkeypatch.setattr(time, "time", lambda: now() + 9)
    simulator(inside=READ)
    for gain, calls in ((1, 8), (2, 16)):
        Path("gain").write_text(str(gain) + " " * 2**20)
        query()
        assert query(8) == query(8) == ({gain}, calls)
        assert len(hashed) == gain


@pytest.mark.parametrize("word", ["{here}/inputs/gain", "inputs/", "{site}"])
def test_what_a_program_is_given_counts_unless_it_writes_to_it(word):
    Path("inputs").mkdir()
    Path("inputs/log").touch()
    Path("model").write_text('echo . >> "$1"; cat "${2%gain}gain" > payoffs.txt')
    command = f"sh model {{here}}/inputs/log {word}".replace("{here}", str(Path.cwd()))
    keywords = {"site": "inputs/gain"} if "site" in word else {}  # as a condition gives it
    for gain, calls in ((1, 1), (1, 1), (2, 2), (1, 2)):
        Path("inputs/gain").write_text(f"{gain} 0")
        with open_simulator(None, {"command": command, "players": 2}, ANSWERS, 0, 0) as program:
            assert program.payoffs(np.zeros(2), keywords).tolist() == [[gain, 0]]
        assert Path("inputs/log").read_text().count(".") == calls
