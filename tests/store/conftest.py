import contextlib

import pytest

from gamelearn.cli.main import main
from gamelearn.pipeline.maker import Maker
from gamelearn.pipeline.plan import Plan
from gamelearn.pipeline.publish import publish
from gamelearn.settings.config import resolve, resolved_settings
from gamelearn.settings.config_file import read_config
from gamelearn.store.workspace import Workspace


@pytest.fixture
def cli(capsys):
    def call(root, *arguments):
        main(["-C", str(root), *arguments])
        return capsys.readouterr().out

    return call


@pytest.fixture
def compute():
    """What a run does, in this process."""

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
