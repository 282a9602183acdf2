"""A task makes one dataset. A job, which is what Snakemake schedules, runs a batch of one stage's tasks."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gamelearn.store.workspace import Workspace

TRANSIENT = ("query", "penalty", "pool", "block", "subset")  # needed only until what they lead to is stored


@dataclass(frozen=True)
class Task:
    name: str  # <stage>/<key>
    recipe: str  # a module of gamelearn.pipeline.recipes
    code: str
    settings: dict[str, Any]
    files: dict[str, str]  # the digest of each of the user's files
    inputs: dict[str, str]  # datasets by the recipe's argument
    parts: list[str]  # made earlier, by other jobs; no part of the key
    seconds: float  # estimated, on one core
    megabytes: float
    threads: int  # the most that it can use
    calls: int  # of a simulator, at most

    @property
    def stage(self) -> str:
        return self.name.partition("/")[0]

    @property
    def needs(self) -> list[str]:
        return [*self.inputs.values(), *self.parts]


@dataclass
class Job:
    """It is written to a file, so that a job in a cluster's queue does not depend on the config of the moment."""

    rule: str
    experiment: str
    batch: str  # says what it makes, as in `replicates-0-9`
    key: str
    after: dict[str, list[str]]  # the outputs of earlier jobs, by rule
    seconds: float
    megabytes: float
    threads: int
    tasks: list[dict] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)  # datasets by their name in the output
    result: dict[str, Any] = field(default_factory=dict)  # of `publish`: the settings and the fits
    asks: bool = False  # whether it calls a simulator
    forced: bool = False
    latency: float = 0  # seconds that a shared file system may take to show a dataset

    @property
    def short(self) -> bool:
        """Whether its start would be much of its time. A simulator may take any time."""
        return self.seconds < 20 and not any(task["calls"] for task in self.tasks)

    def output(self, workspace: Workspace) -> Path:
        return workspace.stages / self.experiment / self.rule / self.batch / self.key

    def save(self, workspace: Workspace) -> None:
        workspace.jobs.mkdir(parents=True, exist_ok=True)
        (workspace.jobs / f"{self.key}.json").write_text(json.dumps(vars(self)))

    @classmethod
    def load(cls, workspace: Workspace, key: str) -> "Job":
        return cls(**json.loads((workspace.jobs / f"{key}.json").read_bytes()))
