"""Parameters, programs, timeouts and kills: each finished answer is kept, and none is bought twice."""

import os
import shutil
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from gamelearn import InputError, query_simulator
from gamelearn.samples.simulator import open_simulator
from gamelearn.samples.spending import review
from gamelearn.settings.config import resolve
from gamelearn.settings.config_file import read_config

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")

ROOT = Path(__file__).parents[2]
# Each logs its call. The calls whose numbers are in TROUBLE start a child, and then do as HOW says.
FUNCTION = """
import ctypes, os, signal, subprocess, time

def payoffs(actions, gain=1):
    with open("calls", "a") as calls:
        calls.write("." * len(actions))
    if str(os.path.getsize("calls")) in os.environ["TROUBLE"].split():
        child = subprocess.Popen(["sleep", "60"], start_new_session=os.environ["HOW"] == "hang")
        with open("pids", "a") as pids:
            print(os.getpid(), child.pid, file=pids)
        if os.environ["HOW"] == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if os.environ["HOW"] == "hang":
            ctypes.PyDLL(None).sleep(60)  # holds the interpreter's lock
        if os.environ["HOW"] == "wait":
            child.wait()
        raise RuntimeError("no licence")
    return gain * actions.sum(axis=2)
"""
PROGRAM = """#!/bin/sh
test -e mine && exit 9; : > mine
printf . >> "$HERE/calls"
case " $TROUBLE " in *" $(($(wc -c < "$HERE/calls"))) "*)
    sleep 60 & echo $$ $! >> "$HERE/pids"
    echo no licence >&2
    case $HOW in crash) kill -9 $$;; hang|wait) wait;; esac
    exit 3
esac
awk -v gain="${3:-1}" '{ printf "%.17g\\n", gain * ($1 + $2) }' "$1" > "$2"
"""
KINDS = {"function": {"function": "sim.py:payoffs"}, "command": {"command": "./model {actions} {payoffs}"}}


@pytest.fixture(autouse=True)
def _workspace(tmp_path, monkeypatch):
    (here := tmp_path / "a $workspace").mkdir()
    monkeypatch.chdir(here)
    for name, value in {"HERE": str(here), "TROUBLE": "", "HOW": "raise"}.items():
        monkeypatch.setenv(name, value)
    Path("sim.py").write_text(FUNCTION)
    Path("model").write_text(PROGRAM)
    Path("model").chmod(0o755)
    Path("calls").touch()


def query(kind, gain=1, **settings):
    """Checks the payoffs. Returns the samples that are missing, and the calls so far."""
    samples = query_simulator(**{"players": 3, "decisions": 2, "samples": 6} | KINDS[kind] | settings)
    actions, payoffs = samples.action.values[0], samples.payoff.values[0]
    missing = np.isnan(payoffs).all(axis=1)
    np.testing.assert_allclose(payoffs[~missing], gain * actions[~missing].sum(axis=2), rtol=1e-14)
    assert ["failed at" in note for note in samples.attrs["notes"]] == [True] * bool(missing.any())
    return np.flatnonzero(missing).tolist(), Path("calls").stat().st_size


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def ended():
    def running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(running(int(pid)) for pid in Path("pids").read_text().split())


@pytest.mark.parametrize("kind", KINDS)
def test_parameters_belong_to_the_version(kind):
    command = {"command": "./model {actions} {payoffs} {gain}"} if kind == "command" else {}
    for gain, calls in ((270, 6), (225, 12), (270, 12)):
        assert query(kind, gain, parameters={"gain": gain}, **command) == ([], calls)


def test_a_sweep_that_goes_on_announces_no_change():
    query("function", parameters={"gain": 1})
    simulator = {"function": "sim.py:payoffs", "players": 3, "decisions": 2, "samples": 6}
    demo = {"simulator": simulator, "sweep": {"simulator.parameters.gain": [1, 2]}}
    points = resolve({"experiments": {"demo": demo}})["demo"]
    assert review(points, True, Path("data/answers")) == ["6 calls of the simulator will follow."]
    assert "`parameters` changed" in review(points[1:], True, Path("data/answers"))[0]


