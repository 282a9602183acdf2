"""Gives a job its receipt if and only if it has nothing to do, so that Snakemake's view is the store's."""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from uuid import uuid4

from gamelearn.errors import DamageError
from gamelearn.pipeline.task import TRANSIENT, Job, Task, receipt
from gamelearn.store import atomic, integrity, upkeep, versions
from gamelearn.store.workspace import Workspace


class Receipts:
    def __init__(self, workspace: Workspace, dry: bool) -> None:
        self.workspace, self.dry = workspace, dry
        self.before = atomic.read_cache(workspace.inspected)
        self.signatures: dict[str, str] = {}

    def reconcile(self, tasks: Mapping[str, Task], jobs: list[Job]) -> bool:
        """Returns whether everything is done."""
        missing, pending = self._missing(tasks, jobs), set[str]()
        for job in jobs:
            if job.rule != "publish":
                done = not any(task["name"] in missing for task in job.work)
            elif done := not pending.intersection(job.after) and self._shown(job):
                _backdate(receipt("outdated", job.work["experiment"]))
            else:  # Snakemake does not rebuild a missing receipt while a file that follows from it exists
                atomic.write_text(receipt("outdated", job.work["experiment"]), uuid4().hex)
            if done:
                _backdate(job.receipt)
            else:
                pending.add(str(job.receipt))
                job.receipt.unlink(missing_ok=True)
        if not self.dry:
            atomic.write_text(self.workspace.inspected, json.dumps(self.signatures))
        return not pending

    def _missing(self, tasks: Mapping[str, Task], jobs: list[Job]) -> set[str]:
        """The datasets to make. Looking into all of a sweep's would be slow, so that waits until `verify` asks."""
        shown = (fit for job in jobs if job.rule == "publish" for fit in versions.fits_at(job.work["fits"]))
        watched = (
            {name for fit in shown for name in fit["datasets"].values()}
            if self.workspace.inspected.exists()
            else tasks
        )
        stores = {name: self.workspace.dataset(name) for name in tasks}
        absent = {
            name
            for name, store in stores.items()
            if not (self._intact(store) if name in watched else store.exists())
        }
        missing = {name for name in absent if tasks[name].stage not in TRANSIENT}
        for task in reversed(list(tasks.values())):
            if task.name in missing:
                missing |= absent.intersection(task.needs)
        return missing

    def _shown(self, job: Job) -> bool:
        experiment = job.work["experiment"]
        folder, stamp = self.workspace.results / experiment, receipt("shown", experiment)
        current = versions.refs(self.workspace, experiment).get(versions.CURRENT)
        return (
            stamp.exists()
            and stamp.read_text() == f"{job.aim} {current}"
            and (self.workspace.versions / experiment / f"{current}.json").exists()
            and self._intact(folder)
            and versions.read(folder / "version.json")["version"] == current
        )

    def _intact(self, folder: Path) -> bool:
        """It is read only if its files have changed since it was last found intact."""
        if not folder.exists():
            return False
        signature = integrity.signature(folder)
        if self.before.get(str(folder)) != signature:
            try:
                integrity.check(folder)
            except DamageError as error:
                told = (
                    upkeep.set_aside(self.workspace, error)
                    if folder.suffix == ".zarr" and not self.dry
                    else error
                )
                print(f"gamelearn: {told} It has to be made again.", file=sys.stderr)
                return False
        self.signatures[str(folder)] = signature
        return True


def _backdate(path: Path) -> None:
    """Make it exist, and too old to set anything off. (`ancient` would hide the jobs after a crashed one.)"""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.utime(path, (1e9, 1e9))
