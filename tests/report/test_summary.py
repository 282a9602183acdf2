import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gamelearn
from gamelearn.report.comparison import compare
from gamelearn.report.summary import summary
from gamelearn.report.words import arrow, number, percent


def told(result):
    return " ".join(summary(result, Path("results/demo")).split())


def changed(dataset, name, values):
    """A copy with the first values of a variable replaced."""
    dataset = dataset.copy(deep=True)
    dataset[name].values.reshape(-1)[: len(values)] = values
    return dataset


def test_scores_count_strong_weak_and_false_edges(run, ring):
    table = ring[["action", "payoff"]].squeeze(drop=True).assign_coords(player=list("abcdefghij"))
    truth = {
        "source": list("abcdefghia"),
        "target": list("bcdefghijf"),
        "share": [0.5] * 7 + [0.001] * 2 + [0.5],
    }
    files = {"plays.csv": table.to_dataframe().reset_index(), "truth.csv": pd.DataFrame(truth)}
    text = told(
        run(
            files,
            table={"path": "plays.csv", "truth": "truth.csv"},
            equilibria=False,
            learning_curve=False,
            report=False,
        )
    )
    assert text.startswith("demo: Found 10 edges among 10 players, from 200 samples.")
    assert "Found 7 of 8 strong edges, 2 weak but real ones, and 1 false one" in text
    assert "predictive rather than causal" in text
    assert "results/demo/" in text and "report.html" not in text


def test_failed_and_cannot_tell_are_told_apart_in_any_replicate(stored, ring, ring_estimate):
    troubled = changed(ring_estimate, "status", ["fitted", "failed", "cannot tell", "cannot tell"])
    troubled = changed(troubled, "reason", ["", "the solver broke", "no payoffs", "no payoffs"])
    noted = ring.assign_attrs(notes=["3 rows were left out."])
    text = told(
        stored({"samples": noted, "estimate": ring_estimate}, {"samples": noted, "estimate": troubled})
    )
    assert "The fit failed for player =1+1: the solver broke. (Replicate 1.) Look for wrong values" in text
    assert "Cannot tell who affects each of 2 players ($x^$, 007): no payoffs. (Replicate 1.)" in text
    assert text.count("Note 3 rows were left out.") == 1 and "left out. (Replicate" not in text


def test_no_equilibrium_is_a_caution_and_no_answer(stored):
    """Matching pennies."""
    x = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    samples = gamelearn.from_arrays(x, (x[:, :1] - x[:, 1:]) ** 2 * [1, -1])
    estimate = gamelearn.learn(samples)
    play = gamelearn.decide(estimate, samples)
    text = told(stored({"samples": samples, "estimate": estimate, "equilibria": play}))
    assert "Caution Found no pure equilibrium." in text and "Equilibrium Found" not in text


def test_a_sound_result_has_no_cautions_and_an_unsettled_curve_is_one(stored, ring, ring_estimate):
    sound = {"samples": ring, "estimate": ring_estimate}
    assert "Caution" not in told(stored(sound))
    few = gamelearn.query_oracle(gamelearn.generate_game(players=10, in_degree=3), samples=100)
    curve = gamelearn.learning_curve(few, method="lasso")
    assert "Caution The graph is still changing" in told(stored(sound | {"learning_curve": curve}))


def test_a_note_that_puts_edges_in_doubt_is_a_caution(stored):
    walks = np.random.default_rng(0).normal(size=(2, 120, 3)).cumsum(axis=1)
    samples = gamelearn.from_arrays(*walks)
    text = told(stored({"samples": samples, "estimate": gamelearn.learn(samples, method="lasso")}))
    assert "Caution The lasso takes the samples as independent" in text and "Note The actions trend" in text
    assert "may be false. Use `method: auto`, and compare" in text


def test_the_notes_of_release_0_1_have_no_steps_and_are_shown(stored, ring, ring_estimate):
    old = ring.assign_attrs(notes=["Hardly any actions are given for 'a': check the spelling."])
    assert "Note Hardly any actions are given" in told(stored({"samples": old, "estimate": ring_estimate}))


def test_a_sweep_is_told_by_the_samples_that_each_method_needs():
    scores = {"lasso": [0.1, 0.96, 0.5, 0.8], "auto": [0.3, 0.94, 0.97, 1.0]}
    rows = [(0, method, 50 * 2**k, 9, score) for method in scores for k, score in enumerate(scores[method])]
    metrics = pd.DataFrame(
        rows, columns=["replicate", "estimator.method", "oracle.samples", "edges", "exact_players"]
    )
    headline = compare(metrics, ["estimator.method", "oracle.samples"]).headline
    assert headline.endswith("auto needs 200 samples, and lasso only reaches 80% with 400 samples.")
    headline = compare(
        metrics[metrics["oracle.samples"] == 100], ["estimator.method", "oracle.samples"]
    ).headline
    assert headline.endswith("runs from 94% to 96% with lasso.")


