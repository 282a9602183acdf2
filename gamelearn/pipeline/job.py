"""Runs one job: `python -m gamelearn.pipeline.job RULE NAME`. Only the Snakemake rules call it."""

import errno
import platform
import sys
from functools import cache
from importlib import import_module
from importlib.metadata import version
from typing import Any

from gamelearn.errors import DamageError, InputError
from gamelearn.pipeline.code import CodeDigests, path_digest
from gamelearn.pipeline.task import Job, Task, load_job, receipt
from gamelearn.store import atomic, datasets, integrity, upkeep, versions
from gamelearn.store.workspace import Workspace

LIBRARIES = ("gamelearn", "numpy", "scipy", "numba", "pandas", "xarray", "zarr")


def run(job: Job, workspace: Workspace) -> None:
    if job.rule == "publish":
        from gamelearn.pipeline.publish import publish

        publish(workspace, job.work["experiment"], job.work["settings"], job.work["fits"])
        current = versions.refs(workspace, job.work["experiment"])[versions.CURRENT]
        atomic.write_text(receipt("shown", job.work["experiment"]), f"{integrity.digest(job.work)} {current}")
    else:
        code = CodeDigests(workspace)
        for task in (Task(**described) for described in job.work):
            if not workspace.dataset(task.name).exists():
                _make(task, workspace, code)
    atomic.write_text(job.receipt, "")


def _make(task: Task, workspace: Workspace, code: CodeDigests) -> None:
    module = f"gamelearn.pipeline.recipes.{task.recipe}"
    recipe = import_module(module)
    inputs: dict[str, Any] = {
        role: datasets.read(workspace.dataset(name)) for role, name in task.inputs.items()
    }
    if task.stage == "estimate":
        inputs["blocks"] = [datasets.read(workspace.dataset(name)) for name in task.parts]
    if "answers" in task.settings:
        inputs["answers"] = workspace.answers / task.settings["answers"]
    _require_unchanged(task, code.of(module))
    dataset = recipe.make(task.settings, **inputs)
    _require_unchanged(task, code.of(module))
    if dataset is not None:
        provenance = {
            name: getattr(task, name) for name in ("name", "recipe", "code", "settings", "files", "inputs")
        }
        provenance |= {"libraries": _libraries(), "irreplaceable": task.recipe in ("table", "simulator")}
        datasets.put(workspace, task.name, dataset, provenance)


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
