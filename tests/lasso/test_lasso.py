from itertools import product

import numpy as np
import pytest
import xarray as xr
from sklearn.linear_model import Lasso
from threadpoolctl import threadpool_limits

import gamelearn


def terms(t, basis, order):
    """The basis written out from its definition: (sample, decision) to (sample, term), the constant first."""

    def one(t, c):
        if c == 0:
            return np.ones_like(t)
        if basis == "cosine":
            return np.sqrt(2) * np.cos(np.pi * c * t)
        if basis == "fourier":
            return np.sqrt(2) * (np.cos(np.pi * (c + 1) * t) if c % 2 else np.sin(np.pi * c * t))
        return np.sqrt(2 * c + 1) * np.polynomial.Legendre.basis(c)(2 * t - 1)

    degrees = [d for d in product(range(order + 1), repeat=t.shape[1]) if sum(d) <= order]
    return np.column_stack([np.prod([one(t[:, k], c) for k, c in enumerate(d)], axis=0) for d in degrees])


def explicit_fit(t, y, player, basis, order, penalty):
    """scikit-learn's fitted values and objective, with the own block projected out."""
    own = terms(t[:, player], basis, order)
    others = np.hstack([terms(t[:, j], basis, order)[:, 1:] for j in range(t.shape[1]) if j != player])
    design = (own[:, :, None] * others[:, None, :]).reshape(len(y), -1)
    design, rest = (values - own @ np.linalg.lstsq(own, values)[0] for values in (design, y))
    peer = Lasso(penalty / 2, fit_intercept=False, tol=1e-13, max_iter=300_000).fit(design, rest)
    residual = rest - design @ peer.coef_
    return y - residual, np.mean(residual**2) + penalty * np.abs(peer.coef_).sum()


