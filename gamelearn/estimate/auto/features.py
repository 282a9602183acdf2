"""The functions of each action that the search works with: orthonormal, and sorted from smooth to rough."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property, reduce

import numpy as np
from scipy.special import chdtri

from gamelearn.estimate.constants import CLUSTERS, CROWDED, FALSE_ALARM, KNOTS, ORDERS, STORED
from gamelearn.estimate.dependence import Dependence
from gamelearn.estimate.design import Design
from gamelearn.estimate.series import standard
from gamelearn.model.basis import DEFAULT_ORDER, NUDGE, Basis, gram, quadrature
from gamelearn.model.game import to_unit
from gamelearn.model.parallel import parallel_map

FAMILIES = ("cosine", "legendre")  # that the search can work in


class Features:
    """A player's functions are `maps` (player, function, term) times the stored basis.

    Function 0 is the constant, and the `table` (function - 1, player, sample) holds the others. They are 0 where an
    action is missing or never varies. The action's orthonormal polynomials are `to_powers` (player, power, function)
    times the functions. All this is made for every player, or `only` for some.
    """

    def __init__(
        self, design: Design, dependence: Dependence, family: str, only: Iterable[int] | None = None
    ) -> None:
        samples, players, decisions = design.actions.shape
        self.design, self.dependence, self.ball = (
            design,
            dependence,
            design.budget is not None and decisions > 1,
        )
        self.family, self.basis = family, Basis(*STORED[decisions], decisions)
        self._rotation, self._exponents, self._scatter = _orthonormal(self.basis, family, self.ball)
        self.moments = self._rotation @ gram(self.basis, self.ball) @ self._rotation.T  # of the functions
        self._plain, self.degrees = (
            _orthonormal(self.basis, "legendre", self.ball)[0],
            self._exponents.sum(axis=1),
        )
        # Never 1: few distinct values leave directions without data. Few clusters leave whole ranges nearly
        # unseen, however many their samples, and functions that are scaled to the samples run wild there.
        clusters = len(np.unique(design.samples["cluster"])) if "cluster" in design.samples else np.inf
        self.trust = float(np.clip(1 - CLUSTERS / clusters, 0.1, 0.99))
        self._polynomials = Basis("legendre", max(ORDERS[decisions][0], 2), decisions)
        self.knots = np.empty((players, decisions, KNOTS))
        self.maps = np.empty((players, *self._rotation.shape))
        self.table = np.zeros((len(self.degrees) - 1, players, samples), np.float32)
        self.to_powers = np.zeros((players, self._polynomials.size, len(self.degrees)))
        step = max(1, 2**14 // samples) if only is None else 1
        starts = range(0, players, step) if only is None else only
        parallel_map(self._fill, [slice(start, start + step) for start in starts], "features")

    def of(self, players: Sequence[int] | np.ndarray) -> np.ndarray:
        """(player, function, sample)"""
        functions = np.empty((len(players), len(self.degrees), self.table.shape[2]), np.float32)
        functions[:, 0], functions[:, 1:] = 1, self.table.swapaxes(0, 1)[players]
        return functions

    def powers(self, players: Sequence[int] | np.ndarray, which: slice | int = slice(None)) -> np.ndarray:
        """([power,] player, sample). Like the table, they are 0 where the action is missing."""
        mix, table = self.to_powers[players].astype(np.float32), self.of(players)
        if self.design.incomplete and not self.dependence.series:
            table[:, 0] = self.design.present[players]
        values = (mix @ table).swapaxes(0, 1)
        values[0] = 1
        return values[which]

    def lines(self, players: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """The standardised actions (player, decision, sample), and their rise over the whole range."""
        actions = self.design.actions[:, players].transpose(1, 2, 0)
        lines = standard(actions.reshape(-1, actions.shape[2]).T).T.reshape(actions.shape)
        seen, knots = np.fmax.reduce(actions, axis=2) - np.fmin.reduce(actions, axis=2), self.knots[players]
        return lines, np.ptp(lines, axis=2) * (knots[..., -1] - knots[..., 0]) / np.where(
            seen > 0, seen, np.inf
        )

    def sums(self, weights: np.ndarray) -> np.ndarray:
        """(power, sum, sample): the sums of each power with these weights (sum, player)."""
        step = max(1, 2**20 // self.table[:, 0].size)
        parts = np.split(np.arange(len(self.knots)), range(step, len(self.knots), step))
        return reduce(np.add, (weights[:, part].astype(np.float32) @ self.powers(part) for part in parts))

    def are_many(self, squares: np.ndarray) -> bool:
        """Whether these players' squared z-scores exceed chance all told, beyond a few strong ones (Haseman and Elston)."""
        freedom, most = min(self._freedom, len(squares)), 2 * np.log(10 + len(squares))
        return len(squares) > 1 and np.minimum(squares, most).mean() * freedom > chdtri(
            freedom, 10 * FALSE_ALARM
        )

    @cached_property
    def _freedom(self) -> float:
        """The number of independent actions that would vary in as many ways, from the products of some samples."""
        some = self.table[0][:, :: -(-self.table.shape[2] // 256)]
        products = (some.T @ some).astype(float)
        lengths, count = products.diagonal(), len(products)
        others = (np.sum(products**2) - lengths @ lengths) / max(count * (count - 1), 1)
        return max(lengths.mean() ** 2 / (others + 1e-300), 1.0)

    def derivatives(self, players: list[int]) -> np.ndarray:
        """(player, decision, function, sample), for a step of the action's whole range."""
        knots, present = self.knots[players], self.design.present[players]
        t = np.fmax(to_unit(self.design.actions[:, players], knots).swapaxes(0, 1), 0)
        values = self.basis(t[:, None] + NUDGE * np.eye(1 + t.shape[-1], t.shape[-1], -1)[:, None])
        widths = (knots[..., 1:] - knots[..., :-1]) / (knots[..., -1:] - knots[..., :1] + 1e-300)
        steepness = (widths > 0) / ((KNOTS - 1) * NUDGE * np.maximum(widths, 1e-12))
        piece = np.minimum(t.swapaxes(1, 2) * (KNOTS - 1), KNOTS - 2).astype(int)
        factor = np.take_along_axis(steepness, piece, axis=2)
        if self.design.incomplete:  # a missing action has the slopes of the others, on average
            factor *= (present / np.maximum(present.mean(axis=1, keepdims=True), 1e-9))[:, None]
        values = values.swapaxes(2, 3)
        rises = np.subtract(values[:, 1:], values[:, :1], order="C").astype(np.float32)
        return self.maps[players, None].astype(np.float32) @ rises * factor[:, :, None].astype(np.float32)

    def _fill(self, part: slice) -> None:
        actions, present = self.design.actions[:, part], self.design.present[part]
        if self.dependence.series and not present.all():
            actions, present = _interpolated(actions, self.dependence.period), np.ones_like(present)
        ordered = np.sort(actions.transpose(1, 2, 0))
        levels = 1 + np.sum(np.diff(ordered) > 0, axis=-1)
        self.knots[part] = _knots(
            ordered, self.design.bounds[part], (levels > KNOTS) & (not self.ball and self.trust > 0.5)
        )
        t = np.ascontiguousarray(to_unit(actions, self.knots[part]).swapaxes(0, 1))
        # Between a few levels nothing is seen, so the simplest polynomial that passes through them is used.
        identified = np.all(self._exponents < levels[:, None], axis=-1)[..., None]
        rotation = np.where(identified.all(axis=1, keepdims=True), self._rotation, self._plain * identified)
        values = rotation @ self.basis(np.nan_to_num(t)).swapaxes(1, 2)
        if not present.all():
            values *= present[:, None]
        counts = np.maximum(present.sum(axis=1), 1)
        moments = values @ values.swapaxes(1, 2) / counts[:, None, None]
        chance = (
            self._scatter / counts / np.maximum(np.sum((moments - self.moments) ** 2, axis=(1, 2)), 1e-12)
        )
        trust = np.clip(1 - 3 * chance, 0, self.trust)[:, None, None]
        turn = np.linalg.cholesky(self.moments) @ whitening(trust * moments + (1 - trust) * self.moments, 1)
        turn *= identified  # a scan would scale their rounding errors up
        self.maps[part], values, moments = (
            turn @ rotation,
            turn @ values,
            turn @ moments @ turn.swapaxes(1, 2),
        )
        self.table[:, part] = values[:, 1:].swapaxes(0, 1)

        # A warp bends t, so the polynomials of the action itself are found by least squares.
        plain = np.nan_to_num(to_unit(actions, self.knots[part][..., [0, -1]]).swapaxes(0, 1))
        targets = self._polynomials(plain) * identified[:, None, : self._polynomials.size, 0]
        ridged = moments + 1e-11 * np.eye(moments.shape[1])
        fitted = np.linalg.solve(ridged, values @ targets / counts[:, None, None]).swapaxes(1, 2)
        self.to_powers[part] = whitening(fitted @ moments @ fitted.swapaxes(1, 2), 1 - 1e-6) @ fitted


def whitening(moments: np.ndarray, trust: np.ndarray | float) -> np.ndarray:
    """Makes functions orthonormal in turn, under their `moments` as far as those are trusted over the identity."""
    return np.linalg.inv(np.linalg.cholesky(trust * moments + (1 - trust) * np.eye(moments.shape[-1])))


def _interpolated(actions: np.ndarray, period: np.ndarray | None) -> np.ndarray:
    """With a series' gaps filled from both sides. Its mean would put a jump there."""
    assert period is not None
    result, order = actions.copy(), np.argsort(period, kind="stable")
    for column in result.reshape(len(result), -1).T:
        known, gaps = order[~np.isnan(column[order])], np.isnan(column)
        column[gaps] = np.interp(period[gaps], period[known], column[known])
    return result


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
    if (
        ball and family == "cosine"
    ):  # orthogonal on the ball, a single product of cosines would be many columns
        centred = span.T @ ((wanted(points) - weight @ wanted(points)) * root)
        rotation = np.linalg.solve(triangle, centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9)).T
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
