"""What makes two simulators the same one. Nothing here imports numpy: the Snakefile calls it.

Which modules and data a simulator reads is known only once it runs, so no name can hash them. Each folder of answers
has a record instead, which grows as they are read, and a simulator's version is the one whose record fits.
"""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from gamelearn.errors import InputError
from gamelearn.files.checksums import digest
from gamelearn.samples import sources, unrecorded
from gamelearn.samples.answers import FORMAT, count, locked, written
from gamelearn.samples.data_files import DataFiles
from gamelearn.settings.command_line import split
from gamelearn.settings.fields import plain
from gamelearn.settings.simulator import SimulatorSettings

ANSWERS = "data/answers"
RECORD = "version.json"


@dataclass
class State:
    """A simulator's files at one time, as digests by their paths from the workspace."""

    file: str  # the one that is run
    declared: dict[str, str]
    imported: dict[str, str] = field(default_factory=dict)
    outside: dict[str, str] = field(default_factory=dict)  # where those beyond the workspace were
    read: dict[str, str] = field(default_factory=dict)  # data that the settings do not list

    def labelled(self) -> dict[str, tuple[str, str]]:
        """What stays of each declared file when it is moved."""
        return {
            path: ("" if path == self.file else Path(path).name, sum) for path, sum in self.declared.items()
        }


@dataclass
class Record:
    questions: dict[str, str]  # digests
    settings: dict
    states: list[State]  # for which the answers hold: the first, and those adopted. The last used is last
    used: int = 0  # higher than that of versions used before
    format: int = FORMAT


def simulator_version(settings: SimulatorSettings, folder: Path = Path(ANSWERS)) -> str:
    """The name of the folder of its answers, which need not exist yet."""
    return Version(settings, folder).path.name


def questions(settings: SimulatorSettings) -> dict:
    box = [[[low + 0.0, high + 0.0] for low, high in pairs] for pairs in settings.box()]
    asked: dict = {"command": split(settings.command)} if settings.command else {"function": settings.name}
    asked |= {"parameters": plain(settings.parameters)} if settings.parameters else {}
    return asked | {"players": settings.players, "bounds": box, "design": settings.design}


def digests(settings: SimulatorSettings) -> dict[str, str]:
    return {key: digest(value) for key, value in questions(settings).items()}


def read_record(version: Path) -> Record:
    path = version / RECORD
    try:
        values = json.loads(path.read_bytes())
        if values["format"] <= FORMAT:
            return Record(**values | {"states": [State(**state) for state in values["states"]]})
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged. Restore it, or delete it and run `gamelearn adopt`.") from None
    raise InputError(f"{path} was written by a newer gamelearn. Upgrade to read it.")


def records(folder: Path) -> dict[Path, Record]:
    """By their version's folder, the last used first."""
    found = {path.parent: read_record(path.parent) for path in sorted(folder.glob(f"*/{RECORD}"))}
    return dict(sorted(found.items(), key=lambda item: -item[1].used))


def without_record(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("*/")) if not (path / RECORD).exists() and count(path)]


