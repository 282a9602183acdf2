"""Which of the user's modules a simulator really runs, however and whenever it imports them, and what it opens."""

import atexit
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from gamelearn.samples import sources
from gamelearn.samples.data_files import Activity, DataFiles

_ACTIVE: list["Imports"] = []
_RUNNING: list["Imports"] = []  # those whose own code runs, and not gamelearn's or the caller's
_CHILDREN = {"os.fork", "os.forkpty", "os.posix_spawn", "os.system", "subprocess.Popen"}


class Imports:
    def __init__(self, folder: Path, answers: Path) -> None:
        self.homes, self.start = (folder, Path.cwd()), time.time()
        self.run: dict[Path, str] = {}
        self.modules = 0
        self.data, self.activity = DataFiles(answers), Activity()
        self.data.declared = self.data.outputs()

    @contextmanager
    def running(self) -> Iterator[None]:
        _RUNNING.append(self)
        try:
            yield
        finally:
            _RUNNING.remove(self)
            # Registered last, this runs before the simulator's exit handlers, which may save a cache.
            atexit.unregister(self._exiting)
            atexit.register(self._exiting)

    def _exiting(self) -> None:
        _RUNNING.append(self)

    def opened(self, name: Any, writing: bool) -> None:
        """An output is declared before it is written, so that no kill falls in between."""
        with suppress(
            OSError, TypeError, ValueError
        ):  # a descriptor, or a mistake that is Python's to report
            file = sources.absolute(os.fsdecode(name))
            known = file in self.data.declared or (file in self.activity.read and not writing)
            if not known and self.data.is_users(file, self.homes[0]):
                (self.data.declare_output if writing else self.activity.read.add)(file)

    def seen(self) -> dict[Path, str]:
        """The digest that each module had when it was run."""
        if self.modules != len(sys.modules):  # compiled modules are not executed, and cannot be loaded afresh
            self.modules = len(sys.modules)
            for file in map(_file, list(sys.modules.values())):
                if file.endswith(".so") and _is_users(file):
                    self.add(file)
        return {file: sum for file, sum in self.run.items() if file.exists()}

    def add(self, name: str) -> None:
        file = sources.absolute(name)
        if file in self.run or not sources.is_users(file) or not file.is_file():
            return
        # Not the user's either: the system's libraries, and what packages write into caches and temporary folders.
        cached = re.search(r"(^|/)\.\w", os.path.relpath(file, self.homes[0]))
        at_home = any(map(file.is_relative_to, self.homes))
        if not cached and (at_home or (file.suffix == ".py" and file.stat().st_mtime < self.start)):
            self.run[file] = sources.code_digest(file)


@contextmanager
def watching(folder: Path, answers: Path) -> Iterator[Imports]:
    """Import the user's modules afresh, from `folder` too. Afterwards, the process has its own back."""
    _listen()
    imports, path, theirs = Imports(folder, answers), list(sys.path), _take_users_modules()
    sys.path[:0] = map(str, imports.homes)
    sys.path_importer_cache.clear()
    _ACTIVE.append(imports)
    try:
        yield imports
    finally:
        _ACTIVE.remove(imports)
        _take_users_modules()
        sys.modules.update(theirs)
        sys.path[:] = path
        os.chdir(imports.homes[1])


@cache
def _listen() -> None:
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple) -> None:
    if _RUNNING:
        if event == "open" and not _reads_code(sys._getframe().f_back):
            _RUNNING[-1].opened(arguments[0], writing=bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)))
        elif event in ("os.rename", "os.link", "os.symlink"):
            _RUNNING[-1].opened(arguments[1], writing=True)
        elif event in _CHILDREN:
            _RUNNING[-1].activity.children = True
    if not _ACTIVE:
        return
    if event == "exec" and hasattr(arguments[0], "co_filename"):
        _ACTIVE[-1].add(arguments[0].co_filename)
    elif event == "ctypes.dlopen" and arguments[0]:
        _ACTIVE[-1].add(os.fsdecode(arguments[0]))
    elif event == "open" and "__pycache__" in (name := str(arguments[0])) and _is_users(name):
        importing = sys._getframe(1).f_code.co_name == "get_data"
        if importing:  # Python trusts bytecode whose source kept its size and was edited within the second
            raise OSError("The source is compiled instead.")


def _reads_code(frame: FrameType | None) -> bool:
    """For an import, or to show a line in a warning or a traceback."""
    readers = ("importlib._bootstrap_external", "_frozen_importlib_external", "runpy", "tokenize")
    return frame is not None and frame.f_globals.get("__name__") in readers


def _take_users_modules() -> dict[str, Any]:
    def theirs(module: Any) -> bool:
        if file := _file(module):
            return file.endswith(".py") and _is_users(file)
        folders = getattr(getattr(module, "__dict__", {}).get("__path__"), "_path", [])  # a namespace package
        return any(_is_users(f"{folder}/_") for folder in folders)

    names = [name for name, module in list(sys.modules.items()) if name[:2] != "__" and theirs(module)]
    return {name: sys.modules.pop(name) for name in names}


@cache
def _is_users(file: str) -> bool:
    return sources.is_users(sources.absolute(file))


def _file(module: Any) -> str:
    return str(getattr(module, "__dict__", {}).get("__file__") or "")
