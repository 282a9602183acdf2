import functools
import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import gamelearn
from gamelearn.files.escapes import visible
from gamelearn.report.actions import actions_file
from gamelearn.report.page import render

rendered = functools.cache(render)
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's page. Any message, error, dialog or request fails the test."""
    path, events = tmp_path / "report.html", []

    def opened(result, **options):
        path.write_text(rendered(result), "utf-8")
        page = browser.new_page(**options)
        for kind in ("console", "pageerror"):
            page.on(kind, lambda event: events.append(str(event)))
        page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url == path.as_uri() or events.append(request.url))
        page.goto(path.as_uri())
        return page

    yield opened
    assert events == []


@pytest.fixture(scope="module")
def forty(run):
    game = {"players": 40, "in_degree": 2, "utility": "linear_quadratic"}
    return run(game=game, oracle={"samples": 200}, equilibria={"starts": 2})


@pytest.fixture(scope="module")
def shops(run):
    """Aroma's price adds 140 to Bean's profit, and Bean's takes 30 from Crema's. Drip's profit was not recorded."""
    random = np.random.default_rng(0)
    price = random.uniform(2, 4, (150, 4))
    profit = 500 - 100 * (price - 3) ** 2 + np.roll(price, 1, axis=1) * [0, 140, -30, np.nan]
    rows = pd.MultiIndex.from_product(
        [range(150), ["Aroma", "Bean", "Crema", "Drip"]], names=["sample", "cafe"]
    )
    plays = pd.DataFrame(
        {"price": price.ravel(), "profit": profit.ravel() + random.normal(0, 0.5, 600)}, rows
    )
    table = {"path": "plays.csv", "player": "cafe", "action": "price", "payoff": "profit"}
    return run({"plays.csv": plays.reset_index()}, table=table, baseline=2.5, learning_curve=False)


LONG = [f"{'north ' * 30}{k}{' street' * 30}" for k in (1, 2)]


@pytest.fixture(scope="module")
def doses(run):
    """In logs, over five decades. Each does best at 0.05, and gains from the one before it. The last never moves."""
    random, players = np.random.default_rng(0), [*LONG, "still"]
    dose = 10 ** random.uniform(-3, 2, (100, 3))
    dose[:, 2] = 7
    crop = np.exp(-0.05 * np.log(dose / 0.05) ** 2 + random.normal(0, 0.002, dose.shape))
    crop *= np.roll(dose, 1, axis=1) ** 0.1
    rows = pd.MultiIndex.from_product([range(100), players], names=["sample", "player"])
    plays = pd.DataFrame({"dose": dose.ravel(), "crop": crop.ravel()}, rows).reset_index()
    table = {"path": "plays.csv", "action": "dose", "payoff": "crop", "log": ["dose", "crop"]}
    settings = {
        "learning_curve": False,
        "equilibria": {"starts": 2},
        "owners": {"o" * 150: ["still", LONG[0]]},
    }
    return run({"plays.csv": plays}, table=table, **settings)


def column(page, number, table="edges"):
    return page.locator(f"#{table} tbody tr:visible > :nth-child({number})").all_text_contents()


def chosen(page, name):
    expect(page.locator("#card h3")).to_have_text(name)
    return " ".join(page.locator("#card").inner_text().split())


@pytest.mark.parametrize("scripts", [True, False])
def test_names_stay_text(show, odd, odd_names, scripts):
    page = show(odd, java_script_enabled=scripts)
    assert sorted(column(page, 1)) == sorted(map(visible, odd_names))
    assert {"=1+1", "$x^$", "007", "NA", 'a,"b"', "风机"} <= set(page.locator("svg text").all_text_contents())
    assert "<b>$y^$</b>" in page.locator("#answer").text_content()
    for name in odd_names[-3:] * scripts:
        page.locator("#edges").get_by_role("link", name=visible(name)).first.click()
        assert f"Who affects {visible(name)}" in chosen(page, visible(name))
    assert page.locator("img, #answer b, script").count() == 3  # the page's own scripts and data


def test_a_player_is_told_what_moves_it_and_what_to_do(show, shops):
    page = show(shops)
    page.get_by_label("Choose a player").fill("bea")
    page.keyboard.press("Enter")
    card = chosen(page, "Bean")
    assert "Who affects Bean Aroma's price up by 1 raises Bean's profit by about 140" in card
    assert "Whom Bean affects Bean's price up by 1 lowers Crema's profit by about 30" in card
    assert "Set its price to 3 if each player acts for itself, or to 2.85 if all act together." in card
    assert "baseline 2.5 equilibrium 3 90% interval" in card and "observed 2 to 3.99" in card
    assert page.locator("#card .chart").count() == 3 and page.locator("#card polygon").count() == 2

    page.locator("#drawing svg text", has_text="Drip").click()
    card = chosen(page, "Drip")
    assert "Caution: cannot tell" in card and "The samples do not tell." in card and "Set its" not in card
    page.go_back()
    chosen(page, "Bean")
    page.locator("#card").get_by_role("link", name="Crema").click()
    assert "No one was found, but the neighbours of 1 of the others are unknown." in chosen(page, "Crema")
    for table in ("players", "actions"):
        assert page.locator(f"#{table} .marked th").all_text_contents() == ["Drip"]
    assert "`" not in page.locator("body").inner_text()


