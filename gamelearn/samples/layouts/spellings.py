"""Labels that are one name in several spellings."""

import numpy as np

from gamelearn.files.escapes import folded


def unify(
    codes: np.ndarray, labels: list[str], others: list[np.ndarray] | None
) -> tuple[np.ndarray, list[str], list[tuple[str, str]]]:
    """The codes and labels with each name in its most frequent spelling, and each spelling that gave way.

    Two spellings stay apart if they occur side by side: in rows that agree in the columns `others`.
    """
    if len(set(map(folded, labels))) == len(labels):
        return codes, labels, []
    groups: dict[str, list[int]] = {}
    for at, label in enumerate(labels):
        groups.setdefault(folded(label), []).append(at)
    ends = np.cumsum(np.bincount(codes + 1, minlength=len(labels) + 1))
    rows = np.split(np.argsort(codes, kind="stable"), ends[:-1])[1:]  # of each label
    usual = np.arange(len(labels))
    for group in groups.values():
        first, *rest = sorted(group, key=lambda at: (-len(rows[at]), labels[at]))
        if rest and (others is None or not _side_by_side([rows[at] for at in group], others)):
            usual[rest] = first
    kept, position = np.unique(usual, return_inverse=True)
    merged = sorted((labels[at], labels[to]) for at, to in enumerate(usual) if at != to)
    return np.append(position, -1).astype(np.int32)[codes], [labels[at] for at in kept], merged


def _side_by_side(spellings: list[np.ndarray], others: list[np.ndarray]) -> bool:
    """Whether they meet more than once. A single meeting is a row that was typed twice."""
    places = [set(zip(*(other[rows].tolist() for other in others), strict=True)) for rows in spellings]
    return sum(map(len, places)) - len(set().union(*places)) > 1
