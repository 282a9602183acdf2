"""Where things are in a workspace. Nothing stored holds an absolute path, so it can be moved or copied."""

import fcntl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gamelearn.samples.simulator_version import ANSWERS

FORMAT_VERSION = 2  # of stores and manifests


@dataclass(frozen=True)
class Workspace:
    root: Path = Path()

    @property
    def store(self) -> Path:
        return self.root / "data" / "store"

    @property
    def answers(self) -> Path:
        """What simulators were paid for. Nothing here is ever deleted."""
        return self.root / ANSWERS

    @property
    def damaged(self) -> Path:
        return self.root / "data" / "damaged"

    @property
    def edited(self) -> Path:
        """Files under `results/` as the user had changed them, when a new version replaced them."""
        return self.root / "data" / "edited"

    @property
    def versions(self) -> Path:
        return self.root / "data" / "versions"

    @property
    def refs(self) -> Path:
        return self.root / "data" / "refs"

    @property
    def results(self) -> Path:
        return self.root / "results"

    @property
    def scratch(self) -> Path:
        """Plans, receipts and caches, which can all be worked out again."""
        return self.root / ".snakemake" / "gamelearn"

    @property
    def planned(self) -> Path:
        """The datasets of the latest run, and whether each is to last."""
        return self.scratch / "planned.json"

    @property
    def inspected(self) -> Path:
        """The stores that the latest run found intact. Without it, the next one checks them all."""
        return self.scratch / "inspected.json"

    @property
    def staging(self) -> Path:
        """Unfinished datasets, on the store's own file system so that a rename completes them."""
        return self.store / ".staging"

    @property
    def drafts(self) -> Path:
        """Unfinished results."""
        return self.scratch / "staging"

    def dataset(self, name: str) -> Path:
        """The store of the dataset named `<stage>/<key>`."""
        return self.store / f"{name}.zarr"

    def datasets(self) -> list[str]:
        return sorted(f"{path.parent.name}/{path.stem}" for path in self.store.glob("[!.]*/*.zarr"))

    @contextmanager
    def lock(self, name: str, *, shared: bool = False, waiting: str = "") -> Iterator[None]:
        """Hold a lock that the kernel drops when its process dies, however it dies.

        `run` is held by Snakemake, `jobs` (shared) by each of its jobs, and `store` by whatever decides
        which datasets are needed.
        """
        self.scratch.mkdir(parents=True, exist_ok=True)
        mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        with (self.scratch / f"{name}.lock").open("a+") as file:
            if waiting and self.held(name):
                print(f"Waiting for {waiting}...", file=sys.stderr, flush=True)
            fcntl.flock(file, mode)
            yield

    def held(self, name: str) -> bool:
        try:
            with (self.scratch / f"{name}.lock").open("a+") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False
