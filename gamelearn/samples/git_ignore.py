"""Keeps what cannot be computed again out of the reach of `git clean -X`, unless `data/` is ignored as a whole."""

from collections.abc import Iterable
from pathlib import Path

RULES = """\
# Written by gamelearn. What cannot be computed again is not ignored, so `git clean -X` spares it.
!/versions/
!/versions/**
!/refs/
!/refs/**
!/edited/
!/edited/**
!/damaged/
!/answers/
!/answers/**
/answers/**/lock
/answers/**/*.partial
!/store/
/store/*
!/store/samples/
/store/samples/*
"""


def keep_in_git(data: Path, tables: Iterable[Path] = ()) -> None:
    """Add to `data/.gitignore` what it lacks. `tables` are the stores of imported tables, made or planned."""
    file = data / ".gitignore"
    text = file.read_text("utf-8", "replace") if file.exists() else ""
    new = "" if RULES.splitlines()[0] in text else RULES
    if new:
        stored = data.glob("store/samples/*.zarr/zarr.json")
        tables = [
            *tables,
            *(path.parent for path in stored if rb"\"recipe\": \"table\"" in path.read_bytes()),
        ]
    for name in sorted({store.relative_to(data).as_posix() for store in tables}):
        new += "" if f"!/{name}/\n" in text else f"!/{name}/\n!/{name}/**\n"
    if new:
        data.mkdir(parents=True, exist_ok=True)
        with file.open("a", encoding="utf-8") as rules:
            rules.write("\n" * (text[-1:] not in "\n") + new)
