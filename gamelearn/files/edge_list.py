"""Edge lists."""

import pandas as pd


def read_edges(path: str) -> pd.DataFrame:
    """The columns `source` and `target`, as text, and whatever else the file holds."""
    return pd.read_csv(path, converters={"source": str, "target": str})
