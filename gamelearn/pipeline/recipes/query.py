"""Paid answers of a simulator. They go to their own folder, so there is no dataset."""

from pathlib import Path
from typing import Any

from gamelearn.samples.simulator import ask
from gamelearn.settings.simulator import SimulatorSettings


def make(settings: dict[str, Any], answers: Path) -> None:
    simulator = SimulatorSettings.parse(settings["simulator"])
    ask(simulator, answers, settings["seed"], settings["replicate"], settings["start"], settings["stop"])