def test_parameters_are_read_as_they_were_typed_and_can_be_swept():
    Path("config.yaml").write_text("""
experiments:
  demo:
    simulator:
      function: sim.py:payoffs
      players: [1, 2]
      parameters: {a: 8, b: 1e-3, c: "1.10", d: 007, e: no, f: True, g: [-.5, {h: ~}], i: '8'}
    sweep: {simulator.parameters.gain: [2, 2.5]}
""")
    expected = {
        "a": 8,
        "b": 0.001,
        "c": "1.10",
        "d": "007",
        "e": "no",
        "f": True,
        "g": [-0.5, {"h": None}],
        "i": "8",
    }
    points = resolve(read_config(["config.yaml"], {}))["demo"]
    assert [repr(point.settings.simulator.parameters) for point in points] == [
        repr(expected | {"gain": gain}) for gain in (2, 2.5)
    ]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("how", ["hang", "crash", "raise"])
def test_a_call_that_fails_costs_only_itself_and_leaves_no_process(kind, how, monkeypatch):
    monkeypatch.setenv("TROUBLE", "4")
    monkeypatch.setenv("HOW", how)
    timeout = 1.5 if how == "hang" else 60
    assert query(kind, timeout=timeout) == ([3], 6)
    until(ended)
    assert query(kind, timeout=timeout) == ([3], 6)
    assert query(kind, timeout=100, samples=8) == ([], 9)
    assert query(kind, timeout=timeout) == query(kind) == ([], 9)
    kept = [path.read_text() for path in Path().glob("logs/calls/*/output.txt")]
    assert kept == ["no licence\n"] * (kind == "command")


@pytest.mark.parametrize("kind", KINDS)
def test_retries(kind, monkeypatch):
    monkeypatch.setenv("TROUBLE", "1 2 5 6 7")
    assert query(kind, retries=2) == ([2], 10)


@pytest.mark.parametrize(("kind", "samples", "calls"), [("function", 6, 6), ("command", 100, 20)])
def test_if_all_fail_the_run_stops_and_the_next_asks_again(kind, samples, calls, monkeypatch):
    monkeypatch.setenv("TROUBLE", " ".join(map(str, range(1, calls + 1))))
    with pytest.raises(InputError, match=rf"(?s)All {calls} joint actions.*no licence"):
        query(kind, retries=0, samples=samples)
    assert query(kind, retries=0) == ([], calls + 6)


@pytest.mark.parametrize("kind", KINDS)
def test_an_outage_stops_the_run_and_loses_no_sample(kind, monkeypatch):
    """After 10 answers, five failures in a row are suspect, and three calls confirm it."""
    monkeypatch.setenv("TROUBLE", " ".join(map(str, range(11, 27))))
    for _ in range(2):
        with pytest.raises(InputError, match=r"(?s)5 joint actions in a row.*seems to be down.*no licence"):
            query(kind, retries=0, samples=16)
    assert query(kind, retries=0, samples=16) == ([], 16 + 16)


def test_failures_in_a_row_count_as_missing_if_the_simulator_still_answers(monkeypatch):
    monkeypatch.setenv("TROUBLE", "7 8 9 11 12 13 14 15 16 17")
    assert query("command", samples=10) == ([6, 7, 8], 10)  # too few to ask anything twice
    assert query("command", samples=20) == query("command", samples=20) == ([6, 7, 8, *range(10, 17)], 21)


def test_an_outage_is_found_among_conditions(monkeypatch):
    settings = {"command": "./model {actions} {payoffs} {gain}", "players": 3, "decisions": 2}
    points = np.random.default_rng(0).random((10, 3, 2))
    monkeypatch.setenv("TROUBLE", " ".join(map(str, range(11, 19))))
    with open_simulator(None, settings, "data/answers", 0, 0) as simulator:
        simulator.payoffs(points, {"gain": 2})
        with pytest.raises(InputError, match="seems to be down"):
            simulator.payoffs(points, {"gain": 3})
        np.testing.assert_allclose(simulator.payoffs(points, {"gain": 3}), 3 * points.sum(axis=2))


@pytest.mark.parametrize("kind", KINDS)
def test_a_killed_run_takes_its_call_along_and_keeps_the_others(kind, monkeypatch):
    monkeypatch.setenv("TROUBLE", "4")
    monkeypatch.setenv("HOW", "wait")
    if not (run := os.fork()):
        try:
            query(kind, timeout=600)
        finally:
            os._exit(1)
    until(lambda: Path("pids").exists() and Path("pids").read_text())
    os.kill(run, 9)
    os.waitpid(run, 0)
    until(ended)
    assert query(kind, timeout=600) == ([], 7)


