"""Runs one job: `python -m gamelearn.pipeline.job RULE NAME`. Only the Snakemake rules call it."""

import errno
import platform
import sys
from functools import cache
from importlib import import_module
from importlib.metadata import version
from typing import Any

import xarray as xr
from tqdm import tqdm

from gamelearn.errors import DamageError, InputError
from gamelearn.pipeline.code import CodeDigests, path_digest
from gamelearn.pipeline.task import Job, Task, load_job, receipt
from gamelearn.store import atomic, datasets, upkeep
from gamelearn.store.workspace import Workspace

LIBRARIES = ("gamelearn", "numpy", "scipy", "numba", "pandas", "xarray", "zarr")
REMEMBERED, REMEMBERED_BYTES = 64, 2**22


def run(job: Job, workspace: Workspace) -> None:
    if job.rule == "publish":
        from gamelearn.pipeline.publish import publish

        experiment = job.work["experiment"]
        version = publish(workspace, experiment, job.work["settings"], job.work["fits"]).manifest["version"]
        atomic.write_text(receipt("shown", experiment), f"{job.aim} {version}")
    else:
        maker = _Maker(workspace)
        for described in tqdm(
            job.work, job.rule, leave=False, delay=5, mininterval=5, disable=len(job.work) == 1
        ):
            if not workspace.dataset(described["name"]).exists():
                maker.make(Task(**described))
    atomic.write_text(job.receipt, "")


class _Maker:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.code = workspace, CodeDigests(workspace)
        self.recent: dict[str, xr.Dataset] = {}

    def make(self, task: Task) -> None:
        module = f"gamelearn.pipeline.recipes.{task.recipe}"
        recipe = import_module(module)
        inputs: dict[str, Any] = {role: self._open(name) for role, name in task.inputs.items()}
        if task.stage == "estimate":
            inputs["blocks"] = [self._open(name) for name in task.parts]
        if "answers" in task.settings:
            inputs["answers"] = self.workspace.answers / task.settings["answers"]
        _require_unchanged(task, self.code.of(module))
        dataset = recipe.make(task.settings, **inputs)
        _require_unchanged(task, self.code.of(module))
        if dataset is not None:
            origin = {
                name: getattr(task, name)
                for name in ("name", "recipe", "code", "settings", "files", "inputs")
            }
            origin |= {"libraries": _libraries(), "irreplaceable": task.recipe in ("table", "simulator")}
            datasets.put(self.workspace, task.name, dataset, origin)
            self._remember(task.name, dataset)

    def _open(self, name: str) -> xr.Dataset:
        found = self.recent.pop(name) if name in self.recent else datasets.read(self.workspace.dataset(name))
        return self._remember(name, found)

    def _remember(self, name: str, dataset: xr.Dataset) -> xr.Dataset:
        """Opening a small store costs about as much as fitting it."""
        if dataset.nbytes < REMEMBERED_BYTES:
            self.recent = dict([*self.recent.items(), (name, dataset)][-REMEMBERED:])
        return dataset


def _require_unchanged(task: Task, code: str) -> None:
    """A dataset must not be stored under a key that describes other code or other files."""
    changed = [path for path, planned in task.files.items() if path_digest(path) != planned]
    if changed or code != task.code:
        raise InputError(
            f"{changed[0] if changed else 'The code of gamelearn'} changed during the run. Run again."
        )


@cache
def _libraries() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}


def main(rule: str, name: str) -> None:
    workspace = Workspace()
    try:
        with workspace.lock("jobs", shared=True):
            run(load_job(rule, name), workspace)
    except DamageError as error:
        in_store = error.path.parent.parent == workspace.store
        sys.exit(
            f"gamelearn: {upkeep.set_aside(workspace, error) if in_store else error} Run again to rebuild it."
        )
    except InputError as error:
        sys.exit(f"gamelearn: experiment {name.rpartition('-')[0]}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        sys.exit(
            f"gamelearn: {error.strerror}. Nothing is lost: make room (see `gamelearn gc`) and run again."
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
