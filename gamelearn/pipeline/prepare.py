"""What happens when Snakemake reads the workflow: settings are validated, and receipts are made to match the store."""

import json
import shutil
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import cache
from typing import Any

from gamelearn.errors import InputError
from gamelearn.pipeline.jobs import Jobs
from gamelearn.pipeline.plan import Plan
from gamelearn.pipeline.receipts import Receipts
from gamelearn.pipeline.task import TRANSIENT, Job, Task
from gamelearn.samples.git_ignore import keep_in_git
from gamelearn.samples.spending import review
from gamelearn.settings.config import resolve
from gamelearn.settings.config_file import read_config
from gamelearn.store import atomic, versions
from gamelearn.store.workspace import Workspace

_LOCKS = ExitStack()  # held until Snakemake exits
_PLANNED: dict[str, bool] = {}  # by every import of the workflow in this run


def prepare(workflow: Any, config: Mapping[str, Any]) -> dict[str, Job]:
    """The job that publishes each experiment. Exits with a message if the settings are wrong."""
    if not workflow.is_main_process:  # a cluster job reads its own description instead
        return {}
    workspace = Workspace()
    try:
        experiments = resolve(_settings(workflow, config))
        versions.require_distinct(workspace, experiments)
        plan = Plan(workspace)
        jobs = Jobs(plan, experiments, *_cores(workflow))
        for job in jobs:
            job.save()
        # A dry run only looks, so it need not wait for a real one, whose receipts it must leave alone.
        dry = workflow.output_settings.dryrun
        if not (dry and workspace.held("run")):
            _take_over(workspace)
            review(experiments, dry)
            if not dry:
                tables = [
                    workspace.dataset(name) for name, task in plan.tasks.items() if task.recipe == "table"
                ]
                keep_in_git(workspace.store.parent, tables)
                _announce(workspace, plan.tasks)
            if Receipts(workspace, dry).reconcile(plan.tasks, jobs):  # then Snakemake calls no handler
                print_summaries(jobs)
    except (InputError, OSError) as error:
        print(f"gamelearn: {error}", file=sys.stderr)
        sys.exit(1)
    return {job.work["experiment"]: job for job in jobs if job.rule == "publish"}


def print_summaries(jobs: Iterable[Job]) -> None:
    for job in jobs:
        if job.rule == "publish" and job.receipt.exists():
            summary = Workspace().results / job.work["experiment"] / "summary.txt"
            print("\n" + summary.read_text("utf-8"), file=sys.stderr)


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


def _announce(workspace: Workspace, tasks: Mapping[str, Task]) -> None:
    """Tell `gc` what this run needs."""
    _PLANNED.update({name: task.stage not in TRANSIENT for name, task in tasks.items()})
    with workspace.lock("store", waiting="`gamelearn gc`"):
        atomic.write_text(workspace.planned, json.dumps(_PLANNED))
