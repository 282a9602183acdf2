"""Where things are in a workspace. Nothing stored holds an absolute path, so it can be moved or copied."""

import errno
import fcntl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from gamelearn.errors import InputError
from gamelearn.samples.simulator_version import ANSWERS

FORMAT_VERSION = 2  # of stores and manifests
SCRATCH = ".snakemake/gamelearn"


def _at(*parts: str) -> "cached_property[Path]":
    return cached_property(lambda workspace: workspace.root.joinpath(*parts))


@dataclass(frozen=True)
class Workspace:
    root: Path = Path()

    store = _at("data/store")
    answers = _at(ANSWERS)  # what simulators were paid for. Nothing here is ever deleted
    damaged = _at("data/damaged")
    edited = _at("data/edited")  # results as the user had changed them, when a new version replaced them
    versions = _at("data/versions")
    refs = _at("data/refs")
    stages = _at("data/stages")  # the outputs of the rules: links to the store
    results = _at("results")
    staging = _at("data/store/.staging")  # unfinished datasets, which a rename completes
    made = _at("data/store/.versions")  # names those that were computed into this store, and not in a clone

    # Plans, locks and caches, which can all be worked out again:
    scratch = _at(SCRATCH)
    jobs = _at(SCRATCH, "jobs")  # what each job of the present run is to do
    planned = _at(SCRATCH, "planned.json")  # the datasets of the latest run, and whether each is to last
    inspected = _at(SCRATCH, "inspected.json")  # the stores that the latest run found intact
    drafts = _at(SCRATCH, "staging")  # unfinished results

    def dataset(self, name: str) -> Path:
        """The store of the dataset named `<stage>/<key>`."""
        return self.store / f"{name}.zarr"

    def datasets(self) -> list[str]:
        return sorted(f"{path.parent.name}/{path.stem}" for path in self.store.glob("[!.]*/*.zarr"))

    @contextmanager
    def lock(self, name: str, *, shared: bool = False, waiting: str = "") -> Iterator[None]:
        """Hold a lock that the kernel drops when its process dies, however it dies.

        `run` is held by Snakemake, `jobs` (shared) by each of its jobs, `store` by whatever decides
        which datasets are needed, and `results` by whatever writes there.
        """
        self.scratch.mkdir(parents=True, exist_ok=True)
        mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        with (self.scratch / f"{name}.lock").open("a+") as file:
            if waiting and self.held(name):
                print(f"Waiting for {waiting}...", file=sys.stderr, flush=True)
            _flock(file, mode)
            yield

    def held(self, name: str) -> bool:
        try:
            with (self.scratch / f"{name}.lock").open("a+") as file:
                _flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False


def _flock(file: IO, mode: int) -> None:
    try:
        fcntl.flock(file, mode)
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        raise InputError(
            f"Cannot lock {Path(file.name).absolute()}: its file system does not support `flock` ({error.strerror}), "
            "which keeps runs from harming each other. Move the workspace to one that does, or have it mounted with "
            "locks (Lustre: `flock`; NFS: without `nolock`)."
        ) from None
