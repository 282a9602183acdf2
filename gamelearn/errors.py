"""Errors that are shown to users without a traceback."""

from pathlib import Path


class InputError(ValueError):
    """Something the user can fix. The message names the cause and the place."""


class DamageError(InputError):
    """A stored dataset is not as it was written."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"{path} is damaged: {problem}.")
        self.path = path
