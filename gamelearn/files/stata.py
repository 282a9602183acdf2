"""Stata's `.dta` files."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from gamelearn.files.frames import from_frame
from gamelearn.files.sheet import Sheet, Wanted


def read_stata(path: Path, wanted: Wanted, numeric: Wanted | None) -> Sheet:
    """Columns come as their value labels, such as players' names, unless they are `numeric`."""
    frame = pd.read_stata(path.resolve(), convert_categoricals=False)
    if names := [name for name in frame if wanted(name) and not (numeric and numeric(name))]:
        try:
            frame[names] = pd.read_stata(path.resolve(), columns=names)
        except ValueError:  # where two values share a label, only the values tell them apart
            for name in names:
                with suppress(ValueError):
                    frame[name] = pd.read_stata(path.resolve(), columns=[name])[name]
    return from_frame(frame, str(path), 1)
