import numpy as np
import pytest
from scipy import stats

from gamelearn import generate_game, predict, query_oracle
from gamelearn.samples.noise import FAMILIES

GAME = generate_game(players=4, in_degree=1, utility="sparse")
KURTOSIS = {
    "gaussian": 0.0,
    "uniform": -1.2,
    "two_point": -2.0,
    "multinomial": -1.0,
    "log_concave": float(stats.truncnorm(-2, 2).stats("k")),
    "mixture": -2 * 0.8**4,
}


@pytest.mark.parametrize("family", FAMILIES)
def test_noise_has_mean_zero_and_variance_and_proxy_one(family):
    values = FAMILIES[family]((np.arange(200_000) + 0.5) / 200_000)
    assert abs(values.mean()) < 1e-6 and values.var() == pytest.approx(1, abs=1e-4)
    for t in (-4, -1, 0.3, 1, 2, 6):
        assert np.log(np.mean(np.exp(t * values))) <= t**2 / 2
    assert np.isfinite(FAMILIES[family](np.array([0, 0.5, np.nextafter(1, 0)]))).all()


@pytest.mark.parametrize("family", KURTOSIS)
def test_each_basis_value_gets_noise_of_its_own(family):
    samples = query_oracle(GAME, samples=40_000, noise=family, sigma=0.5)
    noise, beta = (samples.payoff - predict(GAME, samples)).values[0], GAME.coefficient.values[0, :, 0]
    np.testing.assert_allclose(noise.std(axis=0), 0.5 * np.linalg.norm(beta, axis=1), rtol=0.015)
    expected = KURTOSIS[family] * np.sum(beta**4, axis=1) / np.sum(beta**2, axis=1) ** 2  # cumulants add
    np.testing.assert_allclose(stats.kurtosis(noise), expected, atol=0.08)
    mixed = np.corrcoef(np.column_stack([noise, samples.action.values[0, ..., 0]]).T)
    assert np.abs(mixed - np.eye(8)).max() < 0.02


def test_payoffs_are_the_sum_of_the_cosine_terms():
    samples = query_oracle(GAME, samples=20, sigma=0)
    t = (samples.action.values[0, ..., 0] + 1) / 2

    def phi(c, t):
        return np.sqrt(2) * np.cos(np.pi * c * t) if c else 1

    for i, j in enumerate(GAME.source.values[0, :, 0]):
        terms = zip(
            GAME.coefficient.values[0, i, 0], GAME.own_term.values, GAME.other_term.values, strict=True
        )
        expected = sum(beta * phi(a, t[:, i]) * phi(c, t[:, j]) for beta, a, c in terms)
        np.testing.assert_allclose(samples.payoff.values[0, :, i], expected, atol=1e-12)


@pytest.mark.parametrize("noise", ["gaussian", "mixture"])
@pytest.mark.parametrize("design", ["uniform", "space_filling", "correlated", "equilibrium"])
def test_more_samples_extend_the_earlier_ones(design, noise):
    game = generate_game(players=4, in_degree=3)
    few, many = (query_oracle(game, samples=count, design=design, noise=noise) for count in (150, 333))
    assert few.identical(many.isel(sample=slice(150)))
