"""Computes a task's dataset, and puts it in the store or compares it with the one that is there."""

import json
import platform
from functools import cache, lru_cache
from importlib import import_module
from importlib.metadata import version
from typing import Any

import xarray as xr

from gamelearn.errors import InputError
from gamelearn.pipeline.code import CodeDigests, path_digest
from gamelearn.pipeline.task import Task
from gamelearn.store import datasets, drift, integrity
from gamelearn.store.workspace import Workspace

LIBRARIES = ("gamelearn", "numpy", "scipy", "numba", "pandas", "xarray", "zarr")


class Maker:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.code = workspace, CodeDigests(workspace)
        self.open = lru_cache(3)(lambda name: datasets.read(workspace.dataset(name)))  # fits share games
        self.same = 0  # datasets that were computed again, with the same outcome

    def make(self, task: Task) -> None:
        module = f"gamelearn.pipeline.recipes.{task.recipe}"
        recipe = import_module(module)
        inputs: dict[str, Any] = {role: self.open(name) for role, name in task.inputs.items()}
        if task.stage in ("estimate", "learning_curve"):
            inputs["parts"] = [self.open(name) for name in task.parts]
        if "answers" in task.settings:
            inputs["answers"] = self.workspace.answers / task.settings["answers"]
        _require_unchanged(task, self.code.of(module))
        dataset = recipe.make(task.settings, **inputs)
        _require_unchanged(task, self.code.of(module))
        if dataset is None:
            return
        if self.workspace.dataset(task.name).exists():
            self._compare(task.name, dataset)
            return
        origin = {
            name: getattr(task, name) for name in ("name", "recipe", "code", "settings", "files", "inputs")
        }
        origin |= {"libraries": libraries(), "irreplaceable": task.recipe in ("table", "simulator", "sought")}
        datasets.put(self.workspace, task.name, dataset, origin)

    def _compare(self, name: str, dataset: xr.Dataset) -> None:
        store = self.workspace.dataset(name)
        header = integrity.header(store)
        if datasets.content_hash(dataset) == header["content_hash"]:
            self.same += 1
            return
        far = drift.distance(datasets.sketch(datasets.read(store)), datasets.sketch(dataset))
        why = drift.cause(json.loads(header["provenance"])["libraries"], libraries())
        print(f"gamelearn: computed again, {store} differs by {far}. {why} The stored one is kept.")


def _require_unchanged(task: Task, code: str) -> None:
    """A dataset must not be stored under a key that describes other code or other files."""
    changed = [path for path, planned in task.files.items() if path_digest(path) != planned]
    if changed or code != task.code:
        raise InputError(
            f"{changed[0] if changed else 'The code of gamelearn'} changed during the run. Run again."
        )


@cache
def libraries() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
