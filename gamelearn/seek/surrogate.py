"""One player's payoff as a Gaussian process around a function of its own action and one aggregate.

docs/seek.md writes the model down. Actions lie in the unit box, and payoffs are in units of their spread.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from gamelearn.seek import constants as c
from gamelearn.seek.kernels import CURVE, DEGREE, NARROW, POWERS, legendre, rough, smooth, warp

NAMES = [*c.KERNELS, *c.GROUPS]
SLOPES, CURVES, CROSSED, NOISE, OWN = map(
    NAMES.index, ("all_slopes", "all_curves", "all_crossed", "noise", "own")
)
ROUGH = np.isin(NAMES, c.ROUGH)
TINY = 1e-300


@dataclass(frozen=True)
class Rows:
    """Joint actions, with what the fits of all players share."""

    x: np.ndarray  # (row, coordinate)
    decisions: int
    pools: np.ndarray  # (pool, coordinate): the sums that may act on anyone, each as large as it is likely
    center: np.ndarray  # (coordinate,): where the fit matters most

    @cached_property
    def moved(self) -> np.ndarray:
        return np.abs(self.x - self.center)

    @cached_property
    def basis(self) -> np.ndarray:
        """(degree, coordinate, row)"""
        return np.array(legendre(np.ascontiguousarray(self.x.T)))

    @cached_property
    def warped(self) -> np.ndarray:
        return warp(self.x)

    @cached_property
    def grams(self) -> tuple[np.ndarray, np.ndarray]:
        """The covariances of a slope, and of a curve, in every coordinate."""
        gram = [each.T @ each / len(each) for each in self.basis[:CURVE]]
        return gram[0], gram[1] + c.DECAY**2 * gram[2]

    @cached_property
    def sums(self) -> np.ndarray:
        """(degree, pool, row)"""
        return self.pools @ self.basis[:CURVE]


@dataclass(frozen=True)
class Belief:
    """What one fit hands to the next: where to linearize, and the prior's variances."""

    player: int
    scale: float
    weights: (
        np.ndarray
    )  # (kind, coordinate): its curve in the aggregate, and its product with each own decision
    tilt: np.ndarray  # (own term, power): the payoff's slope in the aggregate
    relevance: np.ndarray  # (coordinate,): the prior variance of its slope
    kinds: np.ndarray  # those of its other terms, as multiples of that
    density: float  # the prior chance that a coordinate without a hint matters
    chances: np.ndarray  # (2, coordinate): that each one does, with the hints of other fits and without
    variances: np.ndarray  # by NAMES

    @classmethod
    def first(cls, player: int, scale: float, rows: Rows) -> "Belief":
        size, decisions = rows.x.shape[1], rows.decisions
        tilt = np.zeros((1 + DEGREE * decisions, POWERS))
        tilt[0, 0] = 1
        relevance, density = np.full(size, c.DECAY / size), min(0.5, c.NEIGHBORS / size)
        weights, chances = np.zeros((CURVE + decisions, size)), np.zeros((2, size))
        kinds, variances = _kinds(decisions), hyperprior()[0]
        return cls(player, scale, weights, tilt, relevance, kinds, density, chances, variances)

    @property
    def noise(self) -> float:
        return self.scale * np.sqrt(self.variances[NOISE])

    def with_noise(self, least: float) -> "Belief":
        variances = self.variances.copy()
        variances[NOISE] = max(variances[NOISE], (least / self.scale) ** 2)
        return replace(self, variances=variances)


