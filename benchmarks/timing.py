"""What the timing benchmarks share."""

import json
import os
import subprocess
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

BIN = Path(sys.executable).parent


def best_time(work, *arguments, repeats=3, **options):
    """The least of a few timings, and the result."""
    times = []
    for _ in range(repeats):
        start = perf_counter()
        result = work(*arguments, **options)
        times.append(perf_counter() - start)
    return min(times), result


def scan_seconds(players, samples, threads=1):
    """One float32 product of every player's 5 weighted residuals with every player's 4 terms, from a part of it."""
    rng, rows = np.random.default_rng(0), min(players, 1000)
    left, table = rng.random((5 * rows, samples), np.float32), rng.random((4 * players, samples), np.float32)
    product = np.empty((len(left), len(table)), np.float32)
    with threadpool_limits(threads):
        return best_time(np.matmul, left, table.T, out=product)[0] * players / rows


def workspace(folder, **experiments):
    from gamelearn.pipeline.shipped import init

    if not (Path(folder) / "Snakefile").exists():
        init(Path(folder))
    (Path(folder) / "config.yaml").write_text(json.dumps({"experiments": experiments}))
    return Path(folder)


def command(folder, program, *arguments):
    """Runs it, and returns the megabytes of its largest process."""
    with (Path(folder) / "printed.txt").open("w+") as printed:
        process = subprocess.Popen([BIN / program, *arguments], cwd=folder, stdout=printed, stderr=printed)
        _, status, usage = os.wait4(process.pid, 0)
        printed.seek(0)
        assert status == 0, printed.read()
    return usage.ru_maxrss / 1024


def job_seconds(folder):
    """The time of each rule's jobs, from Snakemake's benchmark files."""
    seconds = {}
    for path in sorted(Path(folder).glob("logs/*/*.tsv"), key=lambda path: path.stat().st_mtime):
        seconds[path.parent.name] = seconds.get(path.parent.name, 0) + float(
            path.read_text().splitlines()[1].split()[0]
        )
    return ", ".join(f"{rule} {value:.1f} s" for rule, value in seconds.items())
