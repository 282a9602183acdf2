"""The `bounds` of `from_arrays`. Their form alone says what they mean; the actions only have to fit."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from gamelearn.errors import InputError


def box_of(bounds: Any, action: np.ndarray, names: np.ndarray) -> np.ndarray:
    """The lowest and highest action, as (player, decision, 2)."""
    observed = np.stack([np.fmin.reduce(action, axis=0), np.fmax.reduce(action, axis=0)], axis=-1)
    if bounds is None:
        return np.nan_to_num(observed)
    box, *rivals = _readings(bounds, names, action.shape[2])
    for rival in rivals:
        tighter = np.diff(rival).sum() < np.diff(box).sum()
        if not _outside(observed, rival).any() and (tighter or _outside(observed, box).any()):
            raise InputError(
                "bounds: with two players these could be (lows, highs) or a pair for each. Name the players, "
                f"as in {dict(zip(names, rival.squeeze().tolist(), strict=True))}."
            )
    for at in map(tuple, np.argwhere(_outside(observed, box))):
        raise InputError(
            f"bounds: player {names[at[0]]!r} has actions from {observed[at][0]:g} to {observed[at][1]:g}, "
            f"outside [{box[at][0]:g}, {box[at][1]:g}]. Widen the bounds, or leave them out."
        )
    return box


def _outside(observed: np.ndarray, box: np.ndarray) -> np.ndarray:
    slack = 1e-6 * (box[..., 1] - box[..., 0])
    return (observed[..., 0] < box[..., 0] - slack) | (observed[..., 1] > box[..., 1] + slack)


def _readings(bounds: Any, names: np.ndarray, decisions: int) -> list[np.ndarray]:
    """What `bounds` means, and then what it could be mistaken for.

    With two players, (lows, highs) has the shape of a pair for each. A tuple is the former, a list the latter.
    """
    shape = len(names), decisions

    def of_sides(sides: Any) -> np.ndarray:
        low, high = (np.asarray(side, float) for side in sides)
        low, high = (side[:, None] if side.shape == shape[:1] else side for side in (low, high))
        return np.stack([np.broadcast_to(side, shape) for side in (low, high)], axis=-1)

    def of_pairs(pairs: Any) -> np.ndarray:
        return of_sides(np.moveaxis(np.asarray(pairs, float), -1, 0))

    def of_names(pairs: Mapping) -> np.ndarray:
        by_name = {str(name): pair for name, pair in pairs.items()}
        return of_pairs([np.broadcast_to(by_name[name], (decisions, 2)) for name in names])

    forms: list = [of_sides, of_pairs] if isinstance(bounds, tuple) else [of_pairs, of_sides]
    if isinstance(bounds, Mapping):
        forms = [of_names]
    elif isinstance(bounds, tuple) and all(isinstance(side, np.ndarray) for side in bounds):
        forms = [of_sides] if len(bounds) == 2 else [of_pairs]
    found = []
    for form in forms:
        with suppress(TypeError, ValueError, KeyError):
            found.append(form(bounds))
    if not found:
        raise InputError(f"bounds: expected (low, high), for all or for each of the {len(names)} players.")
    found = [box for box in found if np.isfinite(box).all() and (box[..., 0] <= box[..., 1]).all()]
    if not found:
        raise InputError("bounds: expected finite (low, high), with low not above high.")
    return [box for box in found if np.diff(box).any()] or found  # actions that can vary at all
