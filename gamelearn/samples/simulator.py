"""Samples from a user's simulator. No answer is lost or bought twice."""

from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.samples.answers import Answers, design_answers
from gamelearn.samples.dataset import from_arrays
from gamelearn.samples.designs import unit_design
from gamelearn.samples.simulator_version import ANSWERS, is_version, simulator_version
from gamelearn.samples.user_function import Simulator, call, load
from gamelearn.settings.simulator import SimulatorSettings

Folder = str | PathLike[str]


def query_simulator(
    function: str | Simulator, *, folder: Folder = ANSWERS, seed: int = 0, replicate: int = 0, **settings: Any
) -> xr.Dataset:
    """Sample a simulator. It takes the settings of `simulator`.

    The answers of `"file.py:name"` are kept under `folder`, where the pipeline finds them too. A function
    object has no file to tell its versions apart, so its answers are not kept.

    >>> samples = query_simulator("sim.py:payoffs", players=["a", "b", "c"], bounds=(0, 1), samples=200)
    """
    if callable(function):
        chosen = SimulatorSettings.parse({"function": "<python>:function", **settings})
        with TemporaryDirectory() as scratch:
            ask(chosen, scratch, seed, replicate, 0, chosen.samples, function)
            return collect(chosen, scratch, seed, replicate)
    chosen = SimulatorSettings.parse({"function": function, **settings})
    kept = Path(folder, simulator_version(chosen)).resolve()
    ask(chosen, kept, seed, replicate, 0, chosen.samples)
    return collect(chosen, kept, seed, replicate)


def ask(
    settings: SimulatorSettings,
    folder: Folder,
    seed: int,
    replicate: int,
    start: int,
    stop: int,
    function: Simulator | None = None,
) -> None:
    """Buy the rows of the design from `start` to `stop` that `folder` lacks. Processes may do so at once."""
    answers = design_answers(Path(folder), seed, replicate)
    with answers.claim(start, stop):
        gaps = answers.gaps(start, stop)
        if not gaps:
            return
        function, box = function or _unchanged(settings, folder), np.array(settings.box())
        low, high = box[..., 0], box[..., 1]
        points = unit_design(settings.design, (stop, len(box), settings.decisions), seed, replicate)
        for first, last in gaps:
            actions = np.clip(low + points[first:last] * (high - low), low, high)
            _buy(function, actions, settings, answers, first)


def collect(settings: SimulatorSettings, folder: Folder, seed: int, replicate: int) -> xr.Dataset:
    """The first `samples` answers, each with the actions that it was given."""
    answers, box = design_answers(Path(folder), seed, replicate), np.array(settings.box())
    if gaps := answers.gaps(0, settings.samples):
        raise InputError(
            f"{answers.folder} lacks the answers from {gaps[0][0]} on. Run again to ask for them."
        )
    actions = np.empty((settings.samples, *box.shape[:2]))
    payoffs = np.empty(actions.shape[:2])
    for start, action, payoff in answers.read(settings.samples):
        actions[start : start + len(action)], payoffs[start : start + len(action)] = action, payoff
    notes = [
        f"{count:,} of the simulator's {payoffs.size:,} payoffs are {kind}, and count as missing."
        for kind, count in (("NaN", np.isnan(payoffs).sum()), ("infinite", np.isinf(payoffs).sum()))
        if count
    ]
    bounds = box[..., 0], box[..., 1]
    samples = from_arrays(actions, _finite(payoffs), settings.players, bounds, replicate=replicate)
    return samples.assign_attrs(notes=notes, order="none")


def evaluate(settings: SimulatorSettings, folder: Folder, actions: np.ndarray) -> np.ndarray:
    """The payoffs (point, player) at `actions` (point, player, decision). They never join the samples."""
    actions = np.asarray(actions, float).reshape(-1, len(settings.players), settings.decisions) + 0.0
    answers = Answers(Path(folder, "checks"))

    def known() -> dict[bytes, np.ndarray]:
        batches = answers.read(len(answers))
        return {x.tobytes(): u for _, action, payoff in batches for x, u in zip(action, payoff, strict=True)}

    with answers.claim():
        payoffs = known()
        if new := {x.tobytes(): x for x in actions if x.tobytes() not in payoffs}:
            _buy(_unchanged(settings, folder), np.array(list(new.values())), settings, answers, len(answers))
            payoffs = known()
    return _finite(np.array([payoffs[x.tobytes()] for x in actions]).reshape(actions.shape[:2]))


def _unchanged(settings: SimulatorSettings, folder: Folder) -> Simulator:
    """The function, unless an edit since the run began would file its answers under another version."""
    name = Path(folder).name
    if is_version(name) and name != simulator_version(settings):
        raise InputError(
            f"{', '.join(settings.paths())} changed during the run. Run again, to start a new version. "
            "(A simulator must not write into a folder that is listed under `files`.)"
        )
    return load(settings)


def _buy(
    function: Simulator, actions: np.ndarray, settings: SimulatorSettings, answers: Answers, first: int
) -> None:
    for start in range(0, len(actions), settings.batch):
        batch = actions[start : start + settings.batch]
        answers.add(first + start, batch, call(function, batch, settings))


def _finite(payoffs: np.ndarray) -> np.ndarray:
    return np.where(np.isinf(payoffs), np.nan, payoffs)
