"""The kernels against the same quantities from N × N covariances."""

from itertools import combinations

import numpy as np
import pytest
from scipy.special import logsumexp

from gamelearn.estimate.auto import evidence
from gamelearn.estimate.auto.shapes import learn_slab
from gamelearn.estimate.auto.slab import Slab, broad_slab
from gamelearn.estimate.constants import SCALES

ROWS, SIZE = 40, 10


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    first, second = rng.standard_normal((2, ROWS, SIZE))
    second += 0.5 * first
    payoff = first[:, 0] + 0.8 * second[:, 3] + rng.standard_normal(ROWS)
    columns = np.column_stack([first, second, payoff])
    return first, second, payoff, columns.T @ columns, np.diag(rng.uniform(1, 5, SIZE))


def log_marginal(payoff, covariance):
    return -np.linalg.slogdet(covariance)[1] / 2 - ROWS / 2 * np.log(
        payoff @ np.linalg.solve(covariance, payoff)
    )


def given(others, columns):
    return columns.T @ np.linalg.solve(others, columns)


def test_a_cavity_takes_one_term_out_of_the_ridge_posterior(problem):
    first, second, payoff, gram, ridge = problem
    precision = gram[:-1, :-1] + np.kron(np.diag([2, 1]), ridge)
    covariance, root = np.linalg.inv(precision), evidence.inverse_root(precision)
    np.testing.assert_allclose(root @ root.T, covariance, atol=1e-12)
    mean, block = covariance @ gram[-1, :-1], np.empty((SIZE + 1, SIZE + 1))
    penalty, used = evidence.cavity(root, mean, gram[-1, -1] - mean @ gram[-1, :-1], SIZE, ridge, block)
    others = np.eye(ROWS) + first / np.diag(2 * ridge) @ first.T
    np.testing.assert_allclose(block, given(others, np.column_stack([second, payoff])), atol=1e-9)
    assert penalty == pytest.approx(mean[SIZE:] @ ridge @ mean[SIZE:])
    assert used == pytest.approx(np.trace((covariance @ gram[:-1, :-1])[SIZE:, SIZE:]))


@pytest.mark.parametrize("singles", [False, True])
def test_the_bayes_factor_is_that_of_the_full_covariances(problem, singles):
    first, second, payoff, _, ridge = problem
    others = np.eye(ROWS) + first / np.diag(ridge) @ first.T
    block = given(others, np.column_stack([second, payoff]))
    shapes, weights = broad_slab(np.arange(SIZE) // 5, 1 + np.arange(SIZE) % 5).shapes, np.full(16, 1e-200)
    weights[slice(8, 9) if singles else slice(8)] = 1 if singles else 1 / 8
    factor, *_ = evidence.weigh(block, 1.0, float(ROWS), *Slab(shapes, weights).arrays)

    information = np.diag(block)[:-1]
    explained = block[-1, :-1] ** 2 / information
    variance = max(explained.sum() - SIZE, 10) / np.average(information, weights=explained**2)
    priors = [variance * scale * shape for scale in SCALES for shape in shapes]
    if singles:
        priors = [variance / 2.5 * np.diag(np.isin(range(SIZE), one)) for one in combinations(range(SIZE), 1)]
    each = [log_marginal(payoff, others + second @ prior @ second.T) for prior in priors]
    expected = logsumexp(each) - np.log(len(each)) - log_marginal(payoff, others)
    assert factor == pytest.approx(expected, abs=0.05 if singles else 1e-6)


def test_a_shape_that_edges_share_is_learned_and_chance_shows_none():
    rng, (left, right) = np.random.default_rng(1), np.divmod(np.arange(20), 4)
    broad, blur, direction = broad_slab(left, right + 1), np.full(200, 0.002), rng.standard_normal(20) / 4.5
    noise = np.sqrt(blur)[:, None] * rng.standard_normal((200, 20))
    slab = learn_slab(rng.uniform(0.5, 1, (200, 1)) * direction + noise, blur, broad)
    best = np.argmax(slab.weights)
    assert direction @ slab.shapes[best] @ direction > 0.9 * direction @ direction
    unrelated = learn_slab(rng.standard_normal((200, 20)) * np.sqrt(np.diag(broad.shapes[1])), blur, broad)
    assert len(unrelated.shapes) == len(broad.shapes) + 1
