import contextlib
import itertools

import numpy as np
import pandas as pd
import pytest

import gamelearn
from gamelearn.graph.dataset import graph_dataset
from gamelearn.pipeline.maker import Maker
from gamelearn.pipeline.plan import Plan
from gamelearn.settings.config import resolve, resolved_settings
from gamelearn.store import datasets, versions
from gamelearn.store.result import Result
from gamelearn.store.workspace import Workspace

NAMES = [
    "<script>alert(1)</script>",
    "=1+1",
    "$x^$",
    "007",
    "NA",
    'a,"b"',
    "风机",
    "bell\x07\x1b[31m",
    "</script><img src=x onerror=alert(2)>",
    "{{ 6 * 7 }} & ]]>",
]


@pytest.fixture(scope="session")
def odd_names():
    return NAMES


@pytest.fixture(scope="session")
def ring():
    """Samples in which each oddly named player is affected by the one before it."""
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (200, len(NAMES)))
    y = x * np.roll(x, 1, axis=1) * np.linspace(1.5, 1, len(NAMES)) - x**2 + random.normal(0, 0.05, x.shape)
    return gamelearn.from_arrays(x, y, players=NAMES)


@pytest.fixture(scope="session")
def ring_estimate(ring):
    return gamelearn.learn(ring)


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """The pipeline's own tasks, without the cost of Snakemake. `files` are data frames by name."""

    def result(files=None, **settings):
        root = tmp_path_factory.mktemp("run")
        for name, frame in (files or {}).items():
            frame.to_csv(root / name, index=False)
        with contextlib.chdir(root):
            workspace, points = Workspace(root), resolve({"experiments": {"demo": settings}})["demo"]
            plan, maker = Plan(workspace), Maker(workspace)
            fits = plan.fits(points)
            for task in plan.tasks.values():
                maker.make(task)
        return Result(workspace, versions.record(workspace, "demo", resolved_settings(points), fits, {}))

    return result


@pytest.fixture(scope="session")
def odd(run, ring):
    """The result of a table with those names, drawn at positions, with a scenario."""
    table = ring[["action", "payoff"]].squeeze(drop=True).to_dataframe().reset_index()
    angle = np.linspace(0, 2 * np.pi, len(NAMES), endpoint=False)
    layout = pd.DataFrame({"player": NAMES, "x": np.cos(angle), "y": np.sin(angle)})
    return run(
        {"plays.csv": table, "layout.csv": layout},
        table={"path": "plays.csv"},
        positions="layout.csv",
        equilibria={"what_if": {"<b>$y^$</b>": {"=1+1": 0.5}}},
        learning_curve=False,
    )


@pytest.fixture
def stored(tmp_path):
    """A result from datasets by stage, one mapping for each replicate: for what no small run would give."""
    workspace, keys = Workspace(tmp_path), itertools.count()

    def result(*replicates, **settings):
        fits = []
        for number, given in enumerate(replicates):
            stages = given | {"graph": graph_dataset(given["estimate"], {})}
            names = {stage: f"{stage}/{next(keys)}" for stage in stages}
            for stage, dataset in stages.items():
                datasets.put(
                    workspace,
                    names[stage],
                    dataset,
                    {"recipe": stage, "code": "", "libraries": {}, "settings": {}},
                )
            fits.append({"point": {}, "replicate": number, "datasets": names})
        return Result(workspace, versions.record(workspace, "demo", {"report": True} | settings, fits, {}))

    return result
