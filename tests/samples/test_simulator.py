import multiprocessing
import os
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import yaml

from gamelearn import InputError, query_simulator, read_table
from gamelearn.samples import designs, simulator
from gamelearn.samples.simulator_version import simulator_version
from gamelearn.settings.simulator import SimulatorSettings

ROOT = Path(__file__).parents[2]
COUNTING = """
import os, pathlib, time

def payoffs(actions):
    log = pathlib.Path("answered")
    if log.exists() and log.stat().st_size >= int(os.environ.get("FAIL_AT", 10**9)):
        os._exit(9) if "CRASH" in os.environ else 1 / 0
    time.sleep(float(os.environ.get("PAUSE", 0)))
    with log.open("a") as file:
        file.write("." * len(actions))
    actions *= 2
    return actions[:, :, 0] + actions[:, ::-1, 0] ** 2
"""
ASKED = {"function": "sim.py:payoffs", "players": ["a", "b", "c"], "bounds": [[0, 1], [5, 6], [-2, -1]]}


@pytest.fixture(autouse=True)
def _workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sim.py").write_text(COUNTING)


def answered():
    return Path("answered").stat().st_size


def query(**settings):
    return query_simulator(**ASKED | settings)


def assert_right(samples):
    x = 2 * samples.action.values[0, ..., 0]
    np.testing.assert_allclose(samples.payoff[0], x + x[:, ::-1] ** 2)


def ask_in_processes(*ranges):
    settings, context = SimulatorSettings.parse(ASKED | {"batch": 10}), multiprocessing.get_context("fork")
    folder = Path("data/answers", simulator_version(settings))

    def ask(start, stop):
        with simulator.Simulator(settings, folder) as opened:
            opened.ask(0, 0, start, stop)

    workers = [context.Process(target=ask, args=rows) for rows in ranges]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    return [worker.exitcode for worker in workers]


def test_failed_resumed_and_raised_costs_exactly_300(monkeypatch):
    monkeypatch.setenv("FAIL_AT", "100")
    with pytest.raises(InputError, match=r'(?s)sim\.py", line 7.*ZeroDivisionError'):
        query(samples=200)
    assert answered() == 100
    monkeypatch.delenv("FAIL_AT")
    first, more = query(samples=200, batch=7), query(samples=300, batch=40)
    assert answered() == 300
    assert_right(more)
    xr.testing.assert_equal(more.isel(sample=slice(200)), first)
    xr.testing.assert_equal(more.isel(sample=slice(33)), query(samples=33))
    assert answered() == 300
    xr.testing.assert_equal(more, query(samples=300, folder="elsewhere"))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_killed_process_and_overlapping_ones_buy_nothing_twice(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("FAIL_AT", "20")
        patch.setenv("CRASH", "1")
        assert ask_in_processes((15, 100)) == [9]
    monkeypatch.setenv("PAUSE", "0.01")
    assert ask_in_processes((0, 60), (30, 100), (0, 100)) == [0, 0, 0]
    assert_right(query(samples=100))
    assert answered() == 100


def test_another_design_code_neither_rebuys_nor_mislabels(monkeypatch):
    old = query(samples=30)
    monkeypatch.setattr(designs, "unit_design", lambda design, shape, *_: np.full(shape, 0.25))
    new = query(samples=40)
    xr.testing.assert_equal(new.isel(sample=slice(30)), old)
    assert_right(new)
    assert answered() == 40


def test_a_damaged_batch_is_named():
    query(samples=30)
    batch = min(Path("data").rglob("*.npz"))
    os.truncate(batch, 500)
    with pytest.raises(InputError, match=f"{batch.name} is damaged"):
        query(samples=30)


def test_checks_are_cached_and_kept_apart():
    settings, points = SimulatorSettings.parse(ASKED | {"samples": 10}), np.arange(9.0).reshape(3, 3, 1)
    kept = Path("data/answers", simulator_version(settings))
    first = simulator.evaluate(settings, kept, points[[0, 1, 0]])
    second = simulator.evaluate(settings, kept, points[::-1])
    assert answered() == 3
    assert first[2].tolist() == second[2].tolist() == [16, 6, 4]
    simulator.evaluate(settings, kept, points[:1] + 1e-6)
    assert answered() == 4
    with pytest.raises(InputError, match="lacks the answers"):
        simulator.Simulator(settings, kept).collect(0, 0)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def payoffs(x): return x[:, :, 0].T", r"\(25, 3\), not \(3, 25\)"),
        ("def payoffs(x): pass", "None"),
        ("def payoffs(x): return [['a'] * 3] * len(x)", "not such an array"),
        ("import sys\ndef payoffs(x): sys.exit(0)", r"(?s)line 2.*SystemExit"),
        ("def payoffs(x) return x", "SyntaxError"),
        ("def payoff(x): pass", "Did you mean 'payoff'"),
    ],
)
def test_the_users_error_is_in_view(source, message):
    Path("sim.py").write_text(source)
    with pytest.raises(InputError, match=message):
        query()
    assert not list(Path().rglob("*.npz"))


def test_nan_is_missing_and_the_design_fills_each_box():
    def payoffs(actions):
        return np.where(np.arange(len(actions))[:, None] == 0, [np.nan, np.inf], actions.sum(axis=2))

    bounds = {"007": ["0", "1"], "no": [["2", "4"], ["-8", "0"]]}
    samples = query_simulator(
        payoffs, players=["007", "no"], decisions="2", bounds=bounds, samples=64, batch=32
    )
    assert int(samples.payoff.isnull().sum()) == 4
    assert len(samples.attrs["notes"]) == 2
    assert samples.attrs["order"] == "none"
    cells = (samples.action.values[0] - [[0, 0], [2, -8]]) / [[1, 1], [2, 8]] * 64
    assert (np.arange(64) == np.sort(cells.astype(int), axis=0).T).all()


def test_the_wind_farm_example_gives_the_shipped_table(monkeypatch, tmp_path):
    pytest.importorskip("floris")
    monkeypatch.chdir(ROOT)
    config = yaml.safe_load(Path("examples/wind_farm/horns_rev.yaml").read_text())
    settings = SimulatorSettings.parse(config["experiments"]["floris"]["simulator"])
    table = read_table("data/horns_rev/samples.csv").isel(replicate=0, sample=[0, 1])
    assert settings.players == list(table.player.values)
    np.testing.assert_allclose(
        simulator.evaluate(settings, tmp_path / simulator_version(settings), table.action.values),
        table.payoff,
        atol=2e-3,
    )
