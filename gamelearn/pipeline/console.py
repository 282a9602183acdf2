"""What a run prints: a line for each stage, and then the summaries. Snakemake's log file has every job."""

import sys
from collections.abc import Iterable, Mapping
from logging import LogRecord
from time import monotonic
from typing import Any

from gamelearn.pipeline.task import Job
from gamelearn.store import links
from gamelearn.store.workspace import Workspace

PROGRESS_SECONDS = 30
CHATTER = (
    "Select jobs to execute...",
    "Conda environments: ignored",
    "Warning: the following output files of rule result_",
)


def condense(workflow: Any, jobs: Mapping[str, Job]) -> None:
    announced, latest = set[tuple[str, str]](), monotonic()

    def shown(record: LogRecord) -> bool:
        nonlocal latest
        event = getattr(record, "event", None)
        if event == "job_info" and (job := jobs.get(vars(record)["wildcards"].get("key"))):
            if (job.experiment, job.rule) not in announced:
                announced.add((job.experiment, job.rule))
                print(f"{job.experiment}: rule {job.rule}", file=sys.stderr, flush=True)
            return False
        if event == "job_info":
            return not workflow.get_rule(vars(record)["rule_name"]).norun
        if event == "progress" and monotonic() > latest + PROGRESS_SECONDS:
            latest = monotonic()
            return True
        return event not in ("job_started", "job_finished", "progress") and not str(record.msg).startswith(
            CHATTER
        )

    if not (workflow.output_settings.verbose or workflow.output_settings.printshellcmds):
        for handler in workflow.logger_manager.logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(shown)


def conclude(workflow: Any, workspace: Workspace, published: Iterable[Job]) -> None:
    """At the exit, since Snakemake calls no handler if it had nothing to do, nor any of a module's."""
    if any(workflow.dag.needrun_jobs()):
        return
    for job in published:
        if job.output(workspace).exists():
            print(
                "\n" + (workspace.results / job.experiment / "summary.txt").read_text("utf-8"),
                file=sys.stderr,
            )
        elif listing := links.listing(workspace, job.experiment):
            print("\n" + listing, file=sys.stderr)
