"""The functions of each action that the search works with: orthonormal, and sorted from smooth to rough."""

from functools import cache

import numpy as np

from gamelearn.estimate.design import Design
from gamelearn.model.basis import DEFAULT_ORDER, Basis, quadrature
from gamelearn.model.game import to_unit
from gamelearn.model.parallel import parallel_map

FAMILIES = ("cosine", "legendre")  # that the search can work in
STORED = {1: ("mixed", 8), 2: ("legendre", 5), 3: ("legendre", 4), 4: ("legendre", 3)}  # by decisions
KNOTS = 17
CROWDED = 0.35  # an action is warped if its middle 80% takes up less of its range than this


class Features:
    """`table` (function, player, sample) is `maps` (player, function, term) times the stored basis.

    Function 0 is the constant. The others are 0 where an action is missing or never varies.
    """

    def __init__(self, design: Design, family: str) -> None:
        samples, players, decisions = design.actions.shape
        self.design, self.ball = design, design.budget is not None and decisions > 1
        self.basis = Basis(*STORED[decisions], decisions)
        self._rotation, self._powers, self._scatter = _orthonormal(self.basis, family, self.ball)
        self._plain, self.degrees = (
            _orthonormal(self.basis, "legendre", self.ball)[0],
            self._powers.sum(axis=1),
        )
        # Never 1: few distinct values leave directions without data. Few clusters leave whole ranges nearly
        # unseen, however many their samples, and functions that are scaled to the samples run wild there.
        clusters = len(np.unique(design.samples["cluster"])) if "cluster" in design.samples else np.inf
        self._most_trust = float(np.clip(1 - 20 / clusters, 0.5, 0.99))
        self.knots = np.empty((players, decisions, KNOTS))
        self.maps = np.empty((players, *self._rotation.shape))
        self.table = np.empty((len(self.degrees), players, samples), np.float32)
        # Of the functions of degree 1, for correlations.
        self.means, self.inverse_norms = np.empty((2, decisions, players), np.float32)
        step = max(1, 2**14 // samples)
        parallel_map(
            self._fill, [slice(start, start + step) for start in range(0, players, step)], "features"
        )

    def _fill(self, part: slice) -> None:
        actions, present = self.design.actions[:, part], self.design.present[part]
        ordered = np.sort(actions.transpose(1, 2, 0))
        levels = 1 + np.sum(np.diff(ordered) > 0, axis=-1)
        self.knots[part] = _knots(ordered, self.design.bounds[part], (levels > KNOTS) & (not self.ball))
        t = np.ascontiguousarray(to_unit(actions, self.knots[part]).swapaxes(0, 1))
        # Between a few levels nothing is seen, so the simplest polynomial that passes through them is used.
        identified = np.all(self._powers < levels[:, None], axis=-1)[..., None]
        rotation = np.where(identified.all(axis=1, keepdims=True), self._rotation, self._plain * identified)
        values = rotation @ self.basis(np.nan_to_num(t)).swapaxes(1, 2)
        if not present.all():
            values *= present[:, None]
        whitening = _whitening(values, np.maximum(present.sum(axis=1), 1), self._scatter, self._most_trust)
        self.maps[part] = whitening @ rotation
        self.table[:, part] = (whitening @ values).swapaxes(0, 1)
        self.table[0, part] = 1
        first = self.table[1 : len(self.means) + 1, part]
        self.means[:, part] = first.mean(axis=2)
        self.inverse_norms[:, part] = 1 / (np.linalg.norm(first - self.means[:, part, None], axis=2) + 1e-6)


@cache
def _orthonormal(basis: Basis, family: str, ball: bool) -> tuple[np.ndarray, np.ndarray, float]:
    """The family's functions, projected on `basis` and made orthonormal in turn under the uniform law.

    Returns their coefficients, their degrees (function, decision), and the summed variance of their products.
    """
    points, weight = quadrature(basis.decisions, ball)
    order = basis.order if basis.decisions == 1 else DEFAULT_ORDER[basis.decisions] + 1
    wanted, root = Basis(family, order, basis.decisions), np.sqrt(weight)[:, None]
    span, triangle = np.linalg.qr(basis(points) * root)
    found, turned = np.linalg.qr(span.T @ (wanted(points) * root))
    rotation = np.linalg.solve(triangle, found * np.sign(np.diag(turned))).T
    rotation[0] = np.eye(basis.size)[0]
    energy = np.sum((basis(points) @ rotation.T) ** 2, axis=1)
    return rotation, wanted.degrees, float(weight @ energy**2 - wanted.size)


def _knots(ordered: np.ndarray, bounds: np.ndarray, warp: np.ndarray) -> np.ndarray:
    """Equal steps, but halfway to the quantiles for an action that crowds into a part of its range."""
    steps = np.linspace(0, 1, KNOTS)
    knots = np.linspace(bounds[..., 0], bounds[..., 1], KNOTS, axis=-1)
    last = np.maximum(np.sum(~np.isnan(ordered), axis=-1, keepdims=True) - 1, 0)
    low, high = np.moveaxis(np.take_along_axis(ordered, last * [1, 9] // 10, axis=-1), -1, 0)
    crowded = (high > low) & (high - low < CROWDED * (bounds[..., 1] - bounds[..., 0]))
    for player, decision in np.argwhere(crowded & warp):
        first, final = bounds[player, decision]
        known = ordered[player, decision, : last[player, decision, 0] + 1]
        quantiles = np.clip(np.quantile(known, steps), first, final)
        quantiles[[0, -1]] = first, final
        halfway = (steps + (quantiles - first) / (final - first)) / 2
        knots[player, decision, 1:-1] = np.interp(steps[1:-1], halfway, quantiles)
    return knots


def _whitening(values: np.ndarray, counts: np.ndarray, scatter: float, most_trust: float) -> np.ndarray:
    """Makes the functions orthonormal under each action's own law, as far as that differs from the uniform."""
    identity = np.eye(values.shape[1])
    excess = values @ values.swapaxes(1, 2) / counts[:, None, None] - identity
    by_chance = scatter / counts / np.maximum(np.sum(excess**2, axis=(1, 2)), 1e-12)
    trust = np.clip(1 - 3 * by_chance, 0, most_trust)
    return np.linalg.inv(np.linalg.cholesky(identity + trust[:, None, None] * excess))
