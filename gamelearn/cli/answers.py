"""Commands that decide what becomes of a simulator's earlier answers."""

from contextlib import chdir
from pathlib import Path

from gamelearn.errors import InputError
from gamelearn.samples import adoption, spending
from gamelearn.samples.simulator_version import Version, records
from gamelearn.settings.base import suggest
from gamelearn.settings.config import Config, resolve
from gamelearn.settings.config_file import read_config
from gamelearn.settings.simulator import SimulatorSettings


def adopt(
    root: Path, experiment: str | None, source: str | None, configfile: Path | None, folder: Path
) -> None:
    with chdir(root):
        config = configfile or Path("config.yaml")
        values = read_config([config], {}) if configfile or config.exists() else {}
        ours = {
            key: values[key] for key in Config.model_fields if key in values
        }  # the rest is for users' rules
        experiments = resolve(ours) if ours else {}
        if experiment and experiment not in experiments:
            raise InputError(f"{config} has no experiment {experiment!r}. {suggest(experiment, experiments)}")
        chosen = [experiment] if experiment else experiments
        requests = [request for name in chosen for request in spending.requests(experiments[name])]
        placed = [(request, Version(request.settings, folder)) for request in requests]
        versions = [version for request, version in placed if any(request.missing(version.path).values())]
        if not versions and not experiment:  # then it is the one that was last asked, from Python
            for record in list(records(folder).values())[:1]:
                last = Version(SimulatorSettings.parse(record.settings), folder)
                settled = last.fitting(record) and len(record.states) > 1
                configured = any(version.path == last.path for _, version in placed)
                versions = [] if settled or configured else [last]
        told = adoption.adopt(versions, source and Path(source).name)
    print(*told or ["There is nothing to adopt: no earlier answers would save a call."], sep="\n")


def forget(root: Path, folder: Path) -> None:
    print(
        "The next run asks the simulator for what it lacks. Nothing was deleted."
        if spending.forget(root / folder)
        else "There is nothing to forget: no answers are gone."
    )
