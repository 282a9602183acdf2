"""What a dataset tells its reader about how it was made."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr


class Note(NamedTuple):
    """One with a next `step` is a caution: it puts the answer in doubt. Any other only informs."""

    text: str
    step: str = ""


def as_attrs(notes: Sequence[str | Note]) -> dict[str, list[str]]:
    each = [Note(note) if isinstance(note, str) else note for note in notes]
    return {"notes": [note.text for note in each], "next_steps": [note.step for note in each]}


def notes_of(dataset: xr.Dataset) -> list[Note]:
    """Release 0.1 stored no steps."""
    texts, steps = (np.atleast_1d(dataset.attrs.get(name, [])).tolist() for name in ("notes", "next_steps"))
    return list(map(Note, texts, steps + [""] * len(texts)))
