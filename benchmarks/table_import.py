"""`read_table` against `pandas.read_csv` on a long CSV: `python -m benchmarks.table_import [ROWS]`."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from gamelearn.samples.table import read_table

PLAYERS = 1000


def write(path: Path, rows: int) -> None:
    rng, (sample, player) = np.random.default_rng(0), np.divmod(np.arange(rows), PLAYERS)
    columns = {
        "sample": sample,
        "player": pa.array([f"p{number}" for number in range(PLAYERS)]).take(player),
        "action": rng.uniform(-1, 1, rows).round(6),
        "payoff": rng.standard_normal(rows).round(6),
    }
    csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))


def seconds(read: Callable[[Path], object], path: Path) -> np.ndarray:
    """The best of two runs, on the wall clock and of the processor."""
    runs = []
    for _ in range(2):
        start = np.array([time.perf_counter(), time.process_time()])
        read(path)
        runs.append([time.perf_counter(), time.process_time()] - start)
    return np.min(runs, axis=0)


def main(rows: int = 10_000_000) -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder, "long.csv")
        write(path, rows)
        theirs, ours = seconds(pd.read_csv, path), seconds(read_table, path)
    for clock, peer, own in zip(("wall clock", "processor"), theirs, ours, strict=True):
        print(
            f"{rows:,} rows, {clock}: read_csv {peer:.2f} s, read_table {own:.2f} s, ratio {own / peer:.2f}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
