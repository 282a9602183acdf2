"""Which point of a sweep does best, in plain words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gamelearn.report.words import count, label, number, percent, setting

ENOUGH = 0.95  # of the players with exactly the right neighbours
LISTED = 6  # settings


@dataclass(frozen=True)
class Comparison:
    headline: str
    text: str
    means: pd.DataFrame  # over the replicates: a row for each point, with the best first


def compare(metrics: pd.DataFrame, keys: list[str]) -> Comparison:
    """By the samples that each setting needs, if those are swept and the graph is known; else by the score."""
    texts = {key: metrics[key].map(str) for key in keys if metrics[key].dtype.kind not in "iuf"}
    grouped = metrics.assign(**texts).drop(columns="replicate").groupby(keys, sort=False, dropna=False)
    score = "exact_players" if "exact_players" in metrics else "edges"
    means = grouped.mean().reset_index().sort_values(score, ascending=False, kind="stable")
    varied = [key for key in keys if means[key].nunique(dropna=False) > 1] or keys
    samples = next((key for key in varied if key.endswith(".samples") and key not in texts), None)
    if samples and score != "edges":
        return _by_samples(means, samples, [key for key in varied if key != samples])
    show = number if score == "edges" else percent
    what = "number of edges" if score == "edges" else "share of players with exactly the right neighbours"
    each = [
        f"{show(row[score])} with {setting({key: row[key] for key in varied})}"
        for row in means.to_dict("records")
    ]
    low, high = (show(value) for value in means[score].agg(["min", "max"]))
    spread = f"stays at {low}" if low == high else f"runs from {low} to {each[0]}"
    return Comparison(
        f"Over {count(len(means), 'point')}, the {what} {spread}.", f"It is {_listed(each)}.", means
    )


def _by_samples(means: pd.DataFrame, samples: str, others: list[str]) -> Comparison:
    """A setting needs the fewest samples from which on its score stays high enough."""
    rows = []
    for values, runs in means.groupby(others, sort=False, dropna=False) if others else [((), means)]:
        runs = runs.sort_values(samples, ascending=False)
        enough = runs[samples][(runs["exact_players"] >= ENOUGH).cummin()]
        named = (
            value if key in ("estimator.method", "estimator") else setting({key: value})
            for key, value in zip(others, values, strict=True)
        )
        name = ", ".join(label(part, 120) for part in named) or "the estimator"
        reached = (
            f"reaches {percent(runs['exact_players'].iloc[0])} with {count(runs[samples].max(), 'sample')}"
        )
        needs = f"needs {'at most ' * (len(enough) == len(runs))}{count(enough.min(), 'sample')}"
        rows.append(
            (enough.min() if len(enough) else np.inf, -runs["exact_players"].iloc[0], name, needs, reached)
        )
    rows.sort()
    each = [
        f"{name} {needs if fewest < np.inf else 'only ' + reached}"
        for fewest, _, name, needs, reached in rows
    ]
    goal = f"To get the neighbours of {percent(ENOUGH)} of the players exactly right"
    if len(each) <= 2:
        return Comparison(
            f"{goal}, {', and '.join(each)}.", f"Only the swept values of `{samples}` were tried.", means
        )
    return Comparison(
        f"{goal}, {each[0]}. No setting does better.", f"Of the others, {_listed(each[1:])}.", means
    )


def _listed(parts: list[str]) -> str:
    return "; ".join(
        parts if len(parts) <= LISTED else [*parts[: LISTED - 1], f"and at the other end {parts[-1]}"]
    )
