"""What a run is about to buy from simulators, said before it does. Nothing here imports numpy."""

import sys
from collections.abc import Mapping
from pathlib import Path

from gamelearn.samples.answers import design_answers
from gamelearn.samples.simulator_version import ANSWERS, simulator_version
from gamelearn.settings.config import Point


def review(experiments: Mapping[str, list[Point]], dry: bool = False, folder: Path = Path(ANSWERS)) -> None:
    """Say how many calls follow."""
    for name, points in experiments.items():
        calls = 0
        for experiment in (point.settings for point in points):
            if simulator := experiment.simulator:
                version = folder / simulator_version(simulator)
                for replicate in range(experiment.replicates):
                    gaps = design_answers(version, experiment.seed, replicate).gaps(0, simulator.samples)
                    calls += sum(stop - start for start, stop in gaps)
        if calls:
            print(f"gamelearn: {name}: {calls:,} calls of the simulator follow.", file=sys.stderr)