def test_small_actions_in_logs_keep_their_digits_and_long_names_their_cards(show, doses):
    page, advised = show(doses), doses["equilibria"]["action"].sel(player=LONG[1]).values.flat[0]
    page.locator("#actions").get_by_role("link", name=LONG[1]).click()
    card, low = chosen(page, LONG[1]), np.exp(doses["samples"]["action"].sel(player=LONG[1]).min().item())
    assert advised == pytest.approx(0.05, rel=0.05)
    assert f"Set its dose to {advised:.3g} if each owner" in card and f"observed {low:.3g} to" in card
    assert re.search(r"dose up by 1% raises [^%]*crop by about 0\.(1|099)\d*%", card)
    assert float(column(page, 5, "actions")[1]) == pytest.approx(advised, rel=1e-4)
    assert "in the log crop for a unit more of the source's log dose" in page.inner_text("#edges")
    assert column(page, 4, "actions")[2] == "7.000"  # with the digits of its own row
    assert "as no baseline was set" in page.inner_text("#actions")

    curve = page.locator("#card .chart polyline[stroke='#1f2328']").first.get_attribute("points")
    height = -np.array(curve.split(","), float)[1::2]
    estimate = doses["estimate"].isel(replicate=[0])
    actions = np.tile(estimate["typical_action"].values[0], (len(height), 1, 1))
    actions[:, 1, 0] = np.linspace(*estimate["action_range"].values[0, 1, 0], len(height))
    crop = gamelearn.predict(estimate, np.exp(actions)).sel(player=LONG[1]).values
    assert (height - height.min()) / np.ptp(height) == pytest.approx(
        (crop - crop.min()) / np.ptp(crop), abs=0.02
    )

    page.locator("#actions").get_by_role("link", name="still").click()
    card = chosen(page, "still")
    assert "Its dose was always 7" in card and "never seen to move" in card and "Set its" not in card
    page.emulate_media(media="print")
    assert (
        page.locator("#actions table").bounding_box()["width"] < 1000
    )  # what a browser shrinks onto a sheet


def test_actions_are_written_short_and_unfitted_players_marked(shops):
    table = actions_file(shops)
    assert table[["cafe", "decision"]].values.tolist()[0] == ["Aroma", "price"]
    assert table["status"].tolist() == ["no neighbors", "fitted", "fitted", "cannot tell"]
    assert table["equilibrium"].values == pytest.approx(
        shops["equilibria"]["action"].values[0, 0, :, 0], abs=1e-6
    )
    assert not re.search(r"\d{8}", table.to_csv())


def test_tables_search_sort_turn_pages_and_print_whole(show, forty):
    page, edges = show(forty), forty.edges.sort_values("strength", ascending=False)
    assert column(page, 1) == edges["source"].tolist()[:12]
    page.locator("#edges").get_by_label("Next rows").click()
    assert column(page, 1) == edges["source"].tolist()[12:24]

    page.locator("#edges th button").nth(2).click()
    assert float(column(page, 3)[0]) == pytest.approx(edges["strength"].min(), rel=0.01)
    page.locator("#points th button").first.dblclick()
    assert column(page, 1, "points") == ["team optimum", "equilibrium"]

    page.locator("#edges input").fill("nobody")
    assert column(page, 1) == [] and page.locator("#edges output").text_content() == "No match"
    page.locator("#edges input").fill("P07")
    page.goto("about:blank")
    page.go_back()
    touching = edges[(edges["source"] == "p07") | (edges["target"] == "p07")]
    expect(page.locator("#edges tbody tr:visible")).to_have_count(len(touching))
    assert page.locator("#edges input").input_value() == "P07" and 2 <= len(touching) < 12

    page.emulate_media(media="print")
    assert len(column(page, 1)) == len(column(show(forty, java_script_enabled=False), 1)) == len(edges) > 12


def test_a_phone_keeps_names_in_sight_and_the_matrix_chooses_a_row(show, forty, odd):
    for result in (odd, forty):
        page = show(result, viewport={"width": 360, "height": 740})
        page.wait_for_selector("#card h3")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    names = page.locator("#edges tbody tr:first-child th")
    before = [name.bounding_box()["x"] for name in names.all()]
    assert page.locator("#edges .scroll").evaluate("box => (box.scrollLeft = 999, box.scrollLeft)") > 100
    assert [name.bounding_box()["x"] for name in names.all()] == pytest.approx(before, abs=1)

    page.locator("#matrix svg text", has_text="p20").last.click()  # the label of a row
    chosen(page, "p20")
