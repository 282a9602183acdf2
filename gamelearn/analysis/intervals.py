"""Intervals on decisions."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from gamelearn.play.problem import Problem
from gamelearn.play.search import Point


@dataclass(frozen=True)
class Finding:
    problem: Problem
    point: Point
    team: bool = False


def intervals(
    findings: list[Finding], estimate: xr.Dataset, samples: xr.Dataset, refits: int | None, seed: int
) -> tuple[dict[str, np.ndarray], str]:
    return {}, "There are no intervals."
