"""What makes two simulators the same one. Nothing here imports numpy: the Snakefile calls it.

The recipe is frozen. Any change to it would make every user buy their answers again.
"""

import json
import re
from hashlib import file_digest, sha256
from pathlib import Path

from gamelearn.errors import InputError
from gamelearn.settings.simulator import SimulatorSettings

ANSWERS = "data/answers"


def simulator_version(settings: SimulatorSettings) -> str:
    """The name of the folder of its answers: a hash of the user's files and of what defines the questions."""
    contents = [_digest(settings.file), sorted(_digest(path) for path in settings.files)]
    return _hash([contents, _questions(settings)])[:20]


def is_version(name: str) -> bool:
    return re.fullmatch("[0-9a-f]{20}", name) is not None


def _questions(settings: SimulatorSettings) -> dict:
    box = [[[low + 0.0, high + 0.0] for low, high in pairs] for pairs in settings.box()]
    return {"function": settings.name, "players": settings.players, "bounds": box, "design": settings.design}


def _digest(name: str) -> str:
    path = Path(name)
    if path.is_dir():
        kept = [p for p in path.iterdir() if p.name != "__pycache__" and not p.name.startswith(".")]
        return _hash({child.name: _digest(str(child)) for child in kept})
    try:
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(
            f"simulator: cannot read {name}: {error.strerror}. Paths start at the working directory."
        ) from None


def _hash(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
