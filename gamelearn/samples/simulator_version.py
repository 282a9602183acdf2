"""What makes two simulators the same one. Nothing here imports numpy: the Snakefile calls it.

The recipe is frozen. Any change to it would make every user buy their answers again.
"""

import ast
import re
from pathlib import Path

from gamelearn.errors import InputError
from gamelearn.files.checksums import digest, file_sum
from gamelearn.settings.simulator import SimulatorSettings

ANSWERS = "data/answers"


def simulator_version(settings: SimulatorSettings) -> str:
    """The name of the folder of its answers: a hash of the user's files and of what defines the questions."""
    contents = [_digest(settings.file), sorted(_digest(path) for path in settings.files)]
    contents += sorted(_digest(str(module)) for module in local_modules(Path(settings.file)))
    return digest([contents, _questions(settings)], 20)


def is_version(name: str) -> bool:
    return re.fullmatch("[0-9a-f]{20}", name) is not None


def _questions(settings: SimulatorSettings) -> dict:
    box = [[[low + 0.0, high + 0.0] for low, high in pairs] for pairs in settings.box()]
    return {"function": settings.name, "players": settings.players, "bounds": box, "design": settings.design}


def local_modules(file: Path) -> set[Path]:
    """The Python files beside a simulator, or in packages beside it, that it imports, however indirectly."""
    found, waiting = {file}, [file]
    while waiting:
        for name in _imports(waiting.pop()) - {"gamelearn"}:
            modules = {*file.parent.glob(f"{name}.py"), *file.parent.glob(f"{name}/**/*.py")} - found
            found |= modules
            waiting += modules
    return found - {file}


def _imports(file: Path) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (OSError, SyntaxError, ValueError):  # loading it will say what is wrong
        return set()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    return {name.partition(".")[0] for name in names}


def _digest(name: str) -> str:
    path = Path(name)
    if path.is_dir():
        kept = [p for p in path.iterdir() if p.name != "__pycache__" and not p.name.startswith(".")]
        return digest({child.name: _digest(str(child)) for child in kept}, 64)
    try:
        return file_sum(path)
    except OSError as error:
        raise InputError(
            f"simulator: cannot read {name}: {error.strerror}. Paths start at the working directory."
        ) from None
