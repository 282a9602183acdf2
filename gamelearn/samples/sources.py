"""The files that a simulator's answers depend on, and digests of them. Nothing here imports numpy.

The digests are frozen. Any change to them would make every user buy their answers again.
"""

import ast
import os
import sys
import sysconfig
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path

from gamelearn.errors import InputError
from gamelearn.files.checksums import digest, file_sum
from gamelearn.settings.simulator import SimulatorSettings

_NOT_USERS = (f"{sysconfig.get_path('stdlib')}/", f"{sys.prefix}/lib/", f"{Path(__file__).parents[1]}/")


def declared(settings: SimulatorSettings, root: Path) -> dict[str, str]:
    """The digests of what is known without running it: the files in the settings, and their imports."""
    paths = [absolute(root, name) for name in settings.paths()]
    paths += [module for name in settings.programs() for module in _named_modules(absolute(root, name), root)]
    return {relative(path, root): content(path) for path in paths}


def absolute(*parts: str | os.PathLike[str]) -> Path:
    return Path(os.path.normpath(Path(*parts).absolute()))


def relative(path: Path, root: Path) -> str:
    """From the workspace where possible, so that it can be moved."""
    return str(path.relative_to(root) if path.is_relative_to(root) else path)


def code_digest(path: Path) -> str:
    """A digest of a file's bytes; for Python, of its syntax tree, without comments, docstrings or layout."""
    return (path.suffix == ".py" and _tree_digest(path.read_bytes())) or file_sum(path)


def content(path: Path, of_file: Callable[[Path], str] = code_digest) -> str:
    try:
        if path.is_dir():
            return digest({child.name: content(child, of_file) for child in _children(path)}, 64)
        return of_file(path)
    except OSError as error:
        raise InputError(
            f"simulator: cannot read {relative(path, Path.cwd())}: {error.strerror}. "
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


def is_users(path: Path) -> bool:
    """Whether it belongs neither to Python, nor to an installed package, nor to gamelearn."""
    return not ({"site-packages", "dist-packages"} & set(path.parts) or str(path).startswith(_NOT_USERS))


def _named_modules(program: Path, root: Path) -> set[Path]:
    """The modules beside a program or at the top of the workspace that `import` statements lead to."""
    found, waiting = {program}, [program]
    while waiting:
        file = waiting.pop()
        for level, name in imports(file):
            for folder in file.parents[level - 1 : level] if level else (program.parent, root):
                for part in name.split("."):
                    folder = folder / part
                    modules = {folder.parent / f"{part}.py", folder / "__init__.py"} - found
                    waiting += (modules := {path for path in modules if path.is_file() and is_users(path)})
                    found |= modules
    return found - {program}


def imports(file: Path) -> Iterator[tuple[int, str]]:
    """The leading dots and the dotted name of all that a file may import."""
    for node in nodes(file.read_bytes() if file.suffix == ".py" and file.is_file() else b""):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.level, f"{node.module or ''}.{alias.name}".lstrip(".")) for alias in node.names)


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