class Version:
    """The folder of answers that fits a simulator's files as they are now."""

    def __init__(self, settings: SimulatorSettings, folder: Path) -> None:
        self.settings, self.folder, self.root = settings, sources.absolute(folder), Path.cwd()
        self.questions, self.data = digests(settings), DataFiles(self.folder)
        declared = sources.declared(settings, self.root)
        self.now = State(next(iter(declared)) if settings.programs() else "", declared)
        self.path = self._find()

    def changes(self, state: State) -> list[str]:
        """The files that are not as they were in `state`. Moving one is no change."""
        old, new = state.labelled(), self.now.labelled()
        changed = [path for path in old if path in new and old[path] != new[path]]
        changed += [path for path in new if new[path] not in old.values()]
        changed += [path for path in old if path not in new and old[path] not in new.values()]
        for path, file in self.modules(state).items():
            if not file.is_file() or sources.code_digest(file) != state.imported[path]:
                changed.append(path)
        changed += [
            path for path, file in self.inputs(state).items() if self.data.digest(file) != state.read[path]
        ]
        return list(dict.fromkeys(changed))

    def modules(self, state: State) -> dict[str, Path]:
        return self._places(state, state.imported)

    def inputs(self, state: State) -> dict[str, Path]:
        """The data that count. A file that is gone does not, since it may have been a cache."""
        outputs = self.data.outputs() if state.read else set()
        places = self._places(state, state.read).items()
        return {path: file for path, file in places if file not in outputs and file.is_file()}

    def _places(self, state: State, paths: Iterable[str]) -> dict[str, Path]:
        """Where files are now: they may have moved with the simulator, or with the workspace."""
        here, there = (self.root / Path(one.file).parent for one in (self.now, state))
        found = {}
        for path in paths:
            places = [here / os.path.relpath(self.root / path, there), self.root / path]
            places += [Path(state.outside[path])] if path in state.outside else []
            found[path] = next(filter(Path.is_file, map(sources.absolute, places)), places[1])
        return found

    def fitting(self, record: Record) -> State | None:
        states = reversed(record.states) if record.questions == self.questions else ()
        return next((state for state in states if not self.changes(state)), None)

    def related(self) -> dict[Path, Record]:
        """The other versions of this simulator, whatever they were asked, the last used first."""
        return {
            path: record
            for path, record in records(self.folder).items()
            if path != self.path
            and ((file := record.states[-1].file) == self.now.file or not (self.root / file).exists())
        }

    def use(self) -> None:
        """Record it as the simulator's version from now on."""
        with self._record() as record:
            if state := self.fitting(record):
                record.states.sort(key=lambda one: one is state)
            if any(other.used >= record.used for other in self.related().values() if self.asks_as(other)):
                record.used = self._next_use()

    def adopt(self, path: Path) -> None:
        """Declare that the answers in `path` hold for the files as they are now."""
        self.path = path
        with self._record() as record:
            if not self.fitting(record):
                last = record.states[-1]
                modules = [*self.modules(last).values(), *(self.root / name for name in last.declared)]
                record.states.append(self._state([path for path in modules if path.suffix == ".py"]))
                self._add(
                    record.states[-1],
                    {file: self.data.digest(file) for file in self.inputs(last).values()},
                    "read",
                )
            record.used = self._next_use()

    def note(self, modules: Mapping[Path, str]) -> list[Path]:
        """Add imported modules to the record. Returns instead those that it knows with another digest."""
        with self._record() as record:
            known = {self.root / path: sum for path, sum in self.now.declared.items()}
            state = self.fitting(record) or record.states[-1]
            known |= {file: state.imported[path] for path, file in self.modules(state).items()}
            differing = [file for file, sum in modules.items() if known.get(file, sum) != sum]
            for state in [] if differing else record.states:
                self._add(state, {file: sum for file, sum in modules.items() if file not in known})
        return differing

    def note_data(self, data: Mapping[Path, str]) -> None:
        with self._record() as record:
            for state in record.states:
                known = self._places(state, state.read).values()
                self._add(state, {file: data[file] for file in sorted(data.keys() - known)}, "read")

    def asks_as(self, record: Record) -> bool:
        return record.questions == self.questions

    def _find(self) -> Path:
        # A version that has never answered has not read its files either, and so fits whatever they hold.
        fit = [path for path, record in records(self.folder).items() if self.fitting(record)]
        fitting = next((path for path in fit if len(fit) == 1 or count(path)), fit[0] if fit else None)
        if self.settings.function and (others := without_record(self.folder)):
            old = self.folder / unrecorded.name_by_bytes(self.settings, questions(self.settings), self.root)
            larger = old in others and (not fitting or count(old) > count(fitting))
            if larger and not unrecorded.edited_since(old, self.root / self.now.file, self.root):
                return old
        if fitting:
            return fitting
        # Samples in the store outlive their answers, and must not pass for those of a new version.
        stored = b"".join(map(Path.read_bytes, self.folder.parent.glob("store/samples/*.zarr/zarr.json")))
        name = digest([self.questions, sorted(self.now.labelled().values())], 20)
        while (self.folder / name / RECORD).exists() or count(self.folder / name) or name.encode() in stored:
            if (self.folder / name / RECORD).exists() and self.fitting(read_record(self.folder / name)):
                break  # another process has just made it
            name = digest(name, 20)
        return self.folder / name

    @contextmanager
    def _record(self) -> Iterator[Record]:
        """The record, made if there is none, and saved if it is changed."""
        file = self.path / RECORD
        with locked(self.path):
            before = asdict(record := read_record(self.path)) if file.exists() else None
            if not before:
                unknown = count(self.path) and self.settings.function
                likely = unrecorded.likely_modules(self.root / self.now.file, self.root) if unknown else set()
                settings = self.settings.model_dump(mode="json", exclude_defaults=True)
                record = Record(self.questions, settings, [self._state(sorted(likely))], self._next_use())
            yield record
            if asdict(record) != before:
                with written(file) as draft:
                    draft.write(json.dumps(asdict(record), indent=1).encode())

    def _state(self, modules: list[Path]) -> State:
        state = State(self.now.file, self.now.declared)
        new = [
            path
            for path in modules
            if path.is_file() and sources.relative(path, self.root) not in state.declared
        ]
        self._add(state, {path: sources.code_digest(path) for path in new})
        return state

    def _add(self, state: State, files: Mapping[Path, str], kind: str = "imported") -> None:
        here, there = (self.root / Path(one.file).parent for one in (self.now, state))
        for file, sum in files.items():
            path = os.path.relpath(
                there / file.relative_to(here) if file.is_relative_to(here) else file, self.root
            )
            getattr(state, kind).setdefault(path, sum)
            if not file.is_relative_to(self.root):
                state.outside[path] = str(file)

    def _next_use(self) -> int:
        return 1 + max((record.used for record in records(self.folder).values()), default=0)
