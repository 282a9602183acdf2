"""One fixed design, asked of a simulator from Python."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import xarray as xr

from gamelearn.model.arguments import Bounds, FilePath, Players, known_keywords
from gamelearn.samples.simulator import open_simulator
from gamelearn.samples.simulator_version import ANSWERS
from gamelearn.samples.user_function import Function
from gamelearn.settings.simulator import SimulatorSettings


@known_keywords
def query_simulator(
    function: str | Function | None = None,
    *,
    command: str | Sequence[str] | None = None,
    parameters: Mapping[str, Any] | None = None,
    players: int | Players,
    decisions: int = 1,
    bounds: Bounds = (-1.0, 1.0),
    samples: int = 200,
    batch: int = 25,
    timeout: float | None = None,
    retries: int | None = None,
    design: Literal["space_filling", "uniform"] = "space_filling",
    files: FilePath | Sequence[FilePath] = (),
    truth: FilePath | None = None,
    folder: FilePath = ANSWERS,
    seed: int = 0,
    replicate: int = 0,
) -> xr.Dataset:
    """Ask a simulator one fixed design of joint actions, for learning its whole game.

    To find an equilibrium or the team optimum, `solve` needs fewer calls.

    Parameters
    ----------
    function, command, parameters
        As for `solve`. They say which simulator to run.
    players, decisions, bounds
        As for `solve`. They say who plays, and what each may play.
    samples
        How many joint actions to ask. More samples extend the design, so that only the new ones are asked.
    batch, timeout, retries
        As for `solve`. They say how the simulator is called, and what happens if it fails.
    design
        How joint actions are chosen.
    files, folder
        As for `solve`. They say when and where answers are kept.
    truth, seed, replicate
        As for `solve`.

    Returns
    -------
    Dataset
        The samples, for `learn`.

    Examples
    --------
    >>> import gamelearn
    >>> import numpy as np
    >>> def payoffs(actions):  # each wants to play 0.2 more than half of its neighbour's action
    ...     x = actions[:, :, 0]
    ...     return -((x - 0.2 - np.roll(x, 1, axis=1) / 2) ** 2)
    >>> gamelearn.query_simulator(payoffs, players=3, bounds=(0, 1), samples=40)["payoff"].shape
    (1, 40, 3)
    """
    settings = SimulatorSettings.among(locals())
    with open_simulator(function, settings, folder, seed, replicate) as simulator:
        simulator.ask(seed, replicate, 0, simulator.settings.samples)
        return simulator.collect(seed, replicate)
