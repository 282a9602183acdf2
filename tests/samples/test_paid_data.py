"""What was paid for or imported survives upgrades, `git clean` and full disks, and its loss is noticed."""

import os
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from gamelearn import InputError, query_simulator
from gamelearn.cli.main import main
from gamelearn.pipeline.maker import Maker
from gamelearn.pipeline.plan import Plan
from gamelearn.samples.git_ignore import keep_in_git
from gamelearn.samples.simulator import evaluate
from gamelearn.samples.simulator_version import simulator_version
from gamelearn.samples.spending import problems
from gamelearn.settings.config import resolve, resolved_settings
from gamelearn.settings.simulator import SimulatorSettings
from gamelearn.store import versions
from gamelearn.store.workspace import Workspace

ROOT = Path(__file__).parents[2]
ASKED = {"function": "sims/sim.py:payoffs", "players": ["a", "b", "c"], "samples": 40, "files": ["inputs"]}


@pytest.fixture(autouse=True)
def _workspace(tmp_path, monkeypatch):
    """As release 0.1 left it: 40 answers and 3 checks of a simulator, an imported table, and their manifests."""
    subprocess.run(["tar", "-xzof", Path(__file__).with_name("answers-0.1.tar.gz")], cwd=tmp_path, check=True)
    monkeypatch.chdir(tmp_path)
    Path("paid").touch()


def query(gain=1, **settings):
    """Checks the payoffs, and returns the calls since the upgrade."""
    samples = query_simulator(**ASKED | settings)
    x = samples.action.values[0, ..., 0]
    np.testing.assert_allclose(samples.payoff[0], gain * x * x[:, [1, 2, 0]] - x**2)
    return Path("paid").stat().st_size


def append(name, text):
    Path(name).write_text(Path(name).read_text() + text)


def test_an_upgrade_and_then_comments_buy_nothing():
    assert query() == 0
    for name in ("sims/sim.py", "sims/wake/shape.py", "model.py"):
        append(name, "# a comment\n")
    assert query() == 0
    settings = SimulatorSettings.parse(ASKED)
    with np.load(next(Path().glob("data/answers/*/checks/*.npz"))) as checks:
        found = evaluate(
            settings, Path("data/answers", simulator_version(settings)), checks["action"] + 1e-13
        )
        np.testing.assert_array_equal(found, checks["payoff"])
    assert query(samples=45) == 5
    assert not list(problems(Path()))


def test_a_module_that_the_old_release_did_not_watch_is_watched_now():
    query()
    Path("model.py").write_text("GAIN = 2")
    assert query(gain=2) == 40


def test_a_copy_in_which_every_file_is_newer_than_the_answers_buys_nothing():
    for name in ("sims/sim.py", "model.py"):
        Path(name).touch()
    assert query() == 0


@pytest.mark.parametrize(
    ("name", "edit", "command", "gain", "calls"),
    [("sims/sim.py", "# a comment", "adopt", 1, 0), ("model.py", "GAIN = 2", "forget", 2, 40)],
)
@pytest.mark.parametrize("configured", [True, False])
def test_an_edit_before_the_first_run_is_put_to_the_user(name, edit, command, gain, calls, configured):
    append(name, edit)
    append("config.yaml", "\nreport: for a rule of mine\n")
    if not configured:
        Path("config.yaml").unlink()
    for _ in range(2):
        with pytest.raises(InputError, match=r"gamelearn adopt.*gamelearn forget"):
            query()
    main([command])
    assert query(gain) == calls
    append("model.py", "\nGAIN = 3")
    assert query(3) == calls + 40


@pytest.mark.parametrize(("lost", "calls"), [("data/answers", 40), ("data/answers/*/*/*/*40.npz", 20)])
def test_answers_that_are_gone_stop_the_run(lost, calls):
    old, path = simulator_version(SimulatorSettings.parse(ASKED)), next(Path().glob(lost))
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    with pytest.raises(
        InputError, match=r"'demo' was made from answers of sims/sim\.py:payoffs that are gone"
    ):
        query()
    assert len(list(problems(Path()))) == 1
    main(["forget"])
    assert query() == calls
    assert not list(problems(Path()))
    assert (simulator_version(SimulatorSettings.parse(ASKED)) == old) == (calls < 40)


def test_the_answers_from_before_an_edit_do_not_hide_that_later_ones_are_gone():
    query()
    Path("model.py").write_text("GAIN = 2")
    assert query(gain=2) == 40
    plan, points = Plan(Workspace()), resolve({"experiments": {"demo": {"simulator": ASKED}}})["demo"]
    samples = plan.tasks[plan.fits(points)[0]["datasets"]["samples"]]
    Maker(Workspace()).make(samples)
    versions.record(
        Workspace(), "demo", resolved_settings(points), [{"datasets": {"samples": samples.name}}], {}
    )
    assert not list(problems(Path()))
    shutil.rmtree(Path("data/answers", samples.settings["answers"]))
    with pytest.raises(InputError, match="that are gone"):
        query(gain=2)
    assert len(list(problems(Path()))) == 1
    main(["forget"])
    assert query(gain=2) == 80


def test_a_new_version_does_not_take_the_name_of_stored_samples():
    settings = SimulatorSettings.parse(ASKED | {"bounds": [0, 1]})
    name = simulator_version(settings)
    append(next(Path().glob("data/store/samples/*/zarr.json")), name)
    assert simulator_version(settings) != name


def test_verify_names_a_damaged_batch():
    os.truncate(batch := next(Path().glob("data/answers/*/checks/*.npz")), 500)
    assert [batch.name in problem for problem in problems(Path())] == [True]


@pytest.mark.parametrize("rules", [None, ".gitignore", "gamelearn/pipeline/template/gitignore"])
def test_git_clean_spares_what_cannot_be_computed_again(rules):
    if rules:
        shutil.copy(ROOT / rules, ".gitignore")
    append(".gitignore", "*.npz\n*.json\n")
    Path("data/.gitignore").write_text("mine")
    query()
    keep_in_git(Path("data"), [Path("data/store/samples/new.zarr")])
    for name in ("store/samples/new.zarr/zarr.json", "store/estimate/old.zarr/zarr.json", "mine"):
        Path("data", name).parent.mkdir(parents=True, exist_ok=True)
        Path("data", name).touch()
    before = {path for path in Path("data").rglob("*") if path.is_file()}
    (simulated,) = {
        path for path in before if "store/samples" in str(path) and b"sim.py" in path.read_bytes()
    }
    subprocess.run("git init -q && git clean -qfdX", shell=True, check=True)
    computed = (simulated.parent, Path("data/store/estimate"), Path("data/mine"))
    spared = {path for path in before if path.name != "lock" and not any(map(path.is_relative_to, computed))}
    assert {path for path in Path("data").rglob("*") if path.is_file()} == spared


def test_a_full_disk_is_met_before_anything_is_paid():
    query()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large"):
            query(samples=65)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(Path().rglob("*.partial"))
    assert query(samples=65) == 25


def test_git_clean_spares_a_workspace_within_a_project_that_ignores_data():
    main(["init", "study"])
    Path(".gitignore").write_text("data/\n*.csv\n")
    keep_in_git(Path("study/data"))
    kept = [
        Path("study/data", name) for name in ("answers/a/0-1.npz", "refs/logs/paper", "edited/x/edges.csv")
    ]
    for path in kept:
        path.parent.mkdir(parents=True)
        path.touch()
    subprocess.run("git init -q && git clean -qfdX", shell=True, check=True)
    assert all(map(Path.exists, kept))
