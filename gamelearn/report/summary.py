"""A result in a few lines, for the terminal."""

import textwrap
from pathlib import Path

from gamelearn.report.opening import opening
from gamelearn.store.result import Result

WIDTH, INDENT = 110, 16


def summary(result: Result, folder: Path) -> str:
    """The report's opening, and where the results are."""
    words, manifest = opening(result), result.manifest
    lines = [f"{manifest['experiment']}: {words.headline}"]
    lines += [_entry("Sweep", words.comparison.text)] if words.comparison else []
    lines += (
        [_entry("Scope", f"{words.scope} {words.finding}" if words.comparison else words.scope)]
        if words.scope
        else []
    )
    lines += [_entry(topic, text) for topic, text in words.answer.items()]
    lines += [_entry("Caution", " ".join(caution)) for caution in words.cautions]
    lines += [_entry("Note", text) for text in words.notes]
    start = ", start with report.html" if manifest["settings"]["report"] else ""
    return "\n".join([*lines, f"{'  Results':{INDENT}}{folder}/ (version {manifest['version']}){start}", ""])


def _entry(topic: str, text: str) -> str:
    first, later = f"  {topic}".ljust(INDENT), " " * INDENT
    return textwrap.fill(text, WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False)
