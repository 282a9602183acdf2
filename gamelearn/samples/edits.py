"""Notices when a simulator's files are edited while it runs."""

from collections.abc import Mapping
from pathlib import Path
from typing import NoReturn

from gamelearn.errors import InputError
from gamelearn.samples import sources
from gamelearn.samples.simulator_version import RECORD, Version, read_record
from gamelearn.settings.simulator import SimulatorSettings


class Edits:
    def __init__(self, settings: SimulatorSettings, path: Path) -> None:
        """Raises unless `path` is the folder of the simulator's version."""
        self.root = Path.cwd()
        self.watched = {sources.absolute(name) for name in settings.paths()}
        self.stamps = self._stamps()  # before the files are read, so that no edit falls in between
        self.version = version = Version(settings, path.parent)
        if version.path == path:
            version.use()
        record = read_record(path) if (path / RECORD).exists() else None
        if not (state := record and version.fitting(record)):
            self.stop(version.changes(record.states[-1]) if record else settings.paths())
        version.path = path
        self.watched |= {*version.modules(state).values(), *(self.root / name for name in state.declared)}
        self.stamps = self._stamps() | self.stamps
        self.code = {file: sources.code_digest(file) for file in self.stamps if file.suffix == ".py"}
        self.noted: dict[Path, str] = {}

    def during_call(self, imported: Mapping[Path, str]) -> list[str]:
        """The edits that may have reached the latest call. Code that was loaded before its edit has not."""
        if new := {file: sum for file, sum in imported.items() if file not in self.noted}:
            differing = [file for file, sum in new.items() if self.code.get(file, sum) != sum]
            if differing := differing or self.version.note(new):
                return [sources.relative(file, self.root) for file in differing]
            self.noted |= new
            self.watched |= set(new)
            self.code |= new
        return self.since_start(but=imported)

    def since_start(self, but: Mapping[Path, str] = {}) -> list[str]:
        """A data file that was written to counts even if it is as before: it may have differed meanwhile."""
        now, edited = self._stamps(), []
        for file in {*now, *self.stamps} - set(but):
            if now.get(file) == self.stamps.get(file):
                continue
            if file in now and file in self.code and sources.code_digest(file) == self.code[file]:
                self.stamps[file] = now[file]
            else:
                edited.append(sources.relative(file, self.root))
        return sorted(edited)

    def stop(self, edited: list[str]) -> NoReturn:
        raise InputError(
            f"{', '.join(edited)} changed during the run. Run again, after `gamelearn adopt` if the edit "
            "changes no answer. (A simulator must not write to what is listed under `files`.)"
        )

    def _stamps(self) -> dict[Path, tuple[int, int]]:
        return {file: stamp for path in self.watched for file, stamp in sources.stamps(path).items()}
