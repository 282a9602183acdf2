"""Changes to `results/<experiment>/`. It never mixes two versions, and nothing of the user's in it is lost."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path

from gamelearn.errors import DamageError
from gamelearn.files import checksums
from gamelearn.store import atomic, integrity, versions
from gamelearn.store.workspace import Workspace

STORES = r"(?:game|samples/\d+|estimate|certificate|graph|equilibria|next|learning_curve|sweep)\.zarr"


def stores_of(fits: list[dict]) -> dict[str, list[str]]:
    """The datasets that make up each store of a result, by its name in the folder."""
    shown = [fit["datasets"] for fit in versions.fits_at(fits)]
    stores = {f"samples/{replicate}.zarr": [fit["samples"]] for replicate, fit in enumerate(shown)}
    stores |= {f"{stage}.zarr": [fit[stage] for fit in shown] for stage in shown[0] if stage != "samples"}
    return stores | ({"sweep.zarr": [fit["datasets"]["graph"] for fit in fits]} if fits[0]["point"] else {})


class ResultsFolder:
    def __init__(self, workspace: Workspace, experiment: str) -> None:
        self.workspace, self.path = workspace, workspace.results / experiment

    def swap(self, draft: Path) -> None:
        """Replace all of ours with the sealed `draft`, so that the folder is whole or, for an instant, absent."""
        incoming, outgoing = (self.path.with_name(f".{self.path.name}.{role}") for role in ("new", "old"))
        self.path.parent.mkdir(exist_ok=True)
        if outgoing.exists() and not self.path.exists():  # a crash came between the two renames below
            outgoing.rename(self.path)
        for leftover in (incoming, outgoing):
            self._discard(leftover)
        replaced = self._ours() | {path.name for path in draft.iterdir() if path.is_file()}
        self._keep_times(replaced - self._keep_edits(replaced - {checksums.SUMS}), draft)
        shutil.move(draft, incoming)  # a rename, unless results/ is on another file system
        if self.path.exists():
            _carry_over(self.path, incoming, replaced)
            self.path.rename(outgoing)
        incoming.rename(self.path)
        if outgoing.exists():
            _carry_over(outgoing, self.path, replaced)  # what a rule of the user's has written meanwhile
            self._discard(outgoing)

    def withdraw(self, wanted: Mapping[str, list[str]]) -> None:
        """Remove all of ours, except the stores that hold the datasets which are `wanted` under their name."""
        stale = [name for name in self._ours() if not self.holds(name, wanted.get(name, []))]
        self._keep_edits(stale)
        for name in [*stale, checksums.SUMS]:
            self._discard(self.path / name)

    def place(self, name: str, draft: Path, wanted: Mapping[str, list[str]]) -> None:
        """Put one store there. Unless it belongs to the version that is shown, that version is withdrawn."""
        target, incoming = self.path / name, self.path / ".new"
        if _sums(target) == _sums(draft) and integrity.appears(target, 0):
            return
        if _sums(self.path).get(f"{name}/{checksums.SUMS}") != checksums.file_sum(draft / checksums.SUMS):
            if (self.path / "version.json").exists():
                print(
                    f"gamelearn: {self.path} held another version, which `gamelearn restore` brings back.",
                    file=sys.stderr,
                )
            self.withdraw(wanted)
        self._keep_edits([name])
        target.parent.mkdir(parents=True, exist_ok=True)
        for old in (incoming, target):
            self._discard(old)
        shutil.move(draft, incoming)
        incoming.rename(target)

    def holds(self, name: str, datasets: list[str]) -> bool:
        """Whether this store is a copy of these datasets."""
        try:
            origin = json.loads(integrity.header(self.path / name)["provenance"])
        except (DamageError, KeyError, NotADirectoryError):
            return False
        return set(datasets) == ({origin["name"]} if "name" in origin else set(origin["inputs"].values()))

    def _ours(self) -> set[str]:
        stores = (str(path.relative_to(self.path)) for path in self.path.glob("**/*.zarr"))
        files = {name for name in _sums(self.path) if ".zarr/" not in name}
        return files | {name for name in stores if re.fullmatch(STORES, name)}

    def _keep_times(self, names: set[str], draft: Path) -> None:
        """A store that has not changed is no reason to rerun the rules that read it."""
        for old, new in ((self.path / name, draft / name) for name in names):
            if old.is_dir() and new.is_dir() and _sums(old) == _sums(new):
                time = max(path.stat().st_mtime_ns for path in (old, *old.glob(".snakemake_timestamp")))
                os.utime(new, ns=(time, time))

    def _keep_edits(self, names: Iterable[str]) -> set[str]:
        """Copy to `data/edited/` those that are not as gamelearn wrote them, and return their names."""
        sums, moment = _sums(self.path), f"{datetime.now(UTC):%Y-%m-%dT%H%M%S.%f}"
        edited = {name for name in names if _edited(self.path / name, sums.get(name))}
        for name in sorted(edited):
            path, copy = self.path / name, self.workspace.edited / self.path.name / moment / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if path.is_dir() else shutil.copy2)(path, copy)
            print(f"gamelearn: {path} was edited. Your version is kept as {copy}.", file=sys.stderr)
        return edited

    def _discard(self, path: Path) -> None:
        if os.path.lexists(path):
            with atomic.temporary(self.workspace.drafts) as trash:
                shutil.move(path, trash)


def _carry_over(old: Path, new: Path, ours: set[str]) -> None:
    """The user's own files. They are linked where that is possible, since one may be open for writing."""

    def ignored(folder: str, names: list[str]) -> list[str]:
        paths = (Path(folder, name).relative_to(old) for name in names)
        return [
            path.name
            for path in paths
            if str(path) in ours or (new / path).is_symlink() or (new / path).is_file()
        ]

    def link(source: str, target: str) -> None:
        try:
            os.link(source, target)
        except OSError:
            shutil.copy2(source, target)

    shutil.copytree(old, new, symlinks=True, ignore=ignored, copy_function=link, dirs_exist_ok=True)


def _edited(path: Path, written: str | None) -> bool:
    if not path.is_dir():
        return path.exists() and checksums.file_sum(path) != written
    sums = _sums(path)
    return any(
        _edited(path / name, sums.get(name)) for name in checksums.files(path) if name != checksums.SUMS
    )


def _sums(folder: Path) -> dict[str, str]:
    try:
        return checksums.read_sums(folder)
    except DamageError:
        return {}
