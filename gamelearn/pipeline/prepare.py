"""What happens when Snakemake reads the workflow: settings are validated, and receipts are made to match the store."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from gamelearn.errors import DamageError, InputError
from gamelearn.pipeline.jobs import Jobs
from gamelearn.pipeline.plan import Plan
from gamelearn.pipeline.task import TRANSIENT, Job, Task, receipt
from gamelearn.settings.config import read_config, resolve
from gamelearn.store import atomic, integrity, upkeep, versions
from gamelearn.store.workspace import Workspace

_LOCKS = ExitStack()  # held until Snakemake exits
_PLANNED: set[str] = set()  # by every import of the workflow in this run


def prepare(workflow: Any, config: Mapping[str, Any]) -> dict[str, Job]:
    """The job that publishes each experiment. Exits with a message if the settings are wrong."""
    if not workflow.is_main_process:  # a cluster job reads its own description instead
        return {}
    workspace = Workspace()
    try:
        experiments = resolve(_settings(workflow, config))
        plan = Plan(workspace)
        jobs = Jobs(plan, experiments, *_cores(workflow))
        for job in jobs:
            job.save()
        # A dry run only looks, so it need not wait for a real one, whose receipts it must leave alone.
        if not (workflow.output_settings.dryrun and workspace.held("run")):
            _take_over(workspace)
            with workspace.lock("store", waiting="`gamelearn gc`"):
                _PLANNED.update(plan.tasks)
                atomic.write_text(upkeep.planned(workspace), "\n".join(_PLANNED))
            _reconcile(workspace, plan.tasks, jobs)
    except (InputError, OSError) as error:
        print(f"gamelearn: {error}", file=sys.stderr)
        sys.exit(1)
    return {job.work["experiment"]: job for job in jobs if job.rule == "publish"}


def print_summaries(experiments: Iterable[str]) -> None:
    for experiment in experiments:
        if (path := Workspace().results / experiment / "summary.txt").exists():
            print("\n" + path.read_text("utf-8"), file=sys.stderr)


def _settings(workflow: Any, config: Mapping[str, Any]) -> Mapping[str, Any]:
    if workflow.modifier.skip_configfile:  # a module that was handed its config
        return config
    # Snakemake would merge a user's file into the default one, and read `007` as 7.
    files = workflow.overwrite_configfiles or workflow.configfiles or ["config.yaml"]
    return read_config(files, workflow.config_settings.config or {})


def _cores(workflow: Any) -> tuple[int, bool]:
    """The cores to plan for, and whether jobs go to a cluster: there, `--jobs` exceeds this machine's cores."""
    cores, slots = workflow.resource_settings.cores or 1, workflow.resource_settings.nodes
    return min(cores, slots or cores), (slots or 0) > cores


@cache
def _take_over(workspace: Workspace) -> None:
    """Wait to be the only run in this workspace, then clear what a crash left."""
    _LOCKS.enter_context(workspace.lock("run", waiting="another run in this workspace"))
    with workspace.lock("jobs", waiting="the jobs of an earlier run"), workspace.lock("store"):
        for leftover in (workspace.staging, workspace.scratch / "staging"):
            shutil.rmtree(leftover, ignore_errors=True)


def _reconcile(workspace: Workspace, tasks: Mapping[str, Task], jobs: list[Job]) -> None:
    """Give a job its receipt if and only if it has nothing to do."""
    intact = _Inspector(workspace)
    for job in jobs:
        if job.rule == "publish":
            shown = versions.fits_at(job.work["fits"])
            for name in (name for fit in shown for name in fit["datasets"].values()):
                intact(
                    workspace.dataset(name),
                    lambda error: upkeep.set_aside(workspace, error) + " Rebuilding it.",
                )
    missing = {
        name
        for name, task in tasks.items()
        if task.stage not in TRANSIENT and not workspace.dataset(name).exists()
    }
    for task in reversed(list(tasks.values())):
        if task.name in missing:
            missing.update(name for name in task.needs if not workspace.dataset(name).exists())
    pending: set[str] = set()
    for job in jobs:
        if job.rule != "publish":
            done = not any(task["name"] in missing for task in job.work)
        else:
            done = not pending.intersection(job.after) and _published(workspace, job, intact)
        if not done:
            pending.add(str(job.receipt))
            job.receipt.unlink(missing_ok=True)
        else:
            _backdate(job.receipt)
        if job.rule == "publish":
            # Snakemake does not rebuild a missing receipt while a file that follows from it exists.
            notice = receipt("outdated", job.work["experiment"])
            _backdate(notice) if done else atomic.write_text(notice, uuid4().hex)
    intact.save()
    if not pending:  # Snakemake calls no handler when it has nothing to do
        print_summaries(job.work["experiment"] for job in jobs if job.rule == "publish")


def _backdate(path: Path) -> None:
    """Make it exist, and too old to set anything off. (`ancient` would hide the jobs after a crashed one.)"""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.utime(path, (1e9, 1e9))


def _published(workspace: Workspace, job: Job, intact: "_Inspector") -> bool:
    experiment = job.work["experiment"]
    folder, stamp = workspace.results / experiment, receipt("shown", experiment)
    current = versions.refs(workspace, experiment).get(versions.CURRENT)
    return (
        stamp.exists()
        and stamp.read_text() == f"{job.aim} {current}"
        and (workspace.versions / experiment / f"{current}.json").exists()
        and intact(folder, lambda error: f"{error} Copying it from the store again.")
        and versions.read(folder / "version.json")["version"] == current
    )


class _Inspector:
    """Checks folders, but reads only those whose files have changed since they were last found intact."""

    def __init__(self, workspace: Workspace) -> None:
        self.path = workspace.scratch / "intact.json"
        try:
            self.before = json.loads(self.path.read_bytes())
        except (FileNotFoundError, ValueError):
            self.before = {}
        self.now: dict[str, str] = {}

    def __call__(self, folder: Path, cure: Callable[[DamageError], str]) -> bool:
        if not folder.exists():
            return False
        signature = integrity.signature(folder)
        if self.before.get(str(folder)) != signature:
            try:
                integrity.check(folder)
            except DamageError as error:
                print(f"gamelearn: {cure(error)}", file=sys.stderr)
                return False
        self.now[str(folder)] = signature
        return True

    def save(self) -> None:
        if self.now != self.before:
            atomic.write_text(self.path, json.dumps(self.now))
