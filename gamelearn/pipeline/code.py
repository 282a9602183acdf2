"""Digests of what a stage depends on: the code that it runs, and the user's files."""

import ast
import hashlib
import json
from functools import cache
from pathlib import Path

from gamelearn.errors import InputError
from gamelearn.files import checksums
from gamelearn.store import atomic
from gamelearn.store.workspace import Workspace

_ROOT = Path(__file__).parents[2]


class CodeDigests:
    """A module's digest covers it and all of the package that it imports, comments and docstrings aside."""

    def __init__(self, workspace: Workspace) -> None:
        self.path = workspace.scratch / "code.json"  # parsing everything would double a run that has no work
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
            atomic.write_text(self.path, json.dumps(self.parsed))
        return checksums.digest({name: code for name, code in found.items() if code})

    def _module(self, name: str) -> list:
        path = _ROOT / f"{name.replace('.', '/')}.py"
        if not path.exists():  # a package, which holds no code, or a name within a module
            return ["", []]
        source = path.read_bytes()
        key = hashlib.sha256(source).hexdigest()
        if key not in self.parsed:
            self.parsed[key] = _parse(source, path)
        return self.parsed[key]


def _parse(source: bytes, path: Path) -> list:
    tree, imports = ast.parse(source, path), []
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
            and ast.get_docstring(node) is not None
        ):
            del node.body[0]
        elif isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            imports += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
    return [checksums.digest(_outline(tree)), [name for name in imports if name.startswith("gamelearn.")]]


def _outline(node: object) -> object:
    """A syntax tree as lists. Empty fields are left out, since each Python release adds some."""
    if isinstance(node, ast.AST):
        fields = {name: _outline(value) for name, value in ast.iter_fields(node) if value not in (None, [])}
        return [type(node).__name__, fields]
    if isinstance(node, list):
        return [_outline(item) for item in node]
    return repr(node)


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
