"""From tasks to jobs. Starting a job costs about a second, so a stage's small tasks are batched.

The batches depend on nothing but the plan, so other cores or a fuller store ask for the same outputs.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from graphlib import TopologicalSorter
from math import ceil, sqrt
from pathlib import Path
from typing import Any
from urllib.parse import quote

from gamelearn.files.checksums import digest
from gamelearn.pipeline.plan import Plan
from gamelearn.pipeline.sizing import BLOCK_SECONDS, Size
from gamelearn.pipeline.task import Job, Task
from gamelearn.settings.config import Point, resolved_settings
from gamelearn.store.workspace import Workspace

START_SECONDS = 1.5  # of a job
TEMPLATES = str(Path(__file__).parents[1] / "report" / "templates")
Users = dict[
    str, dict[tuple[int, int], str]
]  # for each dataset, the label of each (replicate, point) it serves


class Jobs(dict[str, Job]):
    """Every job by its key. A dataset that experiments share is made by the first of them."""

    def __init__(self, plan: Plan, experiments: dict[str, list[Point]]) -> None:
        self.plan, self.maker, self.publish = plan, dict[str, Job](), dict[str, Job]()
        for experiment, points in experiments.items():
            fits = plan.fits(points)
            users = self._users(fits, points[0].settings.replicates)
            for tasks in _stages([plan.tasks[name] for name in users]):
                for batch in _batches(tasks):
                    self._add_batch(experiment, batch, users, len(points) > 1)
            self._add_publish(experiment, points, fits)

    def outputs(self, datasets: Iterable[str]) -> dict[str, list[str]]:
        """Those that hold these datasets, by rule."""
        outputs = defaultdict(list)
        for job in {self.maker[name].key: self.maker[name] for name in datasets}.values():
            outputs[job.rule].append(str(job.output(Workspace())))
        return dict(outputs)

    def upstream(self, job: Job) -> list[Job]:
        found, waiting = dict[str, Job](), [job]
        for later in waiting:
            keys = {
                path.rpartition("/")[2] for paths in later.after.values() for path in paths
            } - found.keys()
            found |= {key: self[key] for key in keys}
            waiting += map(self.__getitem__, keys)
        return list(found.values())

    def _users(self, fits: list[dict], replicates: int) -> Users:
        """Of the datasets that have no job yet, replicate by replicate."""
        users: Users = defaultdict(dict)
        for number, fit in sorted(enumerate(fits), key=lambda pair: pair[1]["replicate"]):
            place, waiting = (fit["replicate"], number // replicates), list(fit["datasets"].values())
            point = quote("".join(f"{key}={value}," for key, value in fit["point"].items()), safe="=,")
            for name in waiting:
                if name not in self.maker and place not in users[name]:
                    users[name][place] = (
                        f"{point if len(point) < 200 else f'point={place[1]},'}replicate={place[0]}"
                    )
                    waiting += self.plan.tasks[name].needs
        return users

    def _add_batch(self, experiment: str, tasks: list[Task], users: Users, swept: bool) -> None:
        replicates, points = zip(*(place for task in tasks for place in users[task.name]), strict=True)
        words = [_span("replicate", replicates)]
        words += [_span("point", points)] if swept and len(set(replicates)) == 1 else []
        words += [
            f"{key}-{tasks[0].settings[key]}"
            for key in ("block", "fraction", "start", "worker")
            if key in tasks[0].settings
        ]
        links = {f"{label}.zarr": task.name for task in tasks for label in users[task.name].values()}
        cost = sum(t.seconds for t in tasks), max(t.megabytes for t in tasks), min(t.threads for t in tasks)
        needs = (name for task in tasks for name in task.needs)
        job = self._add(tasks[0].stage, experiment, "-".join(words), needs, cost, links=links)
        job.tasks, job.asks = (
            [vars(task) for task in tasks],
            any("answers" in task.settings for task in tasks),
        )
        self.maker |= {task.name: job for task in tasks}

    def _add_publish(self, experiment: str, points: list[Point], fits: list[dict]) -> None:
        shown = points[-1].settings
        result = {
            "settings": resolved_settings(points),
            "fits": fits,
            "code": [self.plan.code.of("gamelearn.pipeline.publish"), self.plan.file(TEMPLATES)],
            "positions": self.plan.file(shown.positions) if shown.positions else None,
        }
        seconds, megabytes, threads = Size.of(shown).needs("publish")
        batch, cost = (
            _span("replicate", (0, shown.replicates - 1)),
            (seconds, megabytes * shown.replicates, threads),
        )
        needs = (name for fit in fits for name in fit["datasets"].values())
        self.publish[experiment] = self._add("publish", experiment, batch, needs, cost, result=result)

    def _add(
        self, rule: str, experiment: str, batch: str, needs: Iterable[str], cost: tuple, **work: Any
    ) -> Job:
        after = self.outputs(needs)
        key = digest([experiment, after, work], 10)
        self[key] = Job(rule, experiment, batch, key, after, *cost, **work)
        return self[key]


def _stages(tasks: list[Task]) -> Iterator[list[Task]]:
    """The tasks of each stage, after those of the stages that it reads."""
    stages, order = defaultdict(list), TopologicalSorter[str]()
    for task in tasks:
        stages[task.stage].append(task)
        order.add(task.stage, *(name.partition("/")[0] for name in task.needs if task.stage != "query"))
    return (stages[stage] for stage in order.static_order() if stage in stages)


def _batches(tasks: list[Task]) -> Iterable[list[Task]]:
    """Runs of about equal work: at most a block's, and otherwise as many as balance their starts against it."""
    if tasks[0].stage in ("block", "query"):
        return [[task] for task in tasks]
    if len(fractions := dict.fromkeys(task.settings.get("fraction") for task in tasks)) > 1:
        alike = ([task for task in tasks if task.settings["fraction"] == each] for each in fractions)
        return [batch for group in alike for batch in _batches(group)]
    seconds, done, batches = sum(task.seconds for task in tasks), 0.0, defaultdict(list)
    count = max(ceil(seconds / BLOCK_SECONDS), 2 * round(sqrt(seconds / START_SECONDS) / 2))
    for task in tasks:
        batches[int(count * (done + task.seconds / 2) / seconds)].append(task)
        done += task.seconds
    return batches.values()


def _span(word: str, numbers: tuple[int, ...]) -> str:
    first, last = min(numbers), max(numbers)
    return f"{word}-{first}" if first == last else f"{word}s-{first}-{last}"