@pytest.mark.parametrize("seed", range(18))
def test_fitted_values_match_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    decisions, basis = 1 + seed % 2, ["cosine", "fourier", "legendre"][seed % 3]
    players, samples = rng.integers(3, 60 // decisions**2), rng.integers(30, 150)
    order, penalty = int(rng.integers(1, 6 - decisions)), rng.choice([0.03, 0.1, 0.4])
    t = rng.random((samples, players, decisions))
    y = 3 * np.sin(4 * t[..., 0] * np.roll(t[..., -1], 1, axis=1)) + 0.3 * rng.standard_normal(
        (samples, players)
    )
    data = gamelearn.from_arrays(t, y, bounds=(0, 1))
    estimate = gamelearn.learn(data, method="lasso", penalty=penalty, basis=basis, order=order)
    fitted = gamelearn.predict(estimate, t).values
    for player in (0, players - 1):
        expected, objective = explicit_fit(t, y[:, player], player, basis, order, penalty)
        np.testing.assert_allclose(fitted[:, player], expected, atol=1e-6)
        ours = np.mean((y - fitted)[:, player] ** 2) + penalty * np.abs(estimate.coefficient[0, player]).sum()
        assert ours - objective <= estimate.duality_gap[0, player] + 1e-12
    assert estimate.duality_gap.max() < 1e-8


def test_missing_payoffs_leave_the_fit_on_the_other_rows():
    rng = np.random.default_rng(0)
    t = rng.random((120, 6, 1))
    y = np.roll(t[..., 0], 1, axis=1) ** 2 * 4 + 0.1 * rng.standard_normal((120, 6))
    y[:30, 2] = np.nan
    estimate = gamelearn.learn(gamelearn.from_arrays(t, y, bounds=(0, 1)), method="lasso", penalty=0.05)
    expected, _ = explicit_fit(t[30:], y[30:, 2], 2, "cosine", 4, 0.05)
    np.testing.assert_allclose(gamelearn.predict(estimate, t[30:])[:, 2], expected, atol=1e-6)


def test_edges_vanish_exactly_at_the_largest_correlation():
    rng = np.random.default_rng(1)
    t, y = rng.random((80, 2, 1)), rng.standard_normal((80, 2))
    own, other = terms(t[:, 0], "cosine", 4), terms(t[:, 1], "cosine", 4)[:, 1:]
    rest = y[:, 0] - own @ np.linalg.lstsq(own, y[:, 0])[0]
    largest = 2 * np.abs((own * rest[:, None]).T @ other).max() / 80
    data = gamelearn.from_arrays(t, y, bounds=(0, 1))
    status = [
        gamelearn.learn(data, method="lasso", penalty=largest * f).status[0, 0] for f in (1.0001, 0.9999)
    ]
    assert status == ["no neighbors", "fitted"]


@pytest.mark.parametrize("seed", range(5))
def test_default_penalty_recovers_smooth_games(seed):
    game = gamelearn.generate_game(players=40, in_degree=3, utility="smooth", seed=seed)
    estimate = gamelearn.learn(gamelearn.query_oracle(game, samples=1500, seed=seed), method="lasso")
    pairs = [gamelearn.edges(one)[["source", "target"]].to_numpy().tolist() for one in (estimate, game)]
    assert pairs[0] == pairs[1]


def test_default_penalty_follows_the_payoffs_units():
    samples = gamelearn.query_oracle(gamelearn.generate_game(players=12, in_degree=2), samples=400)
    plain = gamelearn.learn(samples, method="lasso")
    scaled = gamelearn.learn(samples.assign(payoff=samples.payoff * 1e6 + 3e7), method="lasso")
    xr.testing.assert_equal(plain.source, scaled.source)
    np.testing.assert_allclose(scaled.penalty, plain.penalty * 1e6, rtol=1e-4)


def test_threads_change_no_bit():
    samples = gamelearn.query_oracle(gamelearn.generate_game(players=150, in_degree=3), samples=200)
    estimates = []
    for threads in (1, 3):
        with threadpool_limits(threads):
            estimates.append(gamelearn.learn(samples, method="lasso"))
    xr.testing.assert_identical(*estimates)


def test_a_reordered_estimate_is_refused_rather_than_misread():
    samples = gamelearn.query_oracle(gamelearn.generate_game(players=70, in_degree=1), samples=500)
    estimate = gamelearn.learn(samples.isel(replicate=0, drop=True), method="lasso")
    assert len(gamelearn.edges(estimate.assign_coords(player=estimate.player + "!"))) == 70
    for changed in (estimate.sortby("player", ascending=False), estimate.isel(player=[3, 4])):
        for use in (gamelearn.edges, gamelearn.equilibria, lambda game: gamelearn.predict(game, samples)):
            with pytest.raises(gamelearn.InputError, match="reordered"):
                use(changed)


@pytest.mark.parametrize("decisions", [1, 2])
def test_slopes_are_the_mean_change_of_the_prediction(decisions):
    rng = np.random.default_rng(2)
    x = rng.uniform(1, 4, (1100, 3, decisions)) * np.array([1, 10, 100])[:, None]
    y = x[..., 0] * np.log(np.roll(x[..., -1], 1, axis=1)) + 0.1 * rng.standard_normal((1100, 3))
    y[:200, 1] = np.nan
    bounds = [0.9, 9, 90], [4.1, 41, 410]
    estimate = gamelearn.learn(gamelearn.from_arrays(x, y, bounds=bounds), method="lasso", basis="legendre")
    for source, decision in product(range(3), range(decisions)):
        step = np.zeros((3, decisions))
        step[source, decision] = 1e-4
        change = (gamelearn.predict(estimate, x + step) - gamelearn.predict(estimate, x - step)).values / 2e-4
        expected = np.nanmean(change + 0 * y, axis=0)
        slopes = estimate.slope.where(estimate.source == source).sum("neighbor").values[0, :, decision]
        slopes[source] = estimate.own_slope[0, source, decision]
        np.testing.assert_allclose(slopes, expected, rtol=1e-4, atol=1e-5)
    assert gamelearn.edges(estimate).filter(regex="^slope(?!_low|_high)").notna().all(axis=None)
