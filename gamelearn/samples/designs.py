"""Where to query. Every design extends: the first rows stay as they are when more are asked for."""

import numpy as np
from scipy.special import chdtr, ndtr, ndtri

from gamelearn.model.streams import stream
from gamelearn.settings.simulator import SimulatorSettings


def simulator_design(settings: SimulatorSettings, rows: int, seed: int, replicate: int) -> np.ndarray:
    """The first joint actions (row, player, decision) that a simulator is asked."""
    low, high = np.moveaxis(np.array(settings.box()), -1, 0)
    points = unit_design(settings.design, (rows, len(low), settings.decisions), seed, replicate)
    return np.clip(low + points * (high - low), low, high)


def unit_design(
    design: str, shape: tuple[int, int, int], seed: int, replicate: int, correlation: float = 0.0
) -> np.ndarray:
    """Points (sample, player, decision) whose every coordinate is uniform on [0, 1]."""
    samples, players, decisions = shape
    points = np.empty(shape)
    for player in range(players):
        rng = stream(seed, "design", replicate, player)
        draw = _stratified if design == "space_filling" else np.random.Generator.random
        points[:, player] = draw(rng, (samples, decisions))
    if design == "correlated":
        shared = stream(seed, "design", replicate, "shared").standard_normal((samples, 1, decisions))
        latent = 2 * np.sin(np.pi * correlation / 6)  # gives the uniforms the asked correlation
        points = ndtr(np.sqrt(latent) * shared + np.sqrt(1 - latent) * ndtri(points))
    return points


def to_ball(points: np.ndarray) -> np.ndarray:
    """From uniform on the unit box to uniform on the ball of radius 1, along the last axis."""
    decisions = points.shape[-1]
    if decisions == 1:
        return 2 * points - 1
    normal = ndtri(np.clip(points, 1e-15, 1 - 1e-15))
    square = np.sum(normal**2, axis=-1, keepdims=True)
    return normal * chdtr(decisions, square) ** (1 / decisions) / np.sqrt(square)


def _stratified(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """Nested Latin hypercubes: each doubling fills, in random order, the half-cells that are still empty.

    Unlike Sobol points with more players than samples, no two players' actions line up.
    """
    points = rng.random((1, shape[1]))
    while len(points) < shape[0]:
        cells = 2 * len(points)
        empty = rng.permuted((points * cells).astype(int) ^ 1, axis=0)
        points = np.concatenate([points, (empty + rng.random(empty.shape)) / cells])
    return points[: shape[0]]