class Posterior:
    """The model, linearized in the aggregate's weights, where it is an ordinary Gaussian process."""

    def __init__(self, belief: Belief, rows: Rows, payoff: np.ndarray) -> None:
        self.belief, self.rows, self.known = belief, rows, np.isfinite(payoff)
        (count, size), decisions = rows.x.shape, rows.decisions
        self.own = slice(belief.player * decisions, (belief.player + 1) * decisions)
        self.lever = rows.basis[0, self.own]
        self.terms = np.vstack([np.ones(count), rows.basis[:, self.own].swapaxes(0, 1).reshape(-1, count)])
        self.reach = max(np.linalg.norm(belief.weights[:CURVE], axis=0).sum(), 1e-9)
        index = belief.weights[:CURVE].ravel() @ rows.basis[:CURVE].reshape(-1, count) / self.reach
        self.powers = index ** np.arange(1 + POWERS)[:, None]
        self.slope = (belief.tilt.T @ self.terms * self.powers[:-1]).sum(0)
        # The link leaves the slope at the latest calls to the weights, or it would take over their work.
        latest = np.flatnonzero(self.known)[-self.known.sum() // 3 :]
        gauge = np.median(self.terms[:, None, latest] * self.powers[:-1, latest], axis=2)
        self.gauge = np.c_[0 * gauge[:, 0], gauge * np.arange(1, 1 + POWERS)]

        strength = np.sqrt(belief.relevance + (belief.weights**2).sum(0))
        strength[self.own] = 0
        self.influence = strength / max(strength.sum(), c.FAINT)
        self.order = np.argsort(-strength, kind="stable")[: size - decisions]
        many = np.clip(2 * belief.chances[0].sum(), *c.WORKING_SET)
        self.working, self.partners = (
            self.order[: int(many)],
            self.order[: np.clip(self.known.sum() // c.ROWS_EACH, *c.PARTNERS)],
        )
        self.metric = strength[self.partners] / max(strength.max(), TINY) / c.JOINT_LENGTH**2

        self.kernels = self._kernels()
        self.features, self.group, self.base = self._features()
        self.held = np.outer(belief.kinds, belief.relevance[self.working])
        self.prior = np.r_[self.base * belief.variances[OWN + self.group], self.held.ravel()]
        root = self.features * np.sqrt(self.prior)[:, None]
        self.covariance = (belief.variances[:NOISE] @ self.kernels.reshape(NOISE, -1)).reshape(count, count)
        self.covariance += root.T @ root

        observed = self.covariance.copy()
        observed[~self.known] = observed[:, ~self.known] = 0
        observed.flat[:: count + 1] += belief.variances[NOISE] + c.JITTER * self.covariance.max()
        factor = lapack.dpotrf(observed.T, lower=True, overwrite_a=True)[0]
        self.whiten = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0] * self.known
        self.mean = payoff[self.known].mean()
        target = np.nan_to_num(payoff - self.mean) / belief.scale + (self.slope - 1) * self.reach * index
        white = self.whiten @ target
        self.dual = self.whiten.T @ white
        self.evidence = np.log(self.whiten.diagonal()[self.known]).sum() - white @ white / 2

    def _kernels(self) -> np.ndarray:
        rows, outer = self.rows, np.outer(self.slope, self.slope)
        own = _squared_distances(rows.warped[:, self.own] / c.OWN_LENGTH)
        joint = own + _squared_distances(rows.warped[:, self.partners] * np.sqrt(self.metric))
        slopes, curves = rows.grams
        every = [outer * slopes, outer * curves, self.lever.T @ self.lever * slopes]
        every.append(np.diag((rows.moved @ self.influence) ** 2))
        return np.array([smooth(own * NARROW), rough(own), smooth(joint), rough(joint), smooth(own), *every])

    def _features(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """All features (feature, row), and of those not tied to a coordinate, the group and relative variance."""
        rows, decisions = self.rows, self.rows.decisions
        degree, power = np.r_[0, np.tile(1 + np.arange(DEGREE), decisions)][:, None], np.arange(1 + POWERS)
        link = c.DECAY ** np.maximum(degree + power - 2, 0.0)
        link *= np.where(power, self.reach**2, 0.1 ** np.maximum(degree - 2, 0))
        link[0, :2] = 10, 0  # a free constant, and no slope, which the weights carry
        blocks = [
            self.terms[:, None] * self.powers - self.gauge[..., None] * self.powers[1],
            self._terms_of(rows.sums),
            _unit(self.belief.weights[0]) @ rows.basis[1:CURVE] * self.slope,
            self._terms_of(rows.basis[:CURVE, self.working]),
        ]
        # Positions in GROUPS, block by block.
        group = np.r_[
            np.tile(power > 0, len(degree)), np.repeat([2, 3, 3] + [4] * decisions, len(rows.pools)), 5, 5
        ]
        cubic = c.DECAY**2
        base = np.r_[link.ravel(), np.repeat([1, 1, cubic] + [1] * decisions, len(rows.pools)), 1, cubic]
        return np.vstack([block.reshape(-1, len(rows.x)) for block in blocks]), group, base

    def _terms_of(self, curves: np.ndarray) -> np.ndarray:
        """(kind, coordinate, row): its curves within the aggregate, and its product with each own decision."""
        return np.concatenate([curves * self.slope, self.lever[:, None] * curves[0]])

    @cached_property
    def coefficients(self) -> tuple[np.ndarray, np.ndarray]:
        """The posterior mean of each coordinate's weights (kind, coordinate), and of the link (own term, power)."""
        belief, basis = self.belief, self.rows.basis
        kinds, size, fixed = len(belief.kinds), basis.shape[1], len(self.group)
        mean = self.prior * (self.features @ self.dual)
        link, common, shared, single = np.split(mean, [len(self.terms) * (1 + POWERS), fixed - 2, fixed])
        weights = common.reshape(kinds, -1) @ self.rows.pools
        weights[:, self.working] += single.reshape(kinds, -1)
        weights[1:CURVE] += np.outer(shared, _unit(belief.weights[0]))
        every = belief.variances[[SLOPES, CURVES, CURVES]] * [1, 1, c.DECAY**2] / size
        weights[:CURVE] += every[:, None] * (basis[:CURVE] @ (self.slope * self.dual))
        weights[CURVE:] += belief.variances[CROSSED] / size * (self.lever * self.dual) @ basis[0].T
        link = link.reshape(len(self.terms), -1)
        link[0, 1] = self.reach - np.sum(link * self.gauge)
        return weights, link

    def change_variance(self, start: int) -> np.ndarray:
        """Of the payoff in each row after `start`, less that in row `start`."""
        prior = self.covariance[start:, start:]
        seen = self.whiten @ (self.covariance[:, start + 1 :] - self.covariance[:, [start]])
        left = prior.diagonal()[1:] + prior[0, 0] - 2 * prior[0, 1:] - (seen**2).sum(0)
        # At a kink the errors are larger than the kernels expect, and leaving out calls nearby shows it.
        moved = np.abs(self.rows.x - self.rows.x[start])
        distance = (moved @ self.influence + moved[:, self.own].sum(1))[self.known]
        errors = self.dual[self.known] ** 2 / (self.whiten[:, self.known] ** 2).sum(0)
        excess = errors[np.argsort(distance, kind="stable")[: c.WITNESSES]].mean()
        return np.maximum(left, 0) * max(excess, 1) * self.belief.scale**2

    def improved(self, typical: np.ndarray, hint: np.ndarray, *, screen: bool) -> Belief:
        """A Gauss-Newton step, and one towards the most probable variances. `screen` weighs every coordinate."""
        belief, fixed = self.belief, len(self.group)
        quality, precision = self._evidence(self.features)
        variances = self._variances(quality[:fixed], precision[:fixed], typical)

        quality, precision = (each[fixed:].reshape(self.held.shape) for each in (quality, precision))
        kinds = _mackay(
            belief.kinds,
            (self.held * quality**2).sum(1),
            (self.held * precision).sum(1),
            _kinds(self.rows.decisions),
            1.0,
        )
        kinds /= kinds.max()
        free = np.maximum(1 - self.held * precision, 1e-9)  # what the data say without the term's own prior
        quality, precision = quality / free, precision / free
        columns = self.order if screen else self.working
        if len(columns) > len(self.working):
            more = self._evidence(self._terms_of(self.rows.basis[:CURVE, columns[len(self.working) :]]))
            quality, precision = np.hstack([quality, more[0]]), np.hstack([precision, more[1]])
        relevance, density, chances = belief.relevance.copy(), belief.density, belief.chances.copy()
        prior = density + (1 - density) * np.outer([1, 0], hint[columns])  # with the hints, and without
        chances[:, columns], size = _spike_and_slab(quality, precision, kinds, prior)
        relevance[columns] = ((np.sqrt(chances[0, columns] * size) + np.sqrt(relevance[columns])) / 2) ** 2
        if len(columns) == len(self.order):  # of the ties that no hint accounts for
            density = (chances[0, columns] @ (density / prior[0]) + 1) / (len(columns) + 2)
        weights, link = self.coefficients
        tilt = link[:, 1:] * np.arange(1, 1 + POWERS) / self.reach
        if belief.weights.any():  # half a step, since whole ones oscillate
            weights, tilt = (belief.weights + weights) / 2, (belief.tilt + tilt) / 2
        return replace(
            belief,
            weights=weights,
            tilt=tilt,
            relevance=relevance,
            kinds=kinds,
            density=density,
            chances=chances,
            variances=variances,
        )

    def _variances(self, quality: np.ndarray, precision: np.ndarray, typical: np.ndarray) -> np.ndarray:
        """Of each part, given the `_evidence` of the features that are tied to no coordinate."""
        old, dual, inverse = self.belief.variances, self.dual, self.whiten.T @ self.whiten
        fit = np.r_[self.kernels @ dual @ dual, dual @ dual, np.bincount(self.group, self.base * quality**2)]
        used = np.r_[
            self.kernels.reshape(NOISE, -1) @ inverse.ravel(),
            inverse.trace(),
            np.bincount(self.group, self.base * precision),
        ]
        weight = hyperprior()[1]
        # Or the rough parts would explain the first few calls alone, and hide the neighbours.
        weight[ROUGH & (old * fit > typical * used)] = c.FIRM
        new = _mackay(old, old * fit, old * used, typical, weight)
        new[OWN + 1] = min(new[OWN + 1], c.LINK)
        return new

    def _evidence(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Tipping and Faul's quality and sparsity factors."""
        white = features.reshape(-1, len(self.dual)) @ self.whiten.T
        return features @ self.dual, np.einsum("fr,fr->f", white, white).reshape(features.shape[:-1])


def _mackay(
    old: np.ndarray, fit: np.ndarray, used: np.ndarray, start: np.ndarray, weight: np.ndarray | float
) -> np.ndarray:
    """The squared size of a part over its degrees of freedom, with `weight` degrees more of size `start`."""
    new = (old * fit + weight * start) / np.maximum(used + weight, TINY)
    return np.clip(new, old * c.CHANGE[0], old * c.CHANGE[1]).clip(c.JITTER, 100)


def _spike_and_slab(
    quality: np.ndarray, precision: np.ndarray, kinds: np.ndarray, prior: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The chance that each coordinate matters, for each row of `prior` chances, and its variance if it does."""
    slab = np.multiply.outer(c.LEVELS, kinds)[..., None]
    evidence = (quality**2 * slab / (1 + slab * precision) - np.log1p(slab * precision)).sum(1) / 2
    peak = evidence.max(0).clip(0)
    odds = np.exp(evidence - peak) / len(c.LEVELS)
    total = odds.sum(0) + TINY
    return total / (total + (1 / prior - 1) * np.exp(-peak)), np.exp(np.log(c.LEVELS) @ odds / total)


def hyperprior() -> np.ndarray:
    """The guess of each variance, and its weight."""
    return np.array([*c.KERNELS.values(), *c.GROUPS.values()], float).T


def _kinds(decisions: int) -> np.ndarray:
    return np.repeat(c.KINDS, [1] * CURVE + [decisions])


def _squared_distances(x: np.ndarray) -> np.ndarray:
    gram = x @ x.T
    return np.abs(gram.diagonal() + gram.diagonal()[:, None] - 2 * gram)


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(np.linalg.norm(vector), TINY)
