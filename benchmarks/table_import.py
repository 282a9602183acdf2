"""`read_table` against `pandas.read_csv` on long CSV files: `python -m benchmarks.table_import [ROWS]`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.timing import best_time
from gamelearn.samples.table import read_table

PLAYERS = 1000


def write(path: Path, rows: int, quoting: str) -> None:
    rng, (sample, player) = np.random.default_rng(0), np.divmod(np.arange(rows), PLAYERS)
    columns = {
        "sample": sample,
        "player": pa.array([f"p{number}" for number in range(PLAYERS)]).take(player),
        "action": rng.uniform(-1, 1, rows).round(6),
        "payoff": rng.standard_normal(rows).round(6),
    }
    csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style=quoting))


def main(rows: int = 10_000_000) -> None:
    for form, quoting in (("plain", "none"), ("quoted", "needed")):
        with TemporaryDirectory() as folder:
            path = Path(folder, "long.csv")
            write(path, rows, quoting)
            theirs, ours = (best_time(read, path)[0] for read in (pd.read_csv, read_table))
        print(
            f"{rows:,} {form} rows: read_csv {theirs:.2f} s, read_table {ours:.2f} s, ratio {ours / theirs:.2f}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
