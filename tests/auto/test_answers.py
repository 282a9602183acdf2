"""Statuses, ambiguity, prior knowledge, and what must not change the answer."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from gamelearn import InputError, edges, from_arrays, generate_game, learn, predict, query_oracle
from gamelearn.estimate.learn import fit_block, pool
from gamelearn.estimate.reference import with_reference
from gamelearn.model.schema import join
from gamelearn.settings.estimator import EstimatorSettings

NAMES = list("abcdef")


def pairs(estimate):
    found = edges(estimate)
    return set(zip(found.source, found.target, strict=True))


@pytest.fixture
def chain():
    """b moves a, and c moves b."""
    rng = np.random.default_rng(0)
    x, y = rng.uniform(-1, 1, (300, 6)), 0.2 * rng.standard_normal((300, 6))
    y[:, :2] += x[:, 1:3] * (1 + x[:, :2])
    return x, y


def test_statuses_are_told_apart(chain):
    x, y = chain
    y[:, 3], y[:, 4], y[30:, 5] = 7, np.nan, np.nan
    estimate = learn(from_arrays(x, y, NAMES)).squeeze("replicate")
    assert list(estimate.status.values) == ["fitted", "fitted", "no neighbors", *["cannot tell"] * 3]
    for reason, words in zip(
        estimate.reason.values[3:], ["never varies", "no payoffs", "too few"], strict=True
    ):
        assert words in reason
    assert estimate.r2[0] > 0.85 and abs(estimate.r2[2]) < 0.05


def test_a_few_repeated_joint_actions_identify_nothing(chain):
    x, y = chain
    estimate = learn(from_arrays(x[np.arange(300) % 5], y))
    assert (estimate.status == "cannot tell").all() and not pairs(estimate)


@pytest.mark.parametrize("jitter", [0, 1e-4])
def test_players_who_act_alike_are_both_named(chain, jitter):
    x, y = chain
    x[:, 4] = 3 - 2 * x[:, 2] + jitter * np.random.default_rng(1).standard_normal(300)
    estimate = learn(from_arrays(x, y, NAMES))
    found = edges(estimate).set_index(["source", "target"])
    assert found.ambiguous.to_dict() == {("b", "a"): 0, ("c", "b"): 1, ("e", "b"): 1}
    assert found.confidence["c", "b"] == pytest.approx(0.5, abs=0.05)
    assert "'c' and 'e'" in estimate.reason[0, 1].item()
    assert estimate.status[0, 2] == "cannot tell" and "'e'" in estimate.reason[0, 2].item()
    assert np.std(predict(estimate, x)[:, 1] - y[:, 1]) < 0.22


def test_a_look_alike_that_the_samples_rule_out_is_not_named(chain):
    x, y = chain
    x[:, 4] = x[:, 2] + 0.15 * np.random.default_rng(1).standard_normal(300)
    assert pairs(learn(from_arrays(x, y, NAMES))) == {("b", "a"), ("c", "b")}


def test_prior_knowledge(chain, tmp_path):
    samples = from_arrays(*chain, NAMES)
    assert pairs(learn(samples, forbidden=[("b", "a")])) == {("c", "b")}
    assert pairs(learn(samples, allowed=[("b", "a"), ("d", "a")])) == {("b", "a")}
    assert pairs(learn(samples, allowed=[])) == set()
    frame = pd.DataFrame({"source": ["f", "b"], "target": ["e", "a"]})
    frame.to_csv(tmp_path / "edges.csv", index=False)
    assert pairs(learn(samples, known=tmp_path / "edges.csv")) == {("b", "a"), ("c", "b"), ("f", "e")}
    refit = edges(learn(samples, known=frame, allowed=frame))
    assert list(refit.source) == ["b", "f"]
    assert refit.strength[0] == pytest.approx(2 / 3, abs=0.04) and refit.strength[1] < 0.04


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ({"known": [("a", "z")]}, "known: there is no player 'z'"),
        ({"known": [("a", "b")], "forbidden": [("a", "b")]}, "also forbidden"),
        ({"allowed": ["ab"]}, "allowed: expected a table"),
        ({"order": 6}, "order: only `lasso`"),
        ({"penalty": np.ones(6)}, "penalty: only `lasso`"),
        ({"method": "lasso", "known": []}, "known: only `auto`"),
    ],
)
def test_settings_that_cannot_apply_are_refused(chain, chosen, message):
    with pytest.raises(InputError, match=message):
        learn(from_arrays(*chain, NAMES), **chosen)


def test_controls_are_fitted_and_do_not_hide_or_make_edges(chain):
    x, y = chain
    season = np.random.default_rng(2).standard_normal(300)
    x[:, 3:] += season[:, None]
    samples = from_arrays(x, y + 100 * season[:, None], NAMES)
    samples["control"] = ("replicate", "sample", "covariate"), np.stack([season, 0 * season], axis=-1)[None]
    estimate = learn(samples.assign_coords(covariate=["season", "idle"]))
    assert pairs(estimate) == {("b", "a"), ("c", "b")}
    np.testing.assert_allclose(estimate.control_coefficient[0, :, 0], 100, atol=0.1)


HARD = query_oracle(generate_game(players=16, in_degree=4), samples=60)  # many edges are borderline


@settings(max_examples=5, derandomize=True, deadline=None)
@given(st.permutations(range(16)), st.lists(st.floats(-6, 6), min_size=32, max_size=32), st.floats(-50, 50))
def test_names_order_units_and_offsets_leave_the_graph_unchanged(order, exponents, offset):
    x, y = HARD.action.values[0, ..., 0], HARD.payoff.values[0]
    units = 10 ** np.reshape(exponents, (2, 16))
    changed = from_arrays(
        ((x + offset) * units[0])[:, order], ((y - offset) * units[1])[:, order], [f"n{i}" for i in order]
    )
    expected = {(f"n{source}", f"n{target}") for source, target in pairs(learn(from_arrays(x, y)))}
    assert len(expected) > 20 and pairs(learn(changed)) == expected


def test_blocks_and_threads_change_no_bit():
    samples, chosen = query_oracle(generate_game(players=130, in_degree=2), samples=200), EstimatorSettings()
    with threadpool_limits(2):
        whole = learn(samples)
    with threadpool_limits(1):
        pooled = pool(samples, chosen)
        xr.testing.assert_equal(
            with_reference(
                join([fit_block(samples, chosen, pooled, b, 3) for b in range(3)], "player"), samples
            ),
            whole,
        )
