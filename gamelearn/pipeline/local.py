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

from gamelearn.pipeline import forks
from gamelearn.pipeline.task import Job


def share_cores(jobs: Collection[Job], cores: int, experiments: int) -> None:
    """Among the jobs of a stage. Short ones gain little from threads, so they leave room for other experiments."""
    siblings = Counter((job.experiment, job.rule) for job in jobs)
    for job in jobs:
        rivals = siblings[job.experiment, job.rule] * (max(experiments, 1) if job.short else 1)
        job.threads = min(job.threads, max(cores // rivals, 1))


def gather(queries: list[Job], cores: int) -> None:
    """Give a simulator's tasks to one job a core, since each job starts Python and loads the simulator anew."""
    simulators = defaultdict(list)
    for job in queries:
        simulators[job.experiment, job.tasks[0]["settings"]["answers"]].append(job)
    for jobs in simulators.values():
        for number, job in enumerate(jobs[cores:]):
            jobs[number % cores].tasks += job.tasks
            job.tasks, job.seconds, job.megabytes = [], 0, 0


@cache
def start_fork_server() -> None:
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
