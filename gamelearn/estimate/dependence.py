"""Which samples of one replicate share shocks, and in which order."""

import numpy as np

from gamelearn.estimate.constants import DISTINCT
from gamelearn.estimate.design import Design
from gamelearn.estimate.patterns import patterns
from gamelearn.estimate.series import is_series, is_sorted, standard

SURVEYED = 256  # players whose actions are enough to show what is common


class Dependence:
    """Samples of one `period` share a shock: a cluster, a time, or the repeats of one joint action.

    `period` is None where they are independent. If `ordered`, a period's shock may carry over to the next.
    """

    def __init__(self, design: Design) -> None:
        samples, count = design.samples, len(design.actions)
        self._design, self.series = design, False
        cluster, time = (
            _ranks(samples[name].values) if name in samples else None for name in ("cluster", "time")
        )
        self.crossed: np.ndarray | None = None  # clusters that span several times
        self.period: np.ndarray | None = cluster if time is None else time
        if time is not None and cluster is not None:
            both = _ranks(time * count + cluster)
            self.period, self.crossed = (both, None) if both.max() == cluster.max() else (time, cluster)
        if time is not None or samples.attrs.get("order") != "none":
            self._look_for_series(given=time is not None)
        self.ordered = self.series or time is not None
        if self.period is None and DISTINCT <= design.distinct <= 0.75 * count:
            self.period = _ranks(design.first)  # they share whatever the model misses
        self.groups = [each for each in (self.period, self.crossed) if each is not None]
        self.occasions = count if self.period is None else self.period.max() + 1
        self.patterns = np.empty((0, count))  # (pattern, sample): seasons and the like, which act as controls
        if self.series and self.period is not None:
            self.patterns = patterns(self._means(self.period, SURVEYED))[:, self.period]

    def spreads(self, pieces: np.ndarray) -> list[float]:
        """The variance of the sum of `pieces`, if those of a period or a cluster may go together."""
        return [float(np.sum(np.bincount(group, pieces) ** 2)) for group in self.groups]

    def _look_for_series(self, given: bool) -> None:
        design = self._design
        if self.period is not None:
            self.series = is_series(self._means(self.period, len(design.players)), designs=not given)
            return
        labels = design.samples["sample"].values  # text comes sorted from a table
        rows = np.argsort(labels, kind="stable") if labels.dtype.kind in "iufM" else np.arange(len(labels))
        whole, order = design.actions.reshape(len(rows), -1), _ranks(np.argsort(rows))
        if design.distinct >= min(DISTINCT, len(rows) / 2):  # repeats would look like a series
            rows = rows[np.sort(np.unique(design.first[rows], return_index=True)[1])]
        actions = whole if np.array_equal(rows, np.arange(len(whole))) else whole[rows]
        if is_series(actions, designs=True) and not is_sorted(actions, design.samples["payoff"].values[rows]):
            self.series, self.period = True, order

    def _means(self, period: np.ndarray, most: int) -> np.ndarray:
        """(period, action): the standardised actions of up to `most` players."""
        actions = self._design.actions[:, :: -(-len(self._design.players) // most)]
        return group_sums(standard(actions.reshape(len(period), -1)), period) / np.bincount(period)[:, None]


def group_sums(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Over the samples of each group, from (sample, ...)."""
    sizes = np.bincount(group)
    return np.add.reduceat(values[np.argsort(group, kind="stable")], sizes.cumsum() - sizes)


def _ranks(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]
