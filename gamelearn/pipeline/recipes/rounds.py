"""One worker's part in the rounds of a search. The answers go to their own folder, so there is no dataset."""

from pathlib import Path
from typing import Any

from gamelearn.samples.simulator import Simulator
from gamelearn.seek.campaign import Campaign
from gamelearn.settings.simulator import SimulatorSettings


def make(settings: dict[str, Any], answers: Path) -> None:
    finished(settings, answers)


def finished(settings: dict[str, Any], answers: Path) -> Campaign:
    """Once the workers are done, this only reads."""
    with Simulator(SimulatorSettings.parse(settings["simulator"]), answers) as simulator:
        campaign = Campaign(
            simulator, *(settings[key] for key in ("owners", "baseline", "seed", "replicate"))
        )
        return campaign.run(
            settings.get("worker", 0),
            settings.get("workers", 1),
            loud="worker" in settings,
            stop=settings.get("stop"),
        )
