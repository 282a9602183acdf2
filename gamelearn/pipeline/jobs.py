"""From tasks to jobs. Starting a job costs about a second, so small tasks share one."""

from collections.abc import Iterable
from dataclasses import asdict
from math import ceil
from typing import Any

from gamelearn.pipeline.plan import Plan
from gamelearn.pipeline.sizing import BLOCK_SECONDS, Size
from gamelearn.pipeline.task import RULES, Job, Task
from gamelearn.settings.config import Point, resolved_settings
from gamelearn.store.integrity import digest

WORTH_A_JOB = 1.5  # seconds of work
MOST_THREADS = 8


def make_jobs(plan: Plan, experiments: dict[str, list[Point]], cores: int, cluster: bool) -> list[Job]:
    """Every job, earlier ones first. A dataset that experiments share is made by the first of them."""
    jobs: list[Job] = []
    maker: dict[str, Job] = {}

    def receipts(names: Iterable[str]) -> list[str]:
        return sorted({str(maker[name].receipt) for name in names})

    for experiment, points in experiments.items():
        fits = plan.fits(points)
        fresh = [task for task in plan.tasks.values() if task.name not in maker]
        for rule in RULES:
            batches = _batches([task for task in fresh if task.stage == rule], rule, 1 if cluster else cores)
            for batch in batches:
                threads = min(
                    min(task.threads for task in batch), max(cores // len(batches), 1), MOST_THREADS
                )
                job = _job(
                    rule,
                    experiment,
                    receipts(name for task in batch for name in (*task.inputs.values(), *task.parts)),
                    (sum(task.seconds for task in batch), max(task.megabytes for task in batch), threads),
                    [asdict(task) for task in batch],
                )
                maker |= {task.name: job for task in batch}
                jobs.append(job)
        shown = points[-1].settings
        work = {
            "experiment": experiment,
            "settings": resolved_settings(points),
            "fits": fits,
            "code": plan.code.of("gamelearn.pipeline.publish"),
            "positions": plan.file(shown.positions) if shown.positions else None,
        }
        seconds, megabytes, threads = Size.of(shown).needs("publish")
        after = receipts(name for fit in fits for name in fit["datasets"].values())
        jobs.append(
            _job("publish", experiment, after, (seconds, megabytes * shown.replicates, threads), work)
        )
    return jobs


def _job(rule: str, experiment: str, after: list[str], needs: tuple[float, float, int], work: Any) -> Job:
    return Job(rule, f"{experiment}-{digest([work, after, needs], 10)}", after, *needs, work)


def _batches(tasks: list[Task], rule: str, cores: int) -> list[list[Task]]:
    """Jobs of about a block's length, or shorter ones if cores would otherwise idle."""
    seconds = sum(task.seconds for task in tasks)
    count = max(ceil(seconds / BLOCK_SECONDS), min(cores, int(seconds / WORTH_A_JOB)))
    count = len(tasks) if rule in ("block", "query") else min(count, len(tasks))
    batches: list[list[Task]] = [[] for _ in range(count)]
    for position, task in enumerate(sorted(tasks, key=lambda task: -task.seconds)):
        batches[position % count].append(task)
    return batches
