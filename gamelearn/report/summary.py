"""A result in a few lines, for the terminal."""

from pathlib import Path

from gamelearn.store.result import Result


def summary(result: Result, folder: Path) -> str:
    return f"{result.manifest['experiment']}: {result.manifest['metrics']}\n  Results: {folder}/\n"
