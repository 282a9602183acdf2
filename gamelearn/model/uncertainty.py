"""How far each fitted payoff may be from the truth, at any joint action. docs/decisions.md has the model.

A player's residuals are regressed on polynomials of the *inputs* of its payoff: its own decisions, its strongest
neighbours' decisions, its aggregates with their curved and quartic parts, and one sum that stands for all its edges.
The posterior is the error.
"""

import numpy as np
import xarray as xr

from gamelearn.model.constraints import Constraints
from gamelearn.model.error_terms import PARTS, POWERS, curvatures, powers_of, products, sums_of
from gamelearn.model.game import Game, from_unit, to_unit
from gamelearn.model.parallel import parallel_map
from gamelearn.model.schema import logged

Z90 = 1.6449  # half the width of a 90% interval, in standard errors
SINGLES = 8  # neighbours' decisions that are inputs of their own
DECAY = 0.6  # of a coefficient's prior sd with each degree
TAIL = 0.01  # share of the samples, at each end of an aggregate's range, that are too few to show its shape
USUAL = 0.95  # the usual error is that at this quantile of the samples, each left out in turn
LIMIT = 1.5, 4.0  # times the usual error, up to which a payoff is pinned down: always, and within these sd:
PINNED = 0.25, 0.5
SYSTEMATIC = 0.8  # share of an error that is alike for all players, unless noise is its likelier cause


