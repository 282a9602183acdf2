"""What the report and GraphML cost: `python -m benchmarks.report_speed [PLAYERS ...]`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import gamelearn
from benchmarks.timing import best_time, command, workspace

# In a process of its own, so that imports count. Those that publishing needs anyway are the yardstick.
RENDER = """
from pathlib import Path
from time import process_time
from gamelearn.store.result import open_version
result, start = open_version("demo"), process_time()
from gamelearn.report.summary import summary
summary(result, Path())
from gamelearn.report.page import render
print(start, process_time() - start, len(render(result).encode()))
"""


def main(sizes):
    with tempfile.TemporaryDirectory() as folder:
        for players in sizes:
            game = {"players": players, "in_degree": 5, "utility": "linear_quadratic"}
            estimator = {"method": "lasso", "basis": "legendre", "order": 2}
            demo = {"game": game, "estimator": estimator, "equilibria": {}, "report": False}
            command(workspace(folder, demo=demo), "snakemake")
            printed = subprocess.check_output([sys.executable, "-c", RENDER], cwd=folder, text=True)
            start, seconds, size = map(float, printed.split())
            print(
                f"{players:,} players: {size / 1e6:.2f} MB in {seconds:.2f} s of CPU, "
                f"{seconds / start:.1f} times the start of Python, xarray and zarr"
            )
        game = gamelearn.generate_game(players=10_000, utility="linear_quadratic")
        seconds = best_time(gamelearn.write_graphml, game, Path(folder) / "graph")[0]
        print(f"GraphML of 50,000 edges: {seconds:.2f} s")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [100, 2000])
