"""A simulator's `command`. It is cut into words before any value is put in, so a value is never more than text."""

import json
import os
import re
import shlex
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from gamelearn.errors import InputError
from gamelearn.settings.base import suggest
from gamelearn.settings.fields import plain

FILES = ("actions", "payoffs")
_FIELD = re.compile(r"\{(\{\w[\w-]*\})\}|\{(\w[\w-]*)\}")  # `{{name}}` stands for `{name}` itself
_UNPASSABLE = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")  # a NUL, or half of a character


def split(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise ValueError(f"{error}.".lower()) from None
    if not words:
        raise ValueError("expected a program, as in `./model {actions} {payoffs}`.")
    if shell := [word for word in words if re.fullmatch(r"[|&;]+|\d?[<>]+(&\d|[\w./{}-]+)?", word)]:
        raise ValueError(f"no shell runs it, so `{shell[0]}` has no meaning. Put that into a script.")
    return words


def require_used(words: list[str], keywords: Collection[str]) -> None:
    """Each name in the command must have a value, and each value a place."""
    names = {match[2] for word in words for match in _FIELD.finditer(word) if match[2]}
    for name in sorted(names - {*FILES, *keywords}):
        raise InputError(f"simulator.command: {{{name}}} has no value. {suggest(name, [*FILES, *keywords])}")
    for name in sorted(set(keywords) - (names - set(FILES))):
        possible = name not in FILES and _FIELD.fullmatch(f"{{{name}}}")
        hint = f"Write {{{name}}} in the command." if possible else "Give it another name, of one word."
        raise InputError(f"simulator.command: the program would never see the parameter {name!r}. {hint}")


def filled(word: str, values: Mapping[str, Any]) -> str:
    def text(match: re.Match) -> str:
        value = plain(values.get(match[2], match[1] or match[0]))
        return value if isinstance(value, str) else json.dumps(value)

    if found := _UNPASSABLE.search(result := _FIELD.sub(text, word)):
        raise InputError(
            f"simulator.command: {word!r:.80} would hold the character {found[0]!r}, which no program can be "
            "given. Remove it, or pass that value in a file."
        )
    return result


def anchored(word: str, root: Path) -> str:
    """The program runs in another folder, so paths from the workspace are made absolute."""
    path = named_path(word, root)
    return word.removesuffix(path) + os.path.join(root, path) if path else word  # noqa: PTH118


def named_path(word: str, root: Path) -> str:
    """The file that a word such as `a.ini` or `--config=a.ini` names, if any. A folder needs a slash."""
    for path in (word, word.partition("=")[2]):
        # Unlike pathlib, these take a word that is too long for a path.
        if os.path.isfile(root / path) or ("/" in path and os.path.isdir(root / path)):  # noqa: PTH112, PTH113
            return path
    return ""
