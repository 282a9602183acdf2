"""Fitting the jobs to one machine. Their outputs stay those of the plan, whatever the cores."""

import atexit
import os
import socket
import sys
from collections import Counter, defaultdict
from collections.abc import Collection
from contextlib import ExitStack, suppress
from functools import cache
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryDirectory
from typing import Any

from gamelearn.files.checksums import digest
from gamelearn.pipeline import forks
from gamelearn.pipeline.task import Job


def share_cores(jobs: Collection[Job], cores: int, experiments: int) -> None:
    """Among the jobs of a stage. Short ones gain little from threads, so they leave room for other experiments."""
    siblings = Counter((job.experiment, job.rule) for job in jobs)
    for job in jobs:
        rivals = siblings[job.experiment, job.rule] * (max(experiments, 1) if job.short else 1)
        job.threads = min(job.threads, max(cores // rivals, 1))


def gather(queries: list[Job], cores: int) -> None:
    """Leave the queries of a design or a search to one job a core, since each job loads the simulator anew.

    One job of `samples` waits for all of these, so it does not matter which of them asks.
    """
    designs = defaultdict(list)
    for job in queries:
        whole = job.tasks[0]["settings"] | dict.fromkeys(("start", "stop", "worker"))
        designs[digest(whole)].append(job)
    for jobs in designs.values():
        for number, job in enumerate(jobs[cores:]):
            jobs[number % cores].tasks += job.tasks
            job.tasks, job.seconds, job.megabytes = [], 0, 0


def lift_rate_limit(scheduling: Any) -> None:
    """Snakemake's default, which is meant for clusters, keeps a timer that holds up its exit for a second."""
    if (limit := scheduling.max_jobs_per_timespan) and (limit.max_jobs, limit.timespan) == (100, 1):
        scheduling.max_jobs_per_timespan = None


@cache
def start_fork_server() -> None:
    if sys.platform != "linux":  # the system libraries of macOS are not safe to fork
        return
    atexit.register((held := ExitStack()).close)
    address = f"{held.enter_context(TemporaryDirectory())}/jobs"
    with socket.socket(socket.AF_UNIX) as listener, suppress(OSError):  # jobs can do without
        listener.bind(address)
        listener.listen(socket.SOMAXCONN)
        server = Popen(
            [sys.executable, "-u", "-X", "faulthandler", "-m", forks.__name__, "--serve", str(listener.fileno())],
            stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, pass_fds=[listener.fileno()],
        )  # fmt: skip
        held.enter_context(server)
        os.environ[forks.ADDRESS] = address
