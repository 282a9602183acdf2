import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Lasso

from gamelearn import InputError, certify, generate_game, learn, query_oracle, score, theory_penalty
from gamelearn.analysis.certificate import summarise
from gamelearn.model.schema import join


def cosines(x, order):
    return np.where(np.arange(order + 1), np.sqrt(2), 1) * np.cos(
        np.pi * np.arange(order + 1) * (x[..., None] + 1) / 2
    )


def explicit(game, samples, i, order):
    """The full design with the own block projected out, the payoff likewise, and the true coefficients."""
    phi = cosines(samples.action.values[0, ..., 0], order)
    design = np.einsum("sa,sjc->sjac", phi[:, i], phi[..., 1:])
    beta = np.zeros(design.shape[1:])
    kept = ((game.own_term <= order) & (game.other_term <= order)).values
    beta[game.source.values[0, i]] = game.coefficient.values[0, i][:, kept].reshape(-1, order + 1, order)
    both = np.column_stack([np.delete(design, i, 1).reshape(len(phi), -1), samples.payoff.values[0, :, i]])
    both -= phi[:, i] @ np.linalg.lstsq(phi[:, i], both)[0]
    tail = np.abs(game.coefficient.values[0, i][:, ~kept]).sum(axis=1).max()
    return both[:, :-1], both[:, -1], np.delete(beta, i, 0).ravel(), tail


@pytest.mark.parametrize(
    ("utility", "tail", "design", "order"),
    [("sparse", 0, "uniform", 4), ("sparse", 0.1, "correlated", 4), ("smooth", 0, "uniform", 2)],
)
def test_every_quantity_matches_the_explicit_design(utility, tail, design, order):
    n, d, count, sigma, penalty = 7, 2, 300, 0.3, 0.12
    game = generate_game(players=n, in_degree=d, utility=utility, tail=tail)
    samples = query_oracle(game, samples=count, design=design)
    certificate = certify(game, samples, learn(samples, method="lasso", penalty=penalty, order=order), sigma)
    lasso = Lasso(penalty / 2, fit_intercept=False, tol=1e-12, max_iter=10**5)
    for i in range(n):
        psi, y, beta, delta = explicit(game, samples, i, order)
        on = beta != 0
        gram = psi.T @ psi[:, on] / count
        c_min = np.linalg.eigvalsh(gram[on])[0]
        alpha = 1 - np.linalg.norm(gram[~on] @ np.linalg.inv(gram[on]), np.inf)
        alone, whole = lasso.fit(psi[:, on], y).coef_.copy(), lasso.fit(psi, y).coef_
        total, divisor = np.abs(beta).sum(), 1 - max(alpha, 0) / 2
        pull = psi[:, on].T @ (y - psi @ beta) / count
        expected = {
            "support_size": on.sum(),
            "c_min": c_min,
            "incoherence": alpha,
            "minimum_weight": np.abs(beta[on]).min(),
            "weight_sum": total,
            "tail": delta,
            "theory_penalty": max(
                20 * np.sqrt(2) * 2 * np.sqrt(d * delta * np.log(d) / count),
                10 * np.sqrt(2) * sigma * 2 * total * np.sqrt(np.log(d) / count),
                20 * np.sqrt(2) * 2 / divisor * np.sqrt(d * delta * np.log(n - d) / count),
                10 * np.sqrt(2) * sigma * 2 * total / divisor * np.sqrt(np.log(n - d) / count),
            ),
            "witness_margin": 1
            - np.abs(psi[:, ~on].T @ (y - psi[:, on] @ alone)).max() * 2 / count / penalty,
            "witness_error": np.linalg.norm(alone - beta[on]),
            "error_bound": (np.linalg.norm(pull) + penalty * np.sqrt(on.sum()) / 2) / c_min,
            "coefficient_error": np.linalg.norm(whole - beta),
            "false_coefficients": np.count_nonzero(whole[~on]),
            "sign_recovery": np.array_equal(np.sign(whole), np.sign(beta)),
        }
        found = {name: float(certificate[name][0, i]) for name in expected}
        assert found == pytest.approx(
            {name: float(value) for name, value in expected.items()}, abs=2e-5, rel=2e-5
        )
    np.testing.assert_array_equal(
        theory_penalty(game, samples, sigma, "cosine", order), certificate.theory_penalty[0]
    )


@pytest.mark.parametrize("count", [50, 300])
def test_incoherence_is_the_same_where_a_skeleton_of_the_rows_is_scanned(count):
    game = generate_game(players=410, in_degree=1, utility="smooth")
    samples = query_oracle(game, samples=count, design="correlated")
    found = certify(game, samples, learn(samples, method="lasso"), 0.3).incoherence.values[0]
    for i in range(0, 410, 67):
        psi, _, beta, _ = explicit(game, samples, i, 4)
        gram = psi.T @ psi[:, beta != 0]
        norm = np.linalg.norm(gram[beta == 0] @ np.linalg.inv(gram[beta != 0]), np.inf)
        assert 1 - found[i] == pytest.approx(norm, rel=2e-5)


