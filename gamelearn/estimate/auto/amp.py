"""Approximate message passing: a soft search over all edges at once, for players whose samples are few.

Stepwise search needs one edge to stand out against all the others. Here every edge is partly in, so weak
evidence for many adds up. The result only starts a stepwise search, which keeps the last word.
"""

import numpy as np

from gamelearn.estimate.auto.proposals import top
from gamelearn.estimate.auto.regression import Regression
from gamelearn.estimate.auto.slab import Slab
from gamelearn.estimate.auto.stepwise import Prior
from gamelearn.estimate.auto.terms import EDGE, Term
from gamelearn.estimate.constants import SHARES

CANDIDATES = 200
TURNS = 30
DAMPING = 0.6


def start(regression: Regression, candidates: list[int], in_degree: float) -> dict[Term, Prior]:
    """Priors for the edges that are likely, among `candidates`."""
    kind, table = regression.rules.kinds[EDGE], regression.features.table
    size, count, rows = kind.right[-1], len(candidates), regression.known.sum()
    root = (regression.errors.root * regression.gain).astype(np.float32)
    own = regression.functions[: size + 1] * root
    theirs = table[:size, candidates].reshape(size * count, -1)
    columns = np.concatenate([each for _, each in regression.columns([regression.own])], axis=1)
    nuisance, target = columns[:-1], columns[-1].astype(np.float32)
    ridge = np.zeros(len(nuisance)) + 1e-6
    ridge[: len(table)] = regression.features.degrees[1:] ** 3.0
    solve = np.linalg.solve(nuisance @ nuisance.T + np.diag(ridge), nuisance).astype(np.float32)
    nuisance = nuisance.astype(np.float32)

    target -= (solve @ target) @ nuisance
    spread = np.sqrt(target @ target / rows)
    residual = target = target / spread
    odds = min(in_degree / max(table.shape[1] - in_degree, 1), 1.0)
    mean, chance = np.zeros((len(kind.left), count), np.float32), np.zeros(count)
    for turn in range(TURNS):
        variance = float(residual @ residual) / rows**2
        seen = mean + ((own * residual) @ theirs.T).reshape(mean.shape) / np.float32(rows)
        update, included, used = _denoise(seen, variance, kind.slab, odds)
        fitted = np.einsum("as,as->s", update.reshape(size + 1, -1) @ theirs, own)
        fitted -= (solve @ fitted) @ nuisance
        # The last summand is Onsager's: it takes out what each coefficient would hear back of itself.
        change = target - fitted - np.float32(1 - min(used / rows, 0.95)) * residual
        residual, mean = residual + DAMPING * change, mean + DAMPING * (update - mean)
        chance += (included - chance) / min(turn + 1, 5)
        if change @ change < 2e-3 * (residual @ residual):
            break
    likely = [
        at
        for at in top(chance, min(int(2 * in_degree) + 1, regression.rules.most_sources))
        if chance[at] > 0.15
    ]
    smooth = (
        0.003
        * np.einsum("s,scc->c", kind.slab.shape_weights, kind.slab.shapes)
        / kind.slab.shape_weights.sum()
    )
    return {
        Term(EDGE, regression.position, candidates[at]): Prior(np.diag(0.15 / (mean[:, at] ** 2 + smooth)))
        for at in likely
    }


def _denoise(
    seen: np.ndarray, variance: float, slab: Slab, odds: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """From coefficients (column, edge) seen through noise of variance `variance`: their posterior means, each
    edge's chance, and the effective number of coefficients."""
    variances, axes = slab.axes
    shapes, size = variances.shape
    signal = SHARES[:, None] * variances[:, None] / variance  # (shape, share, axis)
    gain = (signal / (1 + signal)).astype(np.float32)
    turned = (axes @ seen).reshape(shapes, size, -1)
    squares = turned * turned
    offset = np.log(slab.shape_weights[:, None] / len(SHARES)) - np.log1p(signal).sum(axis=2) / 2
    dense = gain @ squares / np.float32(2 * variance) + offset.astype(np.float32)[..., None]

    single_gain, density = 0.05 / (0.05 + variance), slab.singles[1] / size
    single_odds = np.exp(np.minimum(seen * seen * (single_gain / 2 / variance), 40))
    single_odds *= float(np.sqrt(1 - single_gain) * density / (1 - density))
    singles = np.log1p(single_odds).sum(axis=0) + float(size * np.log1p(-density) + np.log(slab.singles[0]))

    peak = np.maximum(np.maximum(dense.max(axis=(0, 1)), singles), -float(np.log(odds)))
    dense, singles = np.exp(dense - peak), np.exp(singles - peak)
    absent = np.exp(-peak) / odds
    total = dense.sum(axis=(0, 1)) + singles + absent
    dense /= total
    kept = gain.swapaxes(1, 2) @ dense
    single_kept = singles / total * single_gain * single_odds / (1 + single_odds)
    mean = axes.T @ (kept * turned).reshape(shapes * size, -1) + single_kept * seen
    second = np.vdot((gain * gain) @ squares, dense) + single_gain * np.vdot(single_kept, seen * seen)
    used = kept.sum() + single_kept.sum() + (second - np.vdot(mean, mean)) / variance
    return mean, 1 - absent / total, float(used)
