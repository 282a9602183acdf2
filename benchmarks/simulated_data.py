"""Strong edges found, and false ones, in draws of rows from a simulator's answers.

    python -m benchmarks.simulated_data data/horns_rev:60 [FOLDER:SAMPLES ...]

A folder holds `samples.csv` (or `.csv.gz`) and `influence.csv`, with each pair's measured share of variance.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import gamelearn
from gamelearn.files.edge_list import read_edges


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="+", metavar="FOLDER:SAMPLES")
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--noise", type=float, default=0.05, help="as a share of each payoff's sd")
    options = parser.parse_args()
    for case in options.cases:
        folder, count = case.rsplit(":", 1)
        every = gamelearn.read_table(next(Path(folder).glob("samples.csv*")))
        truth, scores = read_edges(Path(folder) / "influence.csv"), []
        for draw in range(options.draws):
            rng = np.random.default_rng(100 + draw)
            some = every.isel(sample=np.sort(rng.choice(every.sizes["sample"], int(count), replace=False)))
            noise = options.noise * every.payoff.std("sample").values * rng.standard_normal(some.payoff.shape)
            scores.append(gamelearn.score(gamelearn.learn(some.assign(payoff=some.payoff + noise)), truth))
        mean = pd.concat(scores).mean()
        print(
            f"{Path(folder).name}, {count} samples: {mean.recall:.1%} of {mean.true_edges:.0f} strong edges, "
            f"{mean.false_edges:.1f} false"
        )


if __name__ == "__main__":
    main()