def test_a_name_cannot_drive_the_terminal(stored, ring, ring_estimate):
    failed = changed(ring_estimate, "status", ["fitted"] * 7 + ["failed"])
    text = told(stored({"samples": ring, "estimate": failed}))
    assert r"bell\x07\x1b[31m" in text and text.isprintable()


def test_the_summary_does_without_matplotlib():
    code = "import sys, gamelearn.pipeline.publish; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.12345, "0.123"), (999.7, "1,000"), (43079.2, "43,079"), (-0.0, "0"), (2e-9, "2e-9"), (np.nan, "–")],
)
def test_numbers(value, text):
    assert number(value) == text


def test_no_arrow_stands_between_names_that_run_from_right_to_left():
    assert arrow("a", "b") == "a → b" and arrow("مقهى", "متجر") == "مقهى to متجر"


def test_nearly_all_is_never_all():
    assert [percent(share) for share in (1, 0.9996, 0.999999, 0.5, 0.001, 0)] == [
        "100%", "99.96%", "over 99.99%", "50%", "0.1%", "0%",
    ]  # fmt: skip


def test_the_lassos_r2_is_that_of_fresh_samples():
    game = gamelearn.generate_game(players=12, in_degree=2)
    samples = gamelearn.query_oracle(game, samples=4300)
    estimate, fresh = (
        gamelearn.learn(samples.isel(sample=slice(300)), method="lasso", penalty=0.05),
        samples.isel(sample=slice(300, None)),
    )
    r2 = 1 - ((gamelearn.predict(estimate, fresh) - fresh["payoff"]) ** 2).mean("sample") / fresh[
        "payoff"
    ].var("sample")
    assert float(estimate["r2"].mean()) == pytest.approx(float(r2.mean()), abs=0.02)


def test_twins_and_poor_fits_are_cautions(stored):
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (300, 3))[:, [0, 0, 1, 2]]
    y = (
        random.normal(0, 1, x.shape) * [1, 1, 0.05, 1]
        + np.outer(x[:, 0], [0, 0, 1, 0])
        + np.outer(x[:, 2], [0, 0, 0, 1])
    )
    samples = gamelearn.from_arrays(x, y, players=["twin", "other twin", "clear", "noisy"])
    text = told(stored({"samples": samples, "estimate": gamelearn.learn(samples)}))
    assert "The source of 2 edges is ambiguous" in text
    assert "R² is below 0.5 for player noisy" in text


def test_an_equilibrium_at_the_end_of_the_data_is_a_guess_unless_that_is_a_bound(run):
    x = np.random.default_rng(0).uniform(1, 2, (60, 2))
    rows = pd.MultiIndex.from_product([range(60), ["eager", "content"]], names=["sample", "player"])
    y = np.stack([x[:, 0] * x[:, 1], -((x[:, 1] - 1.5) ** 2)], axis=1)
    files = {"plays.csv": pd.DataFrame({"action": x.ravel(), "payoff": y.ravel()}, rows).reset_index()}
    for bounds in (None, [1, 2]):
        text = told(
            run(
                files,
                table={"path": "plays.csv", "bounds": bounds},
                learning_curve=False,
            )
        )
        assert (
            ("Cannot tell where play settles" in text)
            == ("the total payoff is" not in text)
            == (bounds is None)
        )
        assert ("The team optimum puts 2 players" in text or "player eager at the edge" in text) == (
            bounds is None
        )


def test_a_failed_check_comes_first_and_a_check_overrules(stored, ring, ring_estimate):
    def summarised(simulate):
        play = gamelearn.decide(ring_estimate, ring, baseline=0.5, simulate=simulate)
        return told(stored({"samples": ring, "estimate": ring_estimate, "equilibria": play}))

    text = summarised(lambda x: np.nan * x[..., 0])
    assert "samples. Check The simulator returned no payoff" in text and "could be confirmed" in text
    text = summarised(lambda x: -((x[..., 0] - 0.5) ** 2) - 9)
    assert "samples. Check At the" in text and "Keep the baseline: in the simulator" in text
    assert "stable" not in text and "anarchy" not in text


def test_the_pricing_example_holds_its_generators_total(run):
    from examples.pricing import generate

    plays = generate.tables()[0]
    columns = {"sample": "week", "player": "cafe", "action": "price", "payoff": "profit"}
    table = {"path": "plays.csv", "controls": ["season", "advert"], **columns}
    result = run(
        {"plays.csv": plays},
        table=table,
        owners={"chain": ["Aroma", "Bean"]},
        baseline=3,
        learning_curve=False,
    )
    found, adverts = result["equilibria"].squeeze(), plays.groupby("cafe")["advert"].mean().values
    price = found["action"].values
    low, high = found["total_interval"].values
    assert (
        found["supported"]
        and low < np.sum((price - generate.COST) * generate.cups(price, 0.25, adverts)) < high
    )
    assert price[:2].min() > price[2:].max() and "raise the total profit over the baseline" in told(result)
