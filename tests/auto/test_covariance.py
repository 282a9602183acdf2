"""Whitening against the same quantities from an N × N covariance."""

import numpy as np
import pytest

from gamelearn.estimate.auto.covariance import WHOLE, Covariance, Shocks, likelihoods
from gamelearn.estimate.constants import PERSISTENCE, RATIOS

RNG = np.random.default_rng(0)
PERIOD, SHOP, WEIGHT = RNG.permutation(60) // 4, RNG.integers(0, 5, 60), RNG.uniform(0.5, 2, 60)


def dense(persistence, ratio):
    return np.diag(1 / WEIGHT) + ratio / (1 - persistence**2) * persistence ** np.abs(
        PERIOD[:, None] - PERIOD
    )


@pytest.mark.parametrize("shocks", [Shocks(0.0, 2.0), Shocks(0.9, 0.5), Shocks(0.995, 300.0)])
def test_whitened_products_are_those_of_generalised_least_squares(shocks):
    errors, columns = Covariance(WEIGHT, [SHOP], PERIOD, shocks), RNG.standard_normal((3, 60))
    precision, fixed = np.linalg.inv(dense(*shocks[:2])), np.eye(5)[SHOP]
    precision -= precision @ fixed @ np.linalg.solve(fixed.T @ precision @ fixed, fixed.T @ precision)
    whitened = columns.copy()
    errors.whiten(whitened, errors.offsets(errors.sums([(WHOLE, columns)])), WHOLE)
    np.testing.assert_allclose(
        whitened @ whitened.T / errors.unit, columns @ precision @ columns.T, atol=1e-5
    )
    np.testing.assert_allclose(WEIGHT * errors.conditional(columns[0])[0], precision @ columns[0], atol=1e-5)


def test_the_restricted_likelihood_is_that_of_the_full_covariance():
    residual = RNG.standard_normal(60) + RNG.standard_normal(15).cumsum()[PERIOD]

    def restricted(covariance):
        precision = np.linalg.inv(covariance)
        squares = residual @ precision @ residual - (precision @ residual).sum() ** 2 / precision.sum()
        return -(np.linalg.slogdet(covariance)[1] + np.log(precision.sum()) + 59 * np.log(squares)) / 2

    expected = restricted(dense(PERSISTENCE[5], RATIOS[14])) - restricted(dense(0, 0))
    assert likelihoods(residual, WEIGHT, PERIOD, True)[5, 14] == pytest.approx(expected)
