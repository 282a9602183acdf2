import contextlib
import gc
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from gamelearn.pipeline.plan import Plan
from gamelearn.pipeline.shipped import init
from gamelearn.settings.config import resolve, resolved_settings
from gamelearn.settings.config_file import read_config
from gamelearn.store.workspace import Workspace

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests already run side by side
gc.set_threshold(50_000)  # importing and compiling make millions of objects, and little garbage

BIN = Path(sys.executable).parent
SMALL = {
    "game": {"players": 12, "in_degree": 2},
    "oracle": {"samples": 300},
    "estimator": {"method": "lasso"},
    "equilibria": False,
    "report": False,
}


class Project:
    """A workspace, driven through the real commands."""

    def __init__(self, root):
        self.root = root

    def configure(self, **changes):
        """One experiment, `demo`: a small game unless changed. None removes a setting."""
        settings = {key: value for key, value in (SMALL | changes).items() if value is not None}
        (self.root / "config.yaml").write_text(yaml.safe_dump({"experiments": {"demo": settings}}))
        return self

    def simulate(self, source, checked=False, **settings):
        """Likewise, with a simulator of three players: the function `payoffs` of this source."""
        (self.root / "sim.py").write_text(source)
        simulator = {"function": "sim.py:payoffs", "players": 3, **settings}
        play = checked and {"check_in_simulator": True}
        return self.configure(
            game=None, oracle=None, simulator=simulator, equilibria=play, learning_curve=False
        )

    def start(self, program, *arguments, **options):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen([BIN / program, *arguments], cwd=self.root, **streams | options)

    def call(self, program, *arguments, fails=False):
        process = self.start(program, *arguments)
        printed = process.communicate(timeout=600)[0]
        assert bool(process.returncode) == fails, printed
        return printed

    def snakemake(self, *arguments, fails=False):
        return self.call("snakemake", *arguments, fails=fails)

    def gamelearn(self, *arguments, fails=False):
        return self.call("gamelearn", *arguments, fails=fails)

    def stores(self, stage="*"):
        """When each store was written."""
        return {path: path.stat().st_mtime_ns for path in self.root.glob(f"data/store/{stage}/*.zarr")}

    def made(self, *arguments):
        """Runs the pipeline, and counts the stores that it wrote, by stage."""
        before = self.stores()
        self.snakemake(*arguments)
        stages = [path.parent.name for path, time in self.stores().items() if before.get(path) != time]
        return {stage: stages.count(stage) for stage in stages}

    def version(self, experiment="demo"):
        return json.loads((self.root / "results" / experiment / "version.json").read_text())


@pytest.fixture
def project(tmp_path):
    init(tmp_path / "a workspace")
    return Project(tmp_path / "a workspace").configure()


@pytest.fixture(scope="session")
def _finished(tmp_path_factory):
    root = tmp_path_factory.mktemp("finished")
    init(root)
    Project(root).configure().snakemake()
    return root


@pytest.fixture
def finished(_finished, tmp_path):
    """A copy of a workspace that has run once."""
    return Project(Path(shutil.copytree(_finished, tmp_path / "a copy", symlinks=True)))


@pytest.fixture
def compute():
    """What a run does, in this process."""

    from gamelearn.pipeline.maker import Maker  # late, so that numpy sees the number of threads
    from gamelearn.pipeline.publish import publish

    def run(project, config="config.yaml"):
        with contextlib.chdir(project.root):
            workspace = Workspace()
            for name, points in resolve(read_config([config], {})).items():
                plan, maker = Plan(workspace), Maker(workspace)
                fits = plan.fits(points)
                for task in plan.tasks.values():
                    if not workspace.dataset(task.name).exists():
                        maker.make(task)
                publish(workspace, name, resolved_settings(points), fits)
        return project

    return run
