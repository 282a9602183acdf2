"""Digests of what a stage depends on: the code that it runs, and the user's files."""

import json
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from gamelearn.errors import InputError
from gamelearn.files import checksums
from gamelearn.samples import sources
from gamelearn.store import atomic
from gamelearn.store.workspace import Workspace

_ROOT = Path(__file__).parents[2]


class CodeDigests:
    """A module's digest covers it and all of the package that it imports, comments and docstrings aside."""

    def __init__(self, workspace: Workspace) -> None:
        # Parsing everything takes longer than a run that has no work, so the outcome is kept beside the compiled kernels.
        folder = Path(os.environ.get("NUMBA_CACHE_DIR") or _ROOT / "gamelearn" / "__pycache__")
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        name = f"code-{checksums.file_sum(Path(sources.__file__))[:8]}.json"
        self.path = (folder if os.access(folder, os.W_OK) else workspace.scratch) / name
        self.parsed: dict[str, list] = atomic.read_cache(self.path)
        self._module = cache(self._module)  # type: ignore[method-assign]
        self.of = cache(self._closure)

    def _closure(self, module: str) -> str:
        found: dict[str, str] = {}
        waiting, known = [module], len(self.parsed)
        while waiting:
            name = waiting.pop()
            if name not in found:
                found[name], imports = self._module(name)
                waiting += imports
        if len(self.parsed) > known:
            with suppress(OSError):
                atomic.write_text(self.path, json.dumps(self.parsed))
        return checksums.digest({name: code for name, code in found.items() if code})

    def _module(self, name: str) -> list:
        path = _ROOT / f"{name.replace('.', '/')}.py"
        if not path.exists():  # a package, which holds no code, or a name within a module
            return ["", []]
        while (key := checksums.file_sum(path)) not in self.parsed:
            names = [name for _, name in sources.imports(path) if name.startswith("gamelearn.")]
            entry = [sources.code_digest(path), [*names, *{name.rpartition(".")[0] for name in names}]]
            if checksums.file_sum(path) == key:  # or it was saved meanwhile
                self.parsed[key] = entry
        return self.parsed[key]


def path_digest(name: str) -> str:
    """Of the bytes of a user's file, or of all the files in a folder."""
    path = Path(name)
    try:
        if not path.is_dir():
            return checksums.file_sum(path)[:32]
        inside = (file for file in checksums.files(path) if "__pycache__" not in file)
        return checksums.digest({file: checksums.file_sum(path / file) for file in inside}, 32)
    except OSError as error:
        raise InputError(
            f"Cannot read {name}: {error.strerror}. Paths are relative to {Path.cwd()}."
        ) from None
