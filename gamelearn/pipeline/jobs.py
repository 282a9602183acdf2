"""From tasks to jobs. Starting a job costs about a second, so small tasks share one."""

from collections.abc import Iterable
from math import ceil
from pathlib import Path
from typing import Any

from gamelearn.files.checksums import digest
from gamelearn.pipeline.plan import Plan
from gamelearn.pipeline.sizing import BLOCK_SECONDS, Size
from gamelearn.pipeline.task import RULES, Job, Task
from gamelearn.settings.config import Point, resolved_settings

WORTH_A_JOB = 1.5  # seconds of work
MANY_FITS = (
    8  # from here on, small fits run from game to graph in one job, which saves reading each stage back
)
MOST_THREADS = 8
TEMPLATES = str(Path(__file__).parents[1] / "report" / "templates")
IMPORTS = ("table", "query", "simulator")


class Jobs(list[Job]):
    """Every job, earlier ones first. A dataset that experiments share is made by the first of them."""

    def __init__(self, plan: Plan, experiments: dict[str, list[Point]], cores: int, cluster: bool) -> None:
        self.plan, self.cores, self.cluster = plan, cores, cluster
        self.maker: dict[str, Job] = {}
        for experiment, points in experiments.items():
            self.experiment = experiment
            fits = plan.fits(points)
            chains = [self._chain(fit["datasets"]["graph"]) for fit in fits]
            if len(chains) >= MANY_FITS:
                self._add_stages(
                    task for chain in chains for task in chain.values() if not _small(chain, task)
                )
                self._add("small_fits", [list(chain.values()) for chain in chains])
            self._add_stages(plan.tasks.values())
            self._add_publish(points, fits)

    def _chain(self, name: str) -> dict[str, Task]:
        """The tasks without a job that lead to this dataset, in order."""
        if name in self.maker:
            return {}
        task = self.plan.tasks[name]
        return {key: earlier for need in task.needs for key, earlier in self._chain(need).items()} | {
            name: task
        }

    def _add_stages(self, tasks: Iterable[Task]) -> None:
        waiting = {task.name: task for task in tasks}
        for rule in RULES:
            self._add(rule, [[task] for task in waiting.values() if task.stage == rule])

    def _add(self, rule: str, groups: list[list[Task]]) -> None:
        """Pack the groups into jobs of about a block's length, or shorter ones if cores would otherwise idle."""
        groups = [
            left for group in groups if (left := [task for task in group if task.name not in self.maker])
        ]
        seconds = sum(task.seconds for group in groups for task in group)
        count = max(
            ceil(seconds / BLOCK_SECONDS), 0 if self.cluster else min(self.cores, int(seconds / WORTH_A_JOB))
        )
        count = len(groups) if rule in ("block", "query") else min(count, len(groups))
        batches: list[dict[str, Task]] = [{} for _ in range(count)]
        loads = [0.0] * count
        home: dict[str, int] = {}
        for group in sorted(groups, key=lambda group: -sum(task.seconds for task in group)):
            # Fits that share a game stay together, unless their job is full.
            chosen = home.get(group[0].name, 0)
            if group[0].name not in home or loads[chosen] >= seconds / count:
                chosen = home[group[0].name] = loads.index(min(loads))
            batches[chosen] |= {task.name: task for task in group}
            loads[chosen] += sum(task.seconds for task in group)
        added = [(batch, self._job_for(rule, batch, count)) for batch in batches if batch]
        for batch, job in added:
            self.maker |= dict.fromkeys(batch, job)

    def _job_for(self, rule: str, batch: dict[str, Task], siblings: int) -> Job:
        tasks = batch.values()
        threads = min(min(task.threads for task in tasks), max(self.cores // siblings, 1), MOST_THREADS)
        cost = sum(task.seconds for task in tasks), max(task.megabytes for task in tasks), threads
        needs = (name for task in tasks for name in task.needs if name not in batch)
        return self._job(rule, needs, cost, [vars(task) for task in tasks])

    def _add_publish(self, points: list[Point], fits: list[dict]) -> None:
        shown = points[-1].settings
        work = {
            "experiment": self.experiment,
            "settings": resolved_settings(points),
            "fits": fits,
            "code": [self.plan.code.of("gamelearn.pipeline.publish"), self.plan.file(TEMPLATES)],
            "positions": self.plan.file(shown.positions) if shown.positions else None,
        }
        seconds, megabytes, threads = Size.of(shown).needs("publish")
        needs = (name for fit in fits for name in fit["datasets"].values())
        self._job("publish", needs, (seconds, megabytes * shown.replicates, threads), work)

    def _job(self, rule: str, needs: Iterable[str], cost: tuple[float, float, int], work: Any) -> Job:
        after = sorted(
            str(job.receipt) for job in {self.maker[name].name: self.maker[name] for name in needs}.values()
        )
        self.append(Job(rule, f"{self.experiment}-{digest([work, after, cost], 10)}", after, *cost, work))
        return self[-1]


def _small(chain: dict[str, Task], task: Task) -> bool:
    """Whether a task can share a job with the rest of its fit. A user's data always come in a job of their own."""
    rest = [other for other in chain.values() if other.recipe not in IMPORTS]
    return task.recipe not in IMPORTS and all(
        other.seconds < WORTH_A_JOB and other.stage != "block" for other in rest
    )
