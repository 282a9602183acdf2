"""Which point of a sweep does best, in plain words."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn.report.words import count, label, number, percent

SCORE, ENOUGH = "exact_players", 0.95
LISTED = 6  # settings


class Comparison(NamedTuple):
    headline: str
    text: str
    means: pd.DataFrame  # over the replicates: a row for each point, with the highest score first


def compare(metrics: pd.DataFrame, keys: list[str]) -> Comparison:
    """By the samples that each setting needs, if those are swept and the graph is known; else by the score."""
    texts = {key: metrics[key].map(str) for key in keys if metrics[key].dtype.kind not in "iuf"}
    grouped = metrics.assign(**texts).drop(columns="replicate").groupby(keys, sort=False, dropna=False)
    score, show = (SCORE, percent) if SCORE in metrics else ("edges", number)
    means = grouped.mean().reset_index().sort_values(score, ascending=False, kind="stable")
    varied = [key for key in keys if means[key].nunique(dropna=False) > 1] or keys
    samples = next((key for key in varied if key.endswith(".samples") and score == SCORE), None)
    rows = means.to_dict("records")
    names = pd.Index([", ".join(_named(key, row[key]) for key in varied if key != samples) for row in rows])
    if samples:
        groups = means.groupby(names, sort=False)
        ranked = sorted((*_need(runs.set_index(samples)[SCORE]), name) for name, runs in groups)
        each = [f"{name or 'the estimator'} {need}" for *_, need, name in ranked]
        headline = f"To get the neighbours of {percent(ENOUGH)} of the players exactly right, "
        others = f"Of the other settings, {_listed(each[2:])}. " * (len(each) > 2)
        text = f"{others}Only the swept values of `{samples}` were tried."
        return Comparison(f"{headline}{', and '.join(each[:2])}.", text, means)
    what = "share of players with exactly the right neighbours" if score == SCORE else "number of edges"
    each = [f"{show(value)} with {name}" for value, name in zip(means[score], names, strict=True)]
    low, high = map(show, means[score].agg(["min", "max"]))
    spread = f"stays at {low}" if low == high else f"runs from {low} to {each[0]}"
    return Comparison(
        f"Over {count(len(means), 'point')}, the {what} {spread}.", f"It is {_listed(each)}.", means
    )


def _need(scores: pd.Series) -> tuple[float, float, str]:
    """The fewest samples from which on the score stays high enough; what breaks a tie; and that in words."""
    scores = scores.sort_index(ascending=False)
    enough, last = scores.index[(scores >= ENOUGH).cummin()], scores.iloc[0]
    if enough.empty:
        return np.inf, -last, f"only reaches {percent(last)} with {count(scores.index[0], 'sample')}"
    return (
        enough[-1],
        -last,
        f"needs {'at most ' * (len(enough) == len(scores))}{count(enough[-1], 'sample')}",
    )


def _named(key: str, value: object) -> str:
    return label(value, 120) if key in ("estimator", "estimator.method") else f"{key}: {label(value, 80)}"


def _listed(parts: list[str]) -> str:
    last = [f"and at the other end {part}" for part in parts[LISTED:][-1:]]
    return "; ".join(parts[:LISTED] + last)
