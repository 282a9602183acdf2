"""Runs one job.

The numerical libraries are imported late, so a job whose datasets are in the store is done at once.
"""

import errno
import gc
import os
import shutil
import sys
from functools import partialmethod
from importlib import import_module
from pathlib import Path

from tqdm import tqdm

from gamelearn.errors import DamageError, InputError
from gamelearn.pipeline.task import Job, Task
from gamelearn.store import atomic, integrity, upkeep
from gamelearn.store.workspace import Workspace


def run(job: Job, workspace: Workspace, result: str = "") -> None:
    """Make the job's output, or only the one store that has the name `result` under `results/`."""
    if result:
        from gamelearn.pipeline.publish import show_store

        show_store(workspace, job.experiment, job.result["fits"], result)
        return
    output = job.output(workspace)
    with atomic.temporary(workspace.staging) as draft:
        if job.rule == "publish":
            _publish(job, workspace, draft)
        elif tasks := [
            task for task in job.tasks if job.forced or not workspace.dataset(task["name"]).exists()
        ]:
            from gamelearn.pipeline.maker import Maker

            maker = Maker(workspace)
            for task in tqdm(tasks, job.rule, leave=False, delay=5) if tasks[1:] else tasks:
                maker.make(Task(**task))
            if maker.same:
                print(
                    f"{job.experiment}: computed {job.rule} again, and {maker.same} of {len(tasks)} match the store."
                )
        for label, name in job.links.items():
            if workspace.dataset(name).exists():
                (draft / label).symlink_to(os.path.relpath(workspace.dataset(name), output))
        # A killed run may have left this output, and a new version takes away that of the one before.
        shutil.rmtree(output.parents[1] if job.rule == "publish" else output, ignore_errors=True)
        output.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(draft, output)


def _publish(job: Job, workspace: Workspace, output: Path) -> None:
    from gamelearn.pipeline.publish import publish

    publish(workspace, job.experiment, job.result["settings"], job.result["fits"])
    for name in ("version.json", "report.html" if job.result["settings"]["report"] else "metrics.csv"):
        shutil.copyfile(workspace.results / job.experiment / name, output / name)


def main(output: str, result: str = "") -> None:
    workspace = Workspace(Path(output).parents[5])
    job, awaited = Job.load(workspace, Path(output).name), set[Path]()
    try:
        with workspace.lock("jobs", shared=True):
            while True:
                try:
                    return run(job, workspace, result)
                except DamageError as error:
                    if error.path in awaited or not integrity.appears(error.path, job.latency):
                        raise
                    awaited.add(error.path)
    except DamageError as error:
        in_store = error.path.parent.parent == workspace.store
        sys.exit(
            f"gamelearn: {upkeep.set_aside(workspace, error) if in_store else error} Run again to rebuild it."
        )
    except InputError as error:
        sys.exit(f"gamelearn: experiment {job.experiment}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        sys.exit(
            f"gamelearn: {error.strerror}. Nothing is lost: make room (see `gamelearn gc`) and run again."
        )


def preload(output: str, result: str = "", *, only_short: bool = False) -> bool:
    """Import what the job needs, out of the garbage collector's sight, which spares a third of the time."""
    gc.disable()
    try:
        job = Job.load(Workspace(Path(output).parents[5]), Path(output).name)
        if only_short and not job.short:
            return False
        modules = [f"pipeline.recipes.{task['recipe']}" for task in job.tasks]
        if job.rule == "publish":
            modules = [
                "pipeline.publish",
                *["report.page"] * (job.result["settings"]["report"] and not result),
            ]
        for module in modules and ["pipeline.maker", *modules]:
            import_module(f"gamelearn.{module}")
        if only_short and modules:
            import_module("gamelearn.pipeline.maker").libraries()
        if only_short and "numba" in sys.modules:  # it sets itself up at its first call
            import_module("numba.core.registry").cpu_target.target_context.refresh()
    except Exception:  # running the job will report it
        return False
    finally:
        gc.freeze()
        gc.enable()
    return True


def show_bars(stream: int) -> None:
    """On Snakemake's own stderr if that is a terminal, and never in the log."""
    terminal = os.fdopen(stream, "w") if os.isatty(stream) else None
    tqdm.__init__ = partialmethod(tqdm.__init__, file=terminal, disable=None)
