"""Folders of answers that release 0.1 wrote. They have no record, only a name that hashes the files' bytes.

The recipe of that name is frozen.
"""

import ast
import os
import re
from collections.abc import Iterator
from pathlib import Path

from gamelearn.files.checksums import digest, file_sum
from gamelearn.samples import sources
from gamelearn.settings.simulator import SimulatorSettings


def name_by_bytes(settings: SimulatorSettings, questions: dict, root: Path) -> str:
    def summed(paths: list[Path]) -> list[str]:
        return sorted(sources.content(path, file_sum) for path in paths)

    file = root / settings.file
    contents = [*summed([file]), summed([root / name for name in settings.files]), *summed(_beside(file))]
    return digest([contents, questions], 20)


def likely_modules(file: Path, root: Path) -> set[Path]:
    """What it imported was not recorded, so: each module of the workspace that the code names, even in a string."""
    candidates, found, waiting = set(_python_files(root)), set[Path](), [file, *_beside(file)]
    while waiting:
        found.add(module := waiting.pop())
        texts = [node.value for node in sources.nodes(module.read_bytes()) if isinstance(node, ast.Constant)]
        dotted = [text for text in texts if isinstance(text, str) and " " not in text]
        dotted += [name for _, name in sources.imports(module)]
        names = {part for name in dotted for part in re.split(r"\W", name)}
        packages = {name.split(".")[-2] for name in dotted if name.endswith(".")}  # as in f"models.{name}"
        named = {
            path
            for path in candidates
            if (path.parent.name if path.stem == "__init__" else path.stem) in names
            or path.parent.name in packages
        }
        candidates -= named
        waiting += named
    return found


def edited_since(folder: Path, file: Path, root: Path) -> bool:
    """Whether a module that the name leaves out is newer than the answers. After a copy, all of them may be."""
    first = min((batch.stat().st_mtime_ns for batch in folder.rglob("*.npz")), default=0)
    unhashed = likely_modules(file, root) - {file, *_beside(file)}
    return file.stat().st_mtime_ns <= first < max((path.stat().st_mtime_ns for path in unhashed), default=0)


def _beside(file: Path) -> list[Path]:
    found, waiting = {file}, [file]
    while waiting:
        names = {name.partition(".")[0] for level, name in sources.imports(waiting.pop()) if not level}
        for name in names - {"gamelearn"}:
            modules = {*file.parent.glob(f"{name}.py"), *file.parent.glob(f"{name}/**/*.py")} - found
            found |= modules
            waiting += modules
    return list(found - {file})


def _python_files(root: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(root):
        folders[:] = [
            name for name in folders if "." not in name and sources.is_users(Path(parent, name, "_"))
        ]
        yield from (
            Path(parent, name) for name in names if name.endswith(".py") and Path(parent, name).is_file()
        )