class Uncertainty:
    """Errors are in units of `spread`, the payoff's sd. Arrays run over (player, ..., point)."""

    def __init__(self, estimate: xr.Dataset, game: Game) -> None:
        def array(name: str) -> np.ndarray:
            return estimate[name].values[0]

        players, decisions, _ = game.knots.shape
        self.game, self.spread = game, array("payoff_sd")
        strength = np.nan_to_num(array("strength")) * (game.source >= 0) / self.spread[:, None]
        ranked = np.argsort(-strength, axis=1, kind="stable")[:, : max(SINGLES // decisions, 2)]
        source, strength = (np.take_along_axis(each, ranked, 1) for each in (game.source, strength))
        # The inputs that are single terms: of whom, and which.
        self.player = np.c_[np.arange(players), np.maximum(source, 0)].repeat(decisions, axis=1)
        self.term = np.tile(1 + np.arange(decisions), 1 + source.shape[1])
        self.sums = sums_of(game)
        used = self.sums.weight.any(axis=(2, 3)) | self.sums.loading.any(axis=2)
        size = np.c_[
            np.ones((players, decisions)), np.minimum(2 * strength, 1).repeat(decisions, axis=1), used
        ]
        self.used = size[..., None] > 0
        singles, slots = self.player.shape[1], used.shape[1] // PARTS
        self.products, self._levels = (
            products(decisions, singles, slots),
            slice(singles + 1, singles + 1 + slots),
        )

        t = array("reference_action").astype(float)
        self._logged = logged(estimate)
        self.constraints = Constraints(self.actions(t), array("reference_failed"))
        typical = np.nan_to_num(to_unit(array("typical_action"), game.knots), nan=0.5)
        self.samples = t = np.where(np.isnan(t), typical, t)
        self.middle, self.stretch = np.zeros(self.used.shape), np.ones(self.used.shape)
        step = max(1, 2**21 // (players * game.basis.size))
        inputs = np.concatenate(
            [self.at(t[k : k + step]).astype(np.float32) for k in range(0, len(t), step)], 2
        )
        low, high = inputs.min(axis=2, keepdims=True), inputs.max(axis=2, keepdims=True)
        levels = self._levels
        low[:, levels], high[:, levels] = np.quantile(
            inputs[:, levels], [TAIL, 1 - TAIL], axis=2, keepdims=True
        )
        self.middle, self.stretch = (low + high) / 2, 2 / np.where(high - low > 1e-6, high - low, np.inf)
        self.stretch[:, levels.stop :] = np.tile(
            self.stretch[:, levels], (PARTS - 1, 1)
        )  # a part of a level is in its units

        residual, effective, overfit = (
            array("reference_residual").T,
            array("effective_samples"),
            array("overfit"),
        )
        prior, in_bulk = self._prior(size, residual), self.products[1, :, None] < POWERS

        def fit(part: slice) -> tuple[np.ndarray, ...]:
            scaled = (inputs[part] - self.middle[part]) * self.stretch[part].astype(float)
            features = self.features(scaled) * in_bulk  # no sample speaks for a tail
            return _posterior(features, prior[part], residual[part], effective[part], overfit[part])

        step = max(1, 2**19 // (len(in_bulk) * len(t)))
        parts = parallel_map(fit, [slice(k, k + step) for k in range(0, players, step)], "uncertainty")
        # `root` (player, 1 + draw, feature) gives the error's mean, then its loadings on independent normals.
        # `rough` is the part of its sd that lies beyond the polynomials.
        self.root, self.limit, lacking, self.noise, self.rough = (
            np.concatenate(each) for each in zip(*parts, strict=True)
        )
        likelier = 1 / (1 + (self.noise / PINNED[0]) ** 2)  # that a residual is no noise
        self.lacking = SYSTEMATIC * np.sqrt(np.maximum(likelier, lacking.mean()))
        shocks = np.nan_to_num(residual) / np.sqrt(np.nansum(residual**2, axis=1, keepdims=True) + 1e-30)
        common = np.sum(shocks.sum(axis=0) ** 2) / max(np.sum(shocks**2), 1e-30) - 1
        self.correlation = float(np.clip(common / max(players - 1, 1), 0, 1))  # of two players' residuals

    def _prior(self, size: np.ndarray, residual: np.ndarray) -> np.ndarray:
        """The sd (player, feature) of each coefficient."""
        (first, power, _, own_power), singles = self.products, self.player.shape[1]
        prior = size[:, first] * DECAY ** np.maximum(power + own_power - 2, 0)
        # How a sum bends is bounded by the curvature that the fit found in it, or else by what the fit left.
        bend = curvatures(self.game) / (
            2 * self.spread[:, None] * self.stretch[:, self._levels, 0].clip(1) ** 2
        )
        left = np.sqrt(np.mean(np.nan_to_num(residual) ** 2, axis=1, keepdims=True))
        curved = (first >= singles) & (power > 1)
        second = np.c_[2 * left, bend + left / 10].clip(max=1)[:, first[curved] - singles]
        # A curve that hardly bends varies on a long scale, so its higher terms fall off faster.
        prior[:, curved] *= second * np.minimum(np.sqrt(second) / DECAY, 1) ** (power[curved] - 2)
        prior[:, power == POWERS] = bend
        return prior

    def actions(self, t: np.ndarray) -> np.ndarray:
        actions = from_unit(t, self.game.knots)
        return np.exp(actions, out=actions, where=self._logged)

    def at(self, t: np.ndarray) -> np.ndarray:
        """From unit actions (point, player, decision) to inputs (player, input, point): -1 to 1 in the samples."""
        terms = np.ascontiguousarray(np.moveaxis(self.game.basis(t), 0, -1))
        inputs = np.concatenate([terms[self.player, self.term], self.sums.levels(terms)], axis=1)
        return np.where(self.used, (inputs - self.middle) * self.stretch, 0)  # even if an action is missing

    def alone(self, inputs: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The inputs if each player alone took the unit actions `own` (player or 1, point, decision)."""
        moved, count = inputs.repeat(own.shape[1], axis=2), own.shape[2]
        terms = self.game.basis(own)[..., 1 : 1 + count].swapaxes(1, 2)
        moved[:, :count] = (terms - self.middle[:, :count]) * self.stretch[:, :count]
        return moved

    def features(self, inputs: np.ndarray) -> np.ndarray:
        first, power, own, own_power = self.products
        powers = powers_of(inputs)
        return powers[:, first, power] * powers[:, own, own_power]

    def errors(self, inputs: np.ndarray) -> np.ndarray:
        """(player, 1 + draw, point)"""
        return (self.root @ self.features(inputs).astype(np.float32)).astype(float)

    def excess(self, errors: np.ndarray) -> np.ndarray:
        """(player, point): the log of the error's size over the most that pins a payoff down."""
        return np.log(np.sum(errors**2, axis=1) / self.limit[:, None] ** 2 + 1e-30) / 2

    def slopes(self, inputs: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """At one point, the gradient (player, input) of each player's amounts·features, in the unscaled inputs."""
        first, power, own, own_power = self.products
        powers, each = powers_of(inputs)[..., 0], np.eye(inputs.shape[1])
        rates = np.roll(powers, 1, axis=2) * np.arange(POWERS + 1)
        rates[..., POWERS] = 2 * (inputs - inputs.clip(-1, 1))[..., 0]
        slopes = (amounts * rates[:, first, power] * powers[:, own, own_power]) @ each[first]
        slopes += (amounts * powers[:, first, power] * rates[:, own, own_power]) @ each[own]
        return slopes * self.stretch[..., 0]

    def margins(self, errors: np.ndarray) -> np.ndarray:
        """(player, point, 2): what to add to a payoff for its 90% interval."""
        return _around(errors[:, 0], np.linalg.norm(errors[:, 1:], axis=1)) * self.spread[:, None, None]

    def total_margins(self, errors: np.ndarray) -> np.ndarray:
        """Likewise for a sum of payoffs, from errors (player, 1 + draw) in the payoffs' units.

        What the model lacks is much the same for all players, so it adds up instead of averaging out.
        """
        size = np.abs(errors).max() or 1.0
        sd = size * np.linalg.norm(errors[:, 1:] / size, axis=1)
        return _around(errors[:, 0].sum(), np.hypot(self._summed(sd), sd @ self.lacking))

    def noise_margin(self, weights: np.ndarray) -> float:
        """How far noise moves one sample's weighted sum of payoffs, 9 times in 10."""
        return Z90 * self._summed(weights * self.noise * self.spread)

    def _summed(self, sd: np.ndarray) -> float:
        return np.hypot(
            np.sqrt(1 - self.correlation) * np.hypot.reduce(sd), np.sqrt(self.correlation) * sd.sum()
        )


def _around(mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """It always holds the fitted value."""
    return np.stack([np.minimum(mean - Z90 * sd, 0), np.maximum(mean + Z90 * sd, 0)], axis=-1)


def _posterior(
    features: np.ndarray, prior: np.ndarray, residual: np.ndarray, effective: np.ndarray, overfit: np.ndarray
) -> tuple[np.ndarray, ...]:
    seen, residual = ~np.isnan(residual), np.nan_to_num(residual).astype(float)
    rows = np.maximum(seen.sum(axis=1), 1)
    inside = np.where(rows > 2, np.sum(residual**2, axis=1) / rows, 1) + 1e-12
    outside = overfit * inside
    noise = np.sqrt(inside * outside)  # the fit errs as much less than the noise inside as more outside
    share = np.maximum(effective, 1) / rows
    weight = (share / noise)[:, None]  # of a kept sample

    columns = features * prior[..., None] * seen[:, None]
    precision = columns @ columns.swapaxes(1, 2) * weight[..., None]
    ridge = 1 + 1e-13 * np.trace(precision, axis1=1, axis2=2)
    root = np.linalg.inv(np.linalg.cholesky(precision + ridge[:, None, None] * np.eye(prior.shape[1])))
    loadings = root @ columns
    pulled = (loadings @ residual[..., None] * weight[..., None]).swapaxes(1, 2)
    variance = np.sum(loadings**2, axis=1)
    leverage = np.minimum(variance * weight, 0.999)
    left = np.sum((residual - (pulled @ loadings)[:, 0]) ** 2, axis=1) / np.maximum(
        rows - leverage.sum(axis=1), 1
    )

    # As much again as the polynomials find is taken to be missing, and the fit has errors beyond their span.
    found, mean = (
        np.maximum(inside - left * (1 + np.sqrt(2 * leverage.sum(axis=1)) / rows), 0),
        variance.sum(axis=1) / rows + 1e-30,
    )
    widening = np.maximum(np.maximum(outside - noise, mean) + found, mean) / mean
    left_out, rank = np.sort(variance / (1 - leverage), axis=1), -1 - (rows * (1 - USUAL)).astype(int)
    usual = np.sqrt(widening * left_out[np.arange(len(rows)), rank])
    # A sandwich, for where the fit errs more than on average: often far out, where the leverage is high.
    extra = np.maximum((residual / (1 - leverage.clip(max=0.9))) ** 2 / inside[:, None] - 1, 0) * weight
    meat = loadings * extra[:, None] @ loadings.swapaxes(1, 2) + widening[:, None, None] * np.eye(
        prior.shape[1]
    )
    rough = np.sqrt(mean * (widening - 1))  # it is there even where the leverage is low
    wide = np.concatenate(
        [np.linalg.cholesky(meat).swapaxes(1, 2) @ root, rough[:, None, None] * np.eye(1, len(meat.T))],
        axis=1,
    )
    bias = pulled @ root / np.sqrt(np.maximum(share, 1))[:, None, None]  # the kept rows are noisier than all
    root = np.concatenate([bias, wide], axis=1) * prior[:, None]
    limit = np.maximum(LIMIT[0] * usual, np.clip(LIMIT[1] * usual, *PINNED))
    lacking = np.clip((inside - left) / (widening * mean), -1, 1)
    return root.astype(np.float32), limit, lacking, np.sqrt(noise), rough
