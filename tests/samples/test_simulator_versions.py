"""Answers are never stale, and are not bought again without need or without a word."""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from gamelearn import InputError, query_simulator
from gamelearn.cli.main import main
from gamelearn.samples.simulator_version import simulator_version
from gamelearn.samples.sources import code_digest
from gamelearn.settings.simulator import SimulatorSettings

SIMULATOR = """
import importlib, importlib.util, os, pathlib, runpy, sys
{top}

def payoffs(actions):
    with open(os.environ["PAID"], "a") as paid:
        paid.write("." * len(actions))
    {inside}
    exec(os.environ.get("MEANWHILE", ""))
    return gain * actions[:, :, 0]
"""
FROM_FILE = 'gain = float(pathlib.Path("inputs/gain").read_text())'


@pytest.fixture(autouse=True)
def _workspace(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    (tmp_path / "paid").touch()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("PAID", str(tmp_path / "paid"))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    os.utime(name, (1e9, 1e9))  # as for two edits within a second, which Python's bytecode cannot tell apart


def simulator(top="", inside="pass"):
    write("sims/sim.py", SIMULATOR.format(top=top, inside=inside))


def query(samples=10, function="sims/sim.py:payoffs", **settings):
    """The gains that the samples show, and the calls paid for so far."""
    found = query_simulator(function, players=2, samples=samples, batch=5, **settings)
    gains = set(np.round(found.payoff / found.action[..., 0], 9).values.ravel())
    return gains, Path(os.environ["PAID"]).stat().st_size


@pytest.mark.parametrize(
    ("module", "top", "inside"),
    [
        ("sims/model.py", "from model import gain", "pass"),
        ("model.py", "from model import gain", "pass"),
        ("model.py", "", "from model import gain"),
        ("physics/model.py", "from physics import model", "gain = model.gain"),
        ("lib/model.py", "sys.path.append('lib')", "from model import gain"),
        ("../lib/model.py", "sys.path.insert(0, '../lib'); from model import gain", "pass"),
        ("physics/model.py", "", "gain = importlib.import_module('physics.' + 'model').gain"),
        ("lib/model.py", "", "gain = runpy.run_path('lib/model.py')['gain']"),
        (
            "lib/model.py",
            "spec = importlib.util.spec_from_file_location('m', 'lib/model.py')",
            "spec.loader.exec_module(m := importlib.util.module_from_spec(spec)); gain = m.gain",
        ),
    ],
)
def test_every_imported_module_counts(module, top, inside):
    simulator(top, inside)
    write(module, "gain = 1")
    assert query() == ({1}, 10)
    write(module, "gain = 2")
    assert query(15) == ({2}, 25)
    write(module, "# as it was\ngain = (\n    1\n)")
    write(Path(module).with_name("plots.py"), "never = 'imported'")
    assert query() == ({1}, 25)


def test_a_module_that_the_caller_has_imported_counts_and_stays_theirs(monkeypatch):
    simulator("gain = importlib.import_module('model').gain")
    write("lib/model.py", "gain = 1")
    monkeypatch.syspath_prepend("lib")
    import model

    try:
        for gain in (2, 3):
            write("lib/model.py", f"gain = {gain}")
            assert query()[0] == {gain}
        assert sys.modules["model"] is model
    finally:
        del sys.modules["model"]


def test_a_module_that_appears_or_hides_another_counts():
    simulator("try:\n    from model import gain\nexcept ImportError:\n    gain = 1")
    assert query()[0] == {1}
    write("model.py", "gain = 2")
    assert query()[0] == {2}
    write("sims/model.py", "gain = 3")
    assert query()[0] == {3}


def test_moves_buy_nothing_and_copies_that_differ_are_told_apart(monkeypatch):
    simulator("gain = importlib.import_module('model').gain")
    write("sims/model.py", "gain = 1")
    query()
    Path("sims").rename("moved")
    monkeypatch.chdir(Path.cwd().rename(Path.cwd().with_name("elsewhere")))
    assert query(15, "moved/sim.py:payoffs") == ({1}, 15)
    shutil.copytree("moved", "copy")
    write("copy/model.py", "gain = 2")
    assert query(15, "copy/sim.py:payoffs") == ({2}, 30)
    assert query(15, "moved/sim.py:payoffs") == ({1}, 30)


def test_listed_files_that_swap_their_contents_are_an_edit():
    simulator(inside=FROM_FILE)
    for gain, other in ("12", "21"):
        write("inputs/gain", gain)
        write("inputs/other", other)
        assert query(files=["inputs/gain", "inputs/other"])[0] == {int(gain)}


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        (
            "def f(x):\n    return {'a': x}",
            'def f(\n  x,\n):\r\n\t"""Why."""\r\n\treturn {"a": (x)}  # so',
            True,
        ),
        ("x = 1", "x = 1.0", False),
        ("x = 0", "x = None", False),
        ("x = '# a'", "x = '# b'", False),
        ("x = a - (b - c)", "x = a - b - c", False),
        ("if a:\n    b\n    c", "if a:\n    b\nc", False),
        ("x = a[1:]", "x = a[:1]", False),
        ("x = a + b", "x = a * b", False),
    ],
)
def test_only_comments_and_layout_are_no_edit(old, new, same):
    write("old.py", old)
    write("new.py", new)
    assert (code_digest(Path("old.py")) == code_digest(Path("new.py"))) == same


