"""What the rules ask: the jobs of a config, and their outputs as far as the store still bears them out.

Reading the Snakefile only plans. Snakemake says whether it will run anything, and where, once it builds its DAG,
so that is when a run begins.
"""

import atexit
import gc
import json
import os
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from threading import current_thread, main_thread
from typing import Any

from gamelearn.errors import InputError
from gamelearn.pipeline import console, forks, local, slurm
from gamelearn.pipeline.jobs import Jobs
from gamelearn.pipeline.plan import Plan
from gamelearn.pipeline.task import TRANSIENT, Job
from gamelearn.samples.git_ignore import keep_in_git
from gamelearn.samples.spending import review
from gamelearn.settings.config import Point, resolve
from gamelearn.settings.workflow_config import workflow_settings
from gamelearn.store import atomic, links, versions
from gamelearn.store.inspection import Inspection
from gamelearn.store.workspace import Workspace

_LOCKS = ExitStack()  # held until Snakemake exits


class Run:
    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        gc.freeze()  # or each collection, and the exit, would walk all that Snakemake has imported
        self.workflow, self.module = workflow, not workflow.modifier.is_main_snakefile()
        self.workspace = Workspace(Path(workflow.modifier.path_modifier.replace_prefix("data")).parent)
        self.plan, self.experiments = Plan(self.workspace), {}
        self.jobs, self.settled = Jobs(self.plan, {}), set[str]()
        self.unreviewed: dict[str, list[Point]] = {}
        self.asking = set[str]()  # the experiments whose simulators this run will call
        self.begun, self.inspection = False, Inspection(self.workspace, mend=False)
        # A job that was submitted has its own description, so the config may be half edited by now.
        with _explained() if workflow.is_main_process else suppress(InputError, OSError):
            self.plan.max_runtime = slurm.max_runtime(workflow)
            self.experiments = resolve(workflow_settings(workflow, config))
            versions.require_distinct(self.workspace, self.experiments)
            self.jobs = Jobs(self.plan, self.experiments)

    def job(self, key: str) -> Job:
        if not self.workflow.is_main_process:
            return Job.load(self.workspace, key)
        if not self.begun:
            self.begun = True
            with _explained():
                self._begin()
        if key not in self.jobs:
            raise InputError("The present settings make no such output. `gamelearn show` lists theirs.")
        job = self.jobs[key]
        if job.asks and (
            points := self.unreviewed.pop(job.experiment, None)
        ):  # the targets lead to a simulator
            with _explained():
                lines = review(points, self.workflow.dryrun, self.workspace.answers)
            for line in lines if job.experiment in self.asking else ():
                print(f"gamelearn: {job.experiment}: {line}", file=sys.stderr)
        return job

    def _begin(self) -> None:
        workflow, workspace = self.workflow, self.workspace
        real = workflow.executor_plugin is not None and not workflow.dryrun
        if real:
            self._announce(_take_over(workspace))
        elif workspace.held("run"):  # its outputs are not ours to remove
            return
        if workflow.executor_plugin is not None:
            self.unreviewed = dict(self.experiments)
        for job in self.jobs.values():
            job.forced = self._named(job, workflow.dag.forcerules, workflow.dag.forcefiles)
        self.inspection = Inspection(workspace, mend=real)
        wanted = self._wanted()
        self.settled = {name for name, job in self.jobs.publish.items() if self._prune(job, wanted, real)}
        self.asking = self._asking(wanted)
        workflow.iocache.clear()
        if real:
            self.inspection.save()
            self._describe_jobs(wanted)
            slurm.adapt(workflow)
            if not self.module:
                console.condense(workflow, self.jobs)
            atexit.register(console.conclude, workflow, workspace, self.jobs.publish.values())

    def _named(self, job: Job, rules: set, files: set[str]) -> bool:
        """Whether a flag names the job, by its rule (which a module may rename) or by its output."""
        output = str(job.output(self.workspace))
        return output in files or any(rule.is_producer(output) for rule in rules)

    def _announce(self, planned: dict[str, bool]) -> None:
        """Tell `gc`, `show` and git what this run makes."""
        workspace, tasks = self.workspace, self.plan.tasks
        tables = [workspace.dataset(name) for name, task in tasks.items() if task.recipe == "table"]
        keep_in_git(workspace.store.parent, tables)
        planned |= {name: task.stage not in TRANSIENT for name, task in tasks.items()}
        with workspace.lock("store", waiting="`gamelearn gc`"):
            atomic.write_text(workspace.planned, json.dumps(planned))
        for name, publish in self.jobs.publish.items():
            links.announce(workspace, name, [path for paths in publish.after.values() for path in paths])

    def _wanted(self) -> set[str]:
        """The datasets that the store lacks. Parts are wanted only where what they lead to is computed."""
        tasks, dag = self.plan.tasks, self.workflow.dag
        shown = (fit for job in self.jobs.publish.values() for fit in versions.fits_at(job.result["fits"]))
        absent = self.inspection.absent(tasks, {name for fit in shown for name in fit["datasets"].values()})
        wanted = {name for name in absent if tasks[name].stage not in TRANSIENT}
        until = set(map(self.workflow.get_rule, dag.untilrules))
        for job in reversed(self.jobs.values()):
            asked = job.forced or self._named(job, until, dag.targetfiles)
            for task in (tasks[task["name"]] for task in job.tasks):
                wanted |= absent & {task.name} if asked else set()
                if task.name in wanted or job.forced:
                    wanted |= absent.intersection(task.needs)
        return wanted

    def _asking(self, wanted: set[str]) -> set[str]:
        dag, jobs = self.workflow.dag, [*self.jobs.values()]
        until = set(map(self.workflow.get_rule, dag.untilrules))
        stages = all({"batch", "key"} <= rule.wildcard_names for rule in until)  # and no rule of the user's
        if until and stages and not dag.untilfiles:
            last = [job for job in jobs if self._named(job, until, set())]
            jobs = [*last, *(earlier for job in last for earlier in self.jobs.upstream(job))]
        return {
            job.experiment
            for job in jobs
            if job.asks and (job.forced or wanted.intersection(task["name"] for task in job.tasks))
        }

    def _prune(self, publish: Job, wanted: set[str], real: bool) -> bool:
        """Remove the outputs that no longer hold, so that Snakemake makes them. Returns whether all is done."""
        workspace, marker = self.workspace, publish.output(self.workspace)
        upstream = self.jobs.upstream(publish)
        stale = [job for job in upstream if not wanted.isdisjoint(job.links.values())]
        for job in stale:
            links.remove(job.output(workspace), workspace)
        lasting = (job for job in upstream if job.rule not in TRANSIENT)
        done = all(job.output(workspace).exists() for job in lasting)
        done = done and self.inspection.shows(publish.experiment, marker / "version.json")
        forced = any(job.forced for job in [*upstream, publish])
        if not done or (forced and real):
            links.remove(marker, workspace)
        return done and not (forced or stale)

    def _describe_jobs(self, wanted: set[str]) -> None:
        workflow, jobs = self.workflow, self.jobs.values()
        for job in jobs:
            job.tasks = [task for task in job.tasks if job.forced or task["name"] in wanted]
            job.latency = workflow.execution_settings.latency_wait
        if workflow.local_exec:
            local.lift_rate_limit(workflow.scheduling_settings)
            local.share_cores(jobs, workflow.cores, len(self.jobs.publish) - len(self.settled))
            queries = [job for job in jobs if job.rule == "query" and job.tasks]
            if not any(self._named(job, set(), workflow.dag.targetfiles) for job in queries):
                local.gather(queries, workflow.cores)
            if len(self.settled) < len(self.jobs.publish):
                local.start_fork_server()
        for job in jobs:
            job.save(self.workspace)


@cache
def _take_over(workspace: Workspace) -> dict[str, bool]:
    """Wait to be the only run here, and clear what a crash left. Returns what every import of the workflow plans."""
    # Snakemake builds its DAG under asyncio, whose handler would let Ctrl-C wait for the lock too.
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL) if current_thread() is main_thread() else None
    _LOCKS.enter_context(workspace.lock("run", waiting="another run in this workspace"))
    with workspace.lock("jobs", waiting="the jobs of an earlier run"), workspace.lock("store"):
        backups = Path(".snakemake/backups", str(workspace.results).lstrip("/"))
        unfinished = workspace.staging, workspace.stages / ".staging", workspace.drafts
        for leftover in (*unfinished, workspace.jobs, backups):
            shutil.rmtree(leftover, ignore_errors=True)
    os.environ.pop(forks.ADDRESS, None)  # of a run whose rule has started this one
    if handler:
        signal.signal(signal.SIGINT, handler)
    return {}


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        print(f"gamelearn: {error}", file=sys.stderr)
        sys.exit(1)