def test_the_witness_and_the_error_bound_hold_on_any_game():
    seen = []

    @settings(max_examples=120, derandomize=True, deadline=None, database=None)
    @given(
        seed=st.integers(0, 10**6),
        utility=st.sampled_from(["sparse", "smooth", "classic", "linear_quadratic"]),
        degree=st.integers(1, 3),
        decisions=st.sampled_from([1, 1, 2]),
        count=st.integers(30, 400),
        sigma=st.sampled_from([0, 0.1, 0.3, 1]),
        noise=st.sampled_from(["gaussian", "two_point"]),
        design=st.sampled_from(["uniform", "correlated"]),
        basis=st.sampled_from(["cosine", "fourier", "legendre"]),
        penalty=st.none() | st.floats(0.03, 1.5),
    )
    def check(seed, utility, degree, decisions, count, sigma, noise, design, basis, penalty):
        game = generate_game(seed=seed, players=6, in_degree=degree, utility=utility, decisions=decisions)
        samples = query_oracle(game, seed=seed, samples=count, sigma=sigma, noise=noise, design=design)
        estimate = learn(samples, method="lasso", basis=basis, order=4 // decisions, penalty=penalty)
        c = certify(game, samples, estimate, sigma).squeeze("replicate").to_pandas()
        assert not c.false_coefficients[c.witness].any()
        assert c.false_coefficients[c.witness_margin < -1e-4].all()  # the witness is also necessary
        assert (c.witness_error <= c.error_bound + 1e-8).all()
        assert (c.coefficient_error <= c.error_bound + 1e-8)[c.witness].all()
        assert c.sign_recovery[c.certified].all()
        seen.append([(c.witness & (c.c_min > 0)).sum(), (~c.witness).sum(), c.certified.sum()])

    check()
    assert (np.sum(seen, axis=0) >= 10).all()  # no property held for want of cases


def test_a_game_in_another_basis_is_expanded_in_the_lassos():
    game = generate_game(players=2, in_degree=1, utility="linear_quadratic")
    samples = query_oracle(game, samples=200)
    c = certify(game, samples, learn(samples, method="lasso"), 0.3).squeeze("replicate")
    # x·y has the strength 1/3, and x = −Σ 4√2 / (πc)² φ_c over odd c.
    line, weight = 4 * np.sqrt(2) / (np.pi * np.arange(1, 33, 2)) ** 2, 3 * game.strength.values[0, :, 0]
    assert (c.support_size == 4).all()
    np.testing.assert_allclose(c.minimum_weight, weight * line[1] ** 2)
    np.testing.assert_allclose(c.weight_sum, weight * line[:2].sum() ** 2)
    np.testing.assert_allclose(c["tail"], weight * (line.sum() ** 2 - line[:2].sum() ** 2))


def test_equation_26_finds_nothing_in_a_small_sample_and_everything_in_a_large_one():
    game = generate_game(players=5, in_degree=2, utility="sparse")
    for count, recall in ((400, 0), (30_000, 1)):
        samples = query_oracle(game, samples=count)
        estimate = learn(samples, method="lasso", penalty=theory_penalty(game, samples, 0.3))
        assert score(estimate, game).recall[0] == recall
        assert summarise(certify(game, samples, estimate, 0.3))["sign_players"] == recall


def test_more_true_terms_than_samples_certify_nothing():
    game = generate_game(players=6, in_degree=3)
    samples = query_oracle(game, samples=50)
    c = certify(game, samples, learn(samples, method="lasso"), 0.3)
    assert (c.c_min == 0).all() and c.incoherence.isnull().all() and not c.certified.any()
    assert summarise(c)["incoherent_players"] == 0 and np.isfinite(c.theory_penalty).all()


def test_replicates_are_matched_by_label_and_another_method_gets_the_default_lasso():
    games = join(
        [generate_game(players=6, in_degree=2, utility="sparse", replicate=r) for r in (0, 1)], "replicate"
    )
    samples = query_oracle(games, samples=150)
    both = certify(games, samples, learn(samples, method="lasso"), 0.3)
    last = samples.sel(replicate=[1])
    xr.testing.assert_identical(certify(games, last, learn(last), 0.3), both.sel(replicate=[1]))
    with pytest.raises(InputError, match="replicate"):
        theory_penalty(games, samples, 0.3)
    with pytest.raises(InputError, match="generated game"):
        theory_penalty(generate_game(players=7), samples.sel(replicate=[0]), 0.3)