def test_the_digests_are_frozen():
    write("sim.py", "def payoffs(x, *, k=-1.5):\n    return [f'{x:>{k}}é' for _ in x[1:]]")
    write("inputs/a.txt", "1")
    settings = SimulatorSettings.parse({"function": "sim.py:payoffs", "players": 2, "files": "inputs"})
    assert simulator_version(settings) == "a29e8f2d83a6042a2136"


@pytest.mark.parametrize("undone", ["", "; write('1')"])
def test_a_batch_that_read_an_edited_file_is_not_kept_under_the_old_version(monkeypatch, undone):
    simulator(inside=FROM_FILE)
    write("inputs/gain", "1")
    query(5, files="inputs")
    edit = "write = pathlib.Path('inputs/gain').write_text; write('2'); actions *= 2"
    with (
        monkeypatch.context() as patch,
        pytest.raises(InputError, match="inputs/gain changed during the run"),
    ):
        patch.setenv("MEANWHILE", edit + undone)
        query(15, files="inputs")
    write("inputs/gain", "1")
    assert query(15, files="inputs") == ({1}, 20)


def test_a_batch_set_aside_is_adopted_with_its_edit(monkeypatch):
    simulator(inside=FROM_FILE)
    write("inputs/gain", "1")
    with monkeypatch.context() as patch, pytest.raises(InputError, match="changed during the run"):
        patch.setenv("MEANWHILE", "pathlib.Path('inputs/gain').write_text('1.0')")
        query(files="inputs")
    main(["adopt"])
    assert query(files="inputs") == ({1}, 10)


@pytest.mark.parametrize(("edit", "stops"), [("gain = 2", True), ("gain = 1  # why", False)])
def test_code_edited_after_it_was_loaded_costs_no_answer(monkeypatch, edit, stops):
    simulator("sys.path.append('lib')", "from model import gain")
    write("lib/model.py", "gain = 1")
    with monkeypatch.context() as patch:
        patch.setenv("MEANWHILE", f"pathlib.Path('lib/model.py').write_text('{edit}')")
        if stops:
            with pytest.raises(InputError, match=r"model\.py changed during the run"):
                query()
        else:
            query()
    write("lib/model.py", "gain = 1")
    assert query() == ({1}, 10)


def test_a_new_version_is_announced_before_it_spends_and_can_adopt(monkeypatch, capsys):
    simulator("gain = importlib.import_module('model').gain")
    for gain in (2, 1):
        write("model.py", f"gain = {gain}")
        query(20)
    write("model.py", "gain = 2")
    query(20)  # the version used last, though not the one bought last
    capsys.readouterr()
    write("model.py", "gain = 1 + 1")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setenv("MEANWHILE", "raise KeyboardInterrupt")
        query(20)
    said = capsys.readouterr().err
    assert "model.py changed" in said
    assert "20 calls" in said
    main(["adopt"])
    main(["adopt"])
    assert "nothing to adopt" in capsys.readouterr().out.splitlines()[1]
    assert query(20) == ({2}, 45)
    write("model.py", "gain = 3")
    assert query(20) == ({3}, 65)
    query(5, bounds=(1, 2))
    assert "`bounds` changed, so the earlier answers are not used. 5 calls" in capsys.readouterr().err


def test_adopting_one_edit_does_not_adopt_another():
    simulator("gain = 1")
    write("other.py", SIMULATOR.format(top="gain = 5", inside="pass"))
    query()
    query(function="other.py:payoffs")
    simulator("gain = 1.0")
    write("other.py", SIMULATOR.format(top="gain = 6", inside="pass"))
    line = "  {}: {{simulator: {{function: '{}:payoffs', players: 2, samples: 10}}}}\n".format
    write("config.yaml", "experiments:\n" + line("one", "sims/sim.py") + line("two", "other.py"))
    with pytest.raises(SystemExit, match="different edits"):
        main(["adopt"])
    main(["adopt", "one"])
    assert query() == ({1}, 20)
    assert query(function="other.py:payoffs") == ({6}, 30)
