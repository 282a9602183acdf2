import numpy as np
import pytest
from scipy import stats

from gamelearn import edges, generate_game, learn, query_oracle


def actions(decisions=1, players=6, **settings):
    game = generate_game(players=players, in_degree=1, utility="sparse", decisions=decisions, budget=2)
    return query_oracle(game, **settings).action.values[0] / 2


@pytest.mark.parametrize("decisions", [1, 2, 3])
@pytest.mark.parametrize("design", ["uniform", "space_filling", "correlated"])
def test_each_action_is_uniform_within_the_budget(design, decisions):
    x = actions(decisions, design=design, samples=3000)[:, 0]
    radius = np.linalg.norm(x, axis=1)
    assert radius.max() <= 1 and stats.kstest(radius**decisions, "uniform").pvalue > 1e-3
    marginal = stats.beta((decisions + 1) / 2, (decisions + 1) / 2, loc=-1, scale=2)
    assert stats.kstest(x[:, -1], marginal.cdf).pvalue > 1e-3


def test_space_filling_is_a_latin_hypercube_at_every_power_of_two():
    t = (actions(design="space_filling", samples=64)[..., 0] + 1) / 2
    for count in (2, 8, 64):
        assert (np.sort((t[:count] * count).astype(int), axis=0) == np.arange(count)[:, None]).all()


def test_space_filling_lines_up_no_two_players():
    x = actions(players=300, design="space_filling", samples=128)[..., 0]
    assert np.abs(np.corrcoef(x.T) - np.eye(300)).max() < 5 / np.sqrt(128)


@pytest.mark.parametrize("correlation", [0, 0.3, 0.9])
def test_correlated_actions_have_the_asked_correlation(correlation):
    x = actions(design="correlated", correlation=correlation, samples=20_000)[..., 0]
    assert np.corrcoef(x.T)[np.triu_indices(6, 1)].mean() == pytest.approx(correlation, abs=0.008)


def test_the_equilibrium_design_surrounds_the_closed_form_equilibrium():
    game = generate_game(players=6, in_degree=2, utility="linear_quadratic")
    plain = query_oracle(game, sigma=0)
    x, u = plain.action.values[0, ..., 0], plain.payoff.values[0]
    # u_i = c + b x_i + Σ_j w_j x_i x_j, so each best response is linear.
    fits = np.array(
        [
            np.linalg.lstsq(np.column_stack([1 + 0 * x[:, i], x[:, i], x[:, [i]] * x]), u[:, i])[0]
            for i in range(6)
        ]
    )
    equilibrium = np.linalg.solve(fits[:, 2:] * (1 + np.eye(6)), -fits[:, 1])
    samples = query_oracle(game, design="equilibrium", perturbation=0.2)
    np.testing.assert_allclose(samples.action[0, ..., 0], 0.8 * equilibrium + 0.2 * x, atol=1e-7)
    assert samples.center_regret < 1e-9


def test_perturbed_equilibria_stay_within_the_budget():
    assert np.linalg.norm(actions(2, design="equilibrium", perturbation=0.1), axis=-1).max() <= 1 + 1e-12


@pytest.mark.parametrize("settings", [{}, {"method": "lasso"}])
@pytest.mark.parametrize("utility", ["linear_quadratic", "sparse", "classic"])
def test_exact_equilibria_identify_nothing(utility, settings):
    game = generate_game(players=8, in_degree=2, utility=utility)
    estimate = learn(query_oracle(game, design="equilibrium", perturbation=0), **settings)
    assert (estimate.status == "cannot tell").all() and edges(estimate).empty
    assert all("repeat the same" in reason for reason in estimate.reason.values[0])
