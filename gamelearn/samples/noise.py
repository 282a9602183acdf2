"""Noise families, as maps of one uniform draw. Each has mean 0, and variance and variance proxy 1."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr, ndtri

_CUT = 2.0
_KEPT = 2 * ndtr(_CUT) - 1
_CUT_SD = np.sqrt(1 - 2 * _CUT * np.exp(-(_CUT**2) / 2) / np.sqrt(2 * np.pi) / _KEPT)

FAMILIES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "uniform": lambda u: np.sqrt(3) * (2 * u - 1),
    "two_point": lambda u: np.where(u < 0.5, -1.0, 1.0),
    "multinomial": lambda u: np.sqrt(2) * ((u >= 0.75).astype(float) - (u < 0.25)),
    "log_concave": lambda u: ndtri(0.5 + _KEPT * (u - 0.5)) / _CUT_SD,  # a Gaussian cut at ±2
    "mixture": lambda u: np.where(u < 0.5, -0.8, 0.8) + 0.6 * ndtri(np.maximum(2 * u % 1, 1e-16)),
}


def weighted_noise(family: str, weights: np.ndarray, samples: int, rng: np.random.Generator) -> np.ndarray:
    """Σ_k weights[k] γ_k for each sample, with independent γ."""
    if family == "gaussian":
        return np.sqrt(np.sum(weights**2)) * rng.standard_normal(samples)  # the sum is one Gaussian
    weights = weights[weights != 0]
    step = 2**16 // (len(weights) + 1) + 1
    chunks = (rng.random((min(step, samples - start), len(weights))) for start in range(0, samples, step))
    return np.concatenate([np.sum(FAMILIES[family](u) * weights, axis=1) for u in chunks])
