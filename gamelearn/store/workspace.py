"""Where things are in a workspace. Nothing stored holds an absolute path, so it can be moved or copied."""

import errno
import fcntl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from gamelearn.errors import InputError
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
    def stages(self) -> Path:
        """The outputs of the rules: links to the store."""
        return self.root / "data" / "stages"

    @property
    def results(self) -> Path:
        return self.root / "results"

    @property
    def scratch(self) -> Path:
        """Plans, locks and caches, which can all be worked out again."""
        return self.root / ".snakemake" / "gamelearn"

    @property
    def jobs(self) -> Path:
        """What each job of the present run is to do."""
        return self.scratch / "jobs"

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
