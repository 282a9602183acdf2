"""The files that a simulator's answers depend on, and digests of them. Nothing here imports numpy.

The digests are frozen. Any change to them would make every user buy their answers again.
"""

import ast
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path

from gamelearn.errors import InputError
from gamelearn.files.checksums import digest, file_sum
from gamelearn.settings.simulator import SimulatorSettings


def declared(settings: SimulatorSettings, root: Path) -> dict[str, str]:
    """The digests of what is known without running it: the files in the settings, and their imports."""
    paths = [root / name for name in settings.paths()]
    paths += [module for name in settings.programs() for module in local_modules(root / name)]
    return {place(path, root): content(path) for path in paths}


def place(path: Path, root: Path) -> str:
    """From the workspace where possible, so that it can be moved."""
    return str(path.relative_to(root) if path.is_relative_to(root) else path)


def meaning(path: Path) -> str:
    """A digest of a file's bytes; for Python, of its syntax tree, without comments, docstrings or layout."""
    return (path.suffix == ".py" and _tree_digest(path.read_bytes())) or file_sum(path)


def content(path: Path, of_file: Callable[[Path], str] = meaning) -> str:
    try:
        if path.is_dir():
            return digest({child.name: content(child, of_file) for child in _children(path)}, 64)
        return of_file(path)
    except OSError as error:
        raise InputError(
            f"simulator: cannot read {place(path, Path.cwd())}: {error.strerror}. "
            "Paths start at the working directory."
        ) from None


def stamps(path: Path) -> dict[Path, tuple[int, int]]:
    """When each file at or under `path` was written, and its size. Far cheaper than reading it."""
    if path.is_dir():
        return {file: stamp for child in _children(path) for file, stamp in stamps(child).items()}
    try:
        status = path.stat()
    except OSError:
        return {}
    return {path: (status.st_mtime_ns, status.st_size)}


def local_modules(file: Path) -> set[Path]:
    """The Python files beside a simulator, or in packages beside it, that it imports, however indirectly."""
    found, waiting = {file}, [file]
    while waiting:
        for name in {name.partition(".")[0] for name in imports(waiting.pop())} - {"gamelearn"}:
            modules = {*file.parent.glob(f"{name}.py"), *file.parent.glob(f"{name}/**/*.py")} - found
            found |= modules
            waiting += modules
    return found - {file}


def imports(file: Path) -> Iterator[str]:
    for node in nodes(file.read_bytes() if file.is_file() else b""):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module or ""


@lru_cache(maxsize=256)
def nodes(source: bytes) -> list[ast.AST]:
    """The syntax tree, breadth first and without docstrings. Empty if it is not Python."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):  # loading it will say what is wrong
        return []
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            del node.body[: ast.get_docstring(node) is not None]
        elif isinstance(node, ast.JoinedStr):  # some releases of Python leave empty parts in an f-string
            node.values = [part for part in node.values if getattr(part, "value", None) != ""]
    return list(ast.walk(tree))


def _tree_digest(source: bytes) -> str | None:
    def brief(value: object) -> object:
        if isinstance(value, list):
            return [brief(item) for item in value]
        return type(value).__name__ if isinstance(value, ast.AST) else ascii(value)

    # Empty fields are left out, since each release of Python adds some.
    fields = [
        {name: brief(value) for name, value in ast.iter_fields(node) if value not in (None, [])}
        for node in nodes(source)
    ]
    return digest(fields, 64) if fields else None


def _children(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.name != "__pycache__" and not path.name.startswith(".")]
