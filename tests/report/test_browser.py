import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from gamelearn.files.escapes import visible
from gamelearn.report.page import render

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
        path.write_text(render(result), "utf-8")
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


def column(page, number):
    return page.locator(f"#edges tbody td:nth-child({number})").all_text_contents()


@pytest.mark.parametrize("scripts", [True, False])
def test_names_stay_text(show, odd, odd_names, scripts):
    page = show(odd, java_script_enabled=scripts)
    assert sorted(column(page, 1)) == sorted(map(visible, odd_names))
    assert {"=1+1", "$x^$", "007", "NA", 'a,"b"', "风机"} <= set(page.locator("svg text").all_text_contents())
    assert "<b>$y^$</b>" in page.locator("#answer").text_content()
    assert page.locator("img, #answer b, script:not([type])").count() == 1  # the page's own script


def test_the_edge_table_searches_sorts_and_turns_pages(show, forty):
    page, edges = show(forty), forty.edges.sort_values("strength", ascending=False)
    assert column(page, 1) == edges["source"].tolist()[:12]
    page.locator("#edges").get_by_label("Next rows").click()
    assert column(page, 1) == edges["source"].tolist()[12:24]

    page.locator("#edges th button").nth(2).click()
    assert float(column(page, 3)[0]) == pytest.approx(edges["strength"].min(), rel=0.01)

    page.locator("#edges input").fill("P07")
    touching = edges[(edges["source"] == "p07") | (edges["target"] == "p07")]
    assert sorted(column(page, 1)) == sorted(touching["source"]) and len(touching) >= 2
    page.locator("#edges input").fill("nobody")
    assert column(page, 1) == [] and page.locator("#edges output").text_content() == "No match"


def test_nothing_overflows_a_phone(show, forty, odd):
    for result in (forty, odd):
        page = show(result, viewport={"width": 360, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.locator("svg").count() >= 8
