"""A task makes one dataset. A job, which is what Snakemake schedules, runs some tasks of one rule."""

import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from gamelearn.files import checksums
from gamelearn.store import atomic
from gamelearn.store.workspace import Workspace

RULES = {
    "game": "generate games",
    "query": "ask the simulator",
    "samples": "sample the oracle, import a table or collect a simulator's answers",
    "penalty": "compute the penalty of equation 26",
    "pool": "learn what players have in common",
    "block": "estimate a block of players",
    "estimate": "estimate all players, or join their blocks",
    "certificate": "check the paper's guarantees",
    "graph": "assemble the graph and score it",
    "small_fits": "run many small fits, each up to its graph",
    "equilibria": "solve for equilibria and the team optimum",
    "learning_curve": "refit on subsets of the samples",
}
OUR_STORES = rf"(?:{'|'.join(RULES)}|sweep|samples/\d+)\.zarr"  # under results/<experiment>/
TRANSIENT = ("query", "penalty", "pool", "block")  # needed only until what they lead to is stored


@dataclass(frozen=True)
class Task:
    name: str  # <stage>/<key>
    recipe: str  # a module of gamelearn.pipeline.recipes
    code: str
    settings: dict[str, Any]
    files: dict[str, str]  # the digest of each of the user's files
    inputs: dict[str, str]  # datasets by the recipe's argument
    parts: list[str] = field(default_factory=list)  # made earlier, by other jobs; no part of the key
    seconds: float = 0.0  # estimated, on one core
    megabytes: float = 0.0
    threads: int = 1  # the most that it can use

    @property
    def stage(self) -> str:
        return self.name.partition("/")[0]

    @property
    def needs(self) -> list[str]:
        return [*self.inputs.values(), *self.parts]


@dataclass(frozen=True)
class Job:
    """It is written to a file, so that a cluster job needs neither the config nor the same view of the store."""

    rule: str
    name: str
    after: list[str]  # receipts of the jobs that come first
    seconds: float
    megabytes: float
    threads: int
    work: Any  # tasks as dicts; for `publish`, the version to be

    @property
    def receipt(self) -> Path:
        """Snakemake's output. It deletes outputs before a rerun, so the stores themselves must not be."""
        return receipt(self.rule, self.name)

    @property
    def aim(self) -> str:
        """A hash of what it makes. Unlike its name, it does not depend on how earlier jobs were cut."""
        return checksums.digest(self.work)

    def save(self) -> None:
        path, text = _path(self.rule, self.name), json.dumps(vars(self))
        if not path.exists() or path.read_bytes() != text.encode():
            atomic.write_text(path, text)


@cache
def load_job(rule: str, name: str) -> Job:
    return Job(**json.loads(_path(rule, name).read_bytes()))


def receipt(rule: str, name: str) -> Path:
    return Workspace().scratch / "done" / rule / name


def _path(rule: str, name: str) -> Path:
    return Workspace().scratch / "jobs" / rule / f"{name}.json"
