"""Paid answers of a simulator. They go to their own folder, so there is no dataset."""

import sys
from pathlib import Path
from typing import Any

from gamelearn.samples.simulator import Simulator
from gamelearn.settings.simulator import SimulatorSettings


def make(settings: dict[str, Any], answers: Path) -> None:
    chosen, start, stop = SimulatorSettings.parse(settings["simulator"]), settings["start"], settings["stop"]
    # A job that is killed, as for lack of memory, leaves at least this in its log.
    print(f"Asking {chosen.label} for what is missing of samples {start} to {stop - 1}.", file=sys.stderr)
    with Simulator(chosen, answers) as simulator:
        simulator.ask(settings["seed"], settings["replicate"], start, stop)
