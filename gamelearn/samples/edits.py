"""Notices when a simulator's files are edited while it runs."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryFile
from typing import NoReturn

from gamelearn.errors import InputError
from gamelearn.samples import sources
from gamelearn.samples.data_files import OUTPUTS, Activity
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
        self.data, self.told = version.data, False
        self.data.declared = self.data.outputs()
        # Also those that its other versions have read, in case that this one writes them.
        states = [one for other in version.related().values() for one in other.states]
        self.others = self._stamped({file for one in states for file in version.inputs(one).values()})
        self.inputs = self._stamped(set(version.inputs(state).values()))
        with TemporaryFile(dir=path) as file:  # the file system may have a clock of its own
            self.started = os.fstat(file.fileno()).st_ctime_ns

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

    def note_data(self, activity: Activity) -> None:
        """Record what a finished call has read. What was written since the start is the simulator's own."""
        new = activity.read - {*self.inputs, *self.stamps, *self.noted, *self.data.declared}
        activity.read.clear()
        new = {file for file in new if os.path.isfile(file) and os.access(file, os.R_OK)}  # noqa: PTH113
        own = {file for file in new if file.stat().st_ctime_ns > self.started}
        self._declare(own, tell=not self.told)
        if inputs := self._stamped(new - own):
            self.inputs |= inputs
            self.version.note_data({file: sum for file, (_, sum) in inputs.items()})

    def edited_data(self, activity: Activity) -> list[str]:
        """The data that changed, and that neither the simulator nor a process of its own can have written."""
        if activity.children:
            self._declare(self._changed(self.inputs) | self._changed(self.others), tell=True)
        changed = self._changed(self.inputs)
        return sorted(sources.relative(file, self.root) for file in changed)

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
            "changes no answer. (A simulator must not write to what is listed under `files` or named in "
            "`command`. Any other file "
            f"that it has written itself belongs in {sources.relative(self.data.folder / OUTPUTS, self.root)}.)"
        )

    def _declare(self, files: set[Path], tell: bool) -> None:
        if tell and files and (unheard := sorted(files - self.data.outputs())):
            self.told = True
            print(
                f"gamelearn: {', '.join(sources.relative(file, self.root) for file in unheard[:5])} changed while "
                "the simulator ran, and is taken for its own output. If it is an input, list it under `files`.",
                file=sys.stderr,
            )
        for file in files:
            self.data.declare_output(file)

    def _stamped(self, files: set[Path]) -> dict[Path, tuple[dict, str]]:
        return {file: (sources.stamps(file), self.data.digest(file)) for file in files}

    def _changed(self, files: dict[Path, tuple[dict, str]]) -> set[Path]:
        """Drops those that have turned out to be outputs."""
        touched = {file for file, (stamp, _) in files.items() if sources.stamps(file) not in (stamp, {})}
        for file in touched & self.data.outputs() if touched else ():
            del files[file]
        now = self._stamped(touched & files.keys())
        files |= {file: (stamp, sum) for file, (stamp, sum) in now.items() if sum == files[file][1]}
        return {file for file in now if now[file] != files[file]}

    def _stamps(self) -> dict[Path, tuple[int, int]]:
        return {file: stamp for path in self.watched for file, stamp in sources.stamps(path).items()}
