import base64
import html
import json
import re
import zlib

import numpy as np
import pandas as pd
import pytest

import gamelearn
from gamelearn.estimate.variables import VARIABLES
from gamelearn.model.schema import build
from gamelearn.play.variables import VARIABLES as PLAY
from gamelearn.report.actions import actions_file
from gamelearn.report.cards import cards
from gamelearn.report.opening import opening
from gamelearn.report.page import render
from gamelearn.report.subject import Subject
from gamelearn.store.result import Result

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

LASSO = {"estimator": {"method": "lasso"}, "equilibria": {"starts": 2}}


def words(page):
    """What a reader sees."""
    shown = re.sub(r"<(script|style).*?</\1>", "", page, flags=re.S)
    shown = re.sub("</?code>", "", shown)
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", " ", shown)).split())
    assert not re.search(r"\b(nan|None|inf)\b", text)
    return text


def unpacked(text):
    return json.loads(zlib.decompress(base64.b64decode(text)))


def test_cards_that_do_not_fit_are_cut_and_keep_their_degrees(odd):
    subject = opening(odd).subject
    whole = cards(subject, None, 10**6)
    full, cut = unpacked(whole), unpacked(cards(subject, None, len(whole) // 2))
    kept = list(zip(cut["edges"]["source"], cut["edges"]["target"], strict=True))
    assert len(kept) < len(full["edges"]["source"]) == 10 == cut["count"]
    assert cut["players"]["degree"] == [[1, 1]] * len(cut["players"]["name"])


def test_the_page_opens_with_the_summary_and_is_the_same_each_time(odd):
    page, said = render(odd), opening(odd)
    assert page == render(Result(odd.workspace, odd.manifest))
    places = [
        words(page).index(text.replace("`", ""))
        for text in (said.headline, *said.answer.values(), *said.cautions[-1][:1], "An edge j")
    ]
    assert places == sorted(places)
    assert "at the given positions" in page and str(odd.workspace.root) not in page


def test_an_old_version_does_without_its_positions(odd):
    settings = odd.manifest["settings"] | {"positions": "gone.csv"}
    page = render(Result(odd.workspace, odd.manifest | {"settings": settings}))
    assert "The positions were not used. gone.csv" in words(page) and "Who affects whom" in page


def test_two_players_without_edges(run):
    text = words(
        render(run(game={"players": 2, "in_degree": 0}, oracle={"samples": 60}, learning_curve=True))
    )
    assert "Found no edges among 2 players" in text and "does not show that there is none" in text
    assert "Edges, strongest first" not in text


def test_several_decisions_and_replicates_with_a_certificate(run):
    game = {"players": 4, "in_degree": 1, "decisions": 4, "utility": "linear_quadratic"}
    text = words(render(run(game=game, oracle={"samples": 500}, replicates=2, certificate=True, **LASSO)))
    for expected in (
        "first of 2 replicates",
        "Each replicate.",
        "Decision 3",
        "learned",
        "true",
        "witness holds",
    ):
        assert expected in text


def test_a_sweep_of_four_settings(run):
    sweep = {
        "oracle.samples": [30, 200],
        "game.utility": ["sparse", "linear_quadratic"],
        "estimator": [{"method": "lasso"}, {"method": "lasso", "order": 2}],
        "oracle.noise": ["uniform"],
    }
    result = run(game={"players": 4, "in_degree": 1}, sweep=sweep, equilibria=False)
    text = words(render(result))
    assert (
        text.index("To get the neighbours of 95%") < text.index("Found") < text.index("oracle.samples: 200")
    )
    assert len(gamelearn.plot_sweep(result.sweep).axes) == 2
    assert "with the best first" in text


def test_logarithms_and_a_player_without_payoffs(run):
    random = np.random.default_rng(0)
    price = random.uniform(1, 3, (120, 3))
    profit = np.roll(price, 1, axis=1) / price * random.lognormal(0, 0.02, price.shape) * [1, 1, np.nan]
    rows = pd.MultiIndex.from_product([range(120), ["a", "b", "tax"]], names=["sample", "player"])
    files = {
        "plays.csv": pd.DataFrame({"action": price.ravel(), "payoff": profit.ravel()}, rows).reset_index()
    }
    text = words(render(run(files, table={"path": "plays.csv", "log": ["action", "payoff"]}, **LASSO)))
    for expected in (
        "log action of tax",
        "moves the log payoff",
        "Cannot tell who affects player tax",
        "Edges found",
    ):
        assert expected in text


def test_the_largest_page_stays_under_five_megabytes(stored, tmp_path):
    """10,000 scattered players with long names, and every table and plot that grows with them."""
    n, random = 10_000, np.random.default_rng(0)
    players = np.array([f"{'<风机>' * 5}{k}" for k in range(n)], object)
    game = gamelearn.generate_game(players=10, in_degree=5, decisions=2, utility="linear_quadratic")
    game = game.isel(player=np.arange(n) % 10).assign_coords(
        player=players, position=("player", np.arange(n))
    )
    game["source"].values[0] = (np.arange(n)[:, None] + random.integers(1, 1000, (n, 5)).cumsum(axis=1)) % n
    described = {
        "status": ["fitted"] * n,
        "reason": [""] * n,
        "action_range": game["knots"].values[0][..., [0, -1]],
    }
    estimate = game.assign_attrs(method="lasso").assign(build(VARIABLES, described).data_vars.variables)
    sizes = {"player": n, "decision": 2, "bound": 2, "equilibrium": 2, "scenario": 2}
    values = {
        name: random.normal(size=[sizes[dim] for dim in variable.dims]) for name, variable in PLAY.items()
    }
    values |= dict.fromkeys(["verdict", "anarchy_reason", "uncertainty", "checked_in"], "text")
    values |= dict.fromkeys(["is_equilibrium", "stable", "supported", "what_if_is_equilibrium"], (True, True))
    values |= {"team_supported": True, "advice": "team optimum"}
    play = build(PLAY, values | {"role": ["plays"] * n}, {"player": players, "bound": ["low", "high"]})
    pd.DataFrame({"player": players, "x": random.random(n), "y": random.random(n)}).to_csv(
        tmp_path / "map.csv"
    )
    samples = gamelearn.from_arrays(np.eye(2, n), np.eye(2, n), players=players)
    page = render(
        stored(
            {"samples": samples, "estimate": estimate, "game": game, "equilibria": play}, positions="map.csv"
        )
    )
    assert len(page.encode()) < 5e6
    assert "of 50,000 rows are here; all are in edges.csv" in words(page)
    held = unpacked(re.search('id="cards".*?>(.*?)<', page)[1])
    assert len(held["players"]["name"]) == n and len(held["edges"]["source"]) > n
    assert "at the given positions" in page and "1,000 strongest edges are drawn" in page


def test_decisions_go_by_the_names_of_their_columns_everywhere(run):
    x = np.random.default_rng(0).uniform(0, 1, (100, 2, 2))
    rows = pd.MultiIndex.from_product([range(100), ["a", "b"]], names=["sample", "player"])
    profit = x[:, ::-1, 1] - ((x - 0.5) ** 2).sum(axis=2)
    plays = pd.DataFrame(
        {"price": x[..., 0].ravel(), "ads": x[..., 1].ravel(), "payoff": profit.ravel()}, rows
    )
    table = {"path": "plays.csv", "action": ["price", "ads"]}
    result = run({"plays.csv": plays.reset_index()}, table=table, learning_curve=False, **LASSO)
    text = words(render(result))
    assert "ads of a" in text and "Ads" in text and "b ads" in text and not re.search(r"ecision \d", text)
    assert actions_file(result)["decision"].tolist() == ["price", "ads"] * 2


def test_the_band_of_an_own_curve_is_the_interval_of_its_predictions(odd):
    data = json.loads(zlib.decompress(base64.b64decode(cards(Subject(odd), None, 10**6))))
    (texts, *_), (low, high) = data["players"]["curves"][2][0], data["players"]["span"][2][0]
    heights = (np.array([list(map(ord, text)) for text in texts]) - data["lowest"]) / (data["levels"] * 33)
    estimate = odd["estimate"]
    actions = np.tile(estimate["typical_action"].values[0, :, 0], (33, 1))
    actions[:, 2] = np.linspace(*estimate["action_range"].values[0, 2, 0], 33)
    expected = gamelearn.predict(estimate, actions, interval=True).isel(player=2)
    assert (expected["high"] - expected["low"]).mean() > (high - low) / 50
    np.testing.assert_allclose(
        low + (high - low) * heights, [expected, expected["low"], expected["high"]], atol=(high - low) / 100
    )