def test_a_function_object_can_time_out_too():
    def payoffs(actions, weights):
        time.sleep(60 * (actions[0, 0, 0] > 0.5))
        return actions[:, :, 0] @ weights.T

    samples = query_simulator(payoffs, players=2, samples=4, timeout=1, parameters={"weights": np.eye(2)})
    x = samples.action.values[0, :, :, 0]
    np.testing.assert_array_equal(samples.payoff[0], np.where(x[:, :1] > 0.5, np.nan, x))


def test_edits_count_in_a_worker_and_in_a_program():
    Path("sim.py").write_text(FUNCTION.replace("gain * a", "__import__('physics').GAIN * a"))
    for gain, calls in ((2, 12), (3, 24)):
        Path("physics.py").write_text(f"GAIN = {gain}")
        Path("model").write_text(PROGRAM.replace(":-1", f":-{gain}"))
        query("function", gain, retries=0)
        assert query("command", gain) == ([], calls)


def test_no_shell_sees_a_value():
    text = "a b; touch x $(touch y) `touch z` '{actions}\" *"
    Path("model").write_text('#!/bin/sh\nprintf %s "$#$1" > "$HERE/seen"\necho 1.5D0 NA -2 > payoffs.txt')
    samples = query_simulator(
        command="./model --name={my-name}{{x}}", parameters={"my-name": text}, players=3, samples=1
    )
    assert Path("seen").read_text() == f"1--name={text}{{x}}"
    np.testing.assert_array_equal(samples.payoff[0, 0], [1.5, np.nan, -2])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "either a `function`"),
        ({"command": "./model {actions} > {payoffs}"}, "no shell runs it"),
        ({"command": "./model {actions} >payoffs.txt"}, "no shell runs it"),
        ({"command": "./model {a b}", "parameters": {"a b": 1}}, "another name"),
        ({"command": "./model 'a"}, "no closing quotation"),
        ({"command": "./model {sped}", "parameters": {"speed": 1}}, "Did you mean 'speed'"),
        ({"command": "./model", "parameters": {"speed": 1}}, "never see the parameter 'speed'"),
        ({"command": "./model {a}", "parameters": {"a": "x\0y"}}, r"'{a}' would hold the character '.x00'"),
        ({"command": "./model \ud800"}, "would hold the character"),
        ({"command": "./model", "files": "x\0y"}, "files: .* no path or name"),
        ({"command": "./absent"}, "cannot read absent"),
        ({"command": "./sim.py"}, "cannot run sim.py: Permission denied"),
        ({"command": "true"}, "wrote no payoffs.txt"),
        ({"command": "cp {actions} {payoffs}", "decisions": 2}, "wrote 4 numbers"),
        ({"command": "sh -c 'echo 1,5 2 > payoffs.txt'"}, "wrote '1,5'"),
        ({"function": "sim.py:payoffs", "parameters": {"gain": object()}}, "parameters.gain: expected"),
        ({"function": "sim.py:payof", "timeout": 9}, "Did you mean 'payoffs'"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        query_simulator(**settings, players=2, samples=2)


def test_any_actions_and_keywords_are_bought_once():
    settings = {"players": 3, "decisions": 2, "samples": 6}
    design = query_simulator("sim.py:payoffs", **settings).action.values[0]
    points = np.concatenate([design[:2], np.ones((2, 3, 2)), np.zeros((1, 3, 2))])
    for _ in range(2):
        with open_simulator("sim.py:payoffs", settings, "data/answers", 0, 0) as simulator:
            for keywords in ({}, {"gain": 3}):
                found = simulator.payoffs(points, keywords)
                np.testing.assert_allclose(found, keywords.get("gain", 1) * points.sum(axis=2))
        assert Path("calls").stat().st_size == 6 + 2 + 4


def test_the_example_program_gives_its_closed_form():
    shutil.copytree(ROOT / "examples/program", "examples/program")
    (point,) = resolve(read_config(["examples/program/config.yaml"], {}))["ring"]
    samples = query_simulator(**point.settings.simulator.model_dump(exclude_none=True) | {"samples": 3})
    x = samples.action.values[0, :, :, 0]
    demand = 4 - 2 * x + (np.roll(x, 1, axis=1) + np.roll(x, -1, axis=1)) / 2
    np.testing.assert_allclose(samples.payoff[0], (x - 1) * demand)
