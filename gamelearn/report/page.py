"""`report.html`: one file that needs no network, and is the same each time it is rendered."""

import re
from pathlib import Path

import jinja2
import numpy as np
import yaml
from markupsafe import Markup, escape

from gamelearn.errors import InputError
from gamelearn.model.schema import names
from gamelearn.report import tables
from gamelearn.report.cards import cards
from gamelearn.report.opening import opening
from gamelearn.report.plots import canvas, drawing, fit, graph, play, sweep, utilities
from gamelearn.report.plots.network import Network, coordinates
from gamelearn.report.subject import Subject
from gamelearn.report.words import fitted_name, label, payoff_name
from gamelearn.store.result import Result

BYTES = 4_600_000  # of the figures, the cards and the tables together
CODE = re.compile(r"`([a-z_.]+(?:: \w+)?)`")  # a setting or a column, in a sentence
SETTINGS = 30_000  # characters
MANY = 30  # players; up to here, the drawing says it all


def render(result: Result) -> str:
    words = opening(result)
    subject = words.subject
    network = Network.of(subject.estimate, subject.game)
    places, unplaced = _places(subject)
    figures = {
        name: [(panel, _svg(panel, f"{name}{k}")) for k, panel in enumerate(panels)]
        for name, panels in _panels(subject, network, places).items()
    }
    room = BYTES - sum(len(svg.encode()) for panels in figures.values() for _, svg in panels)
    spots = figures["drawing"][0][0].spots if figures["drawing"] else None
    packed = cards(subject, spots, room * 3 // 4)
    return _template("\n".join(network.players)).render(
        cards=packed,
        words=words,
        subject=subject,
        manifest=result.manifest,
        figures=figures,
        tables=tables.tables(words, room - len(packed)),
        payoff=payoff_name(subject.estimate),
        fitted=fitted_name(subject.estimate),
        square=graph.SQUARE,
        placed=places is not None,
        unplaced=unplaced,
        arrows=drawing.ARROWS if len(network.edges) > drawing.ARROWS else 0,
        settings=_settings(result.manifest["settings"]),
    )


def _panels(subject: Subject, network: Network, places: np.ndarray | None) -> dict[str, list[canvas.Panel]]:
    """By figure."""
    estimate, edges, many = subject.estimate, len(network.edges), len(network.players) > MANY
    drawn = edges and graph.drawable(network, places)
    enough = drawn and edges <= drawing.ARROWS and (places is not None or not many)
    return {
        "sweep": sweep.panels(subject.result.sweep) if subject.result.point else [],
        "drawing": [drawing.drawing(network, places)] if drawn else [],
        "matrix": [graph.matrix(network)] if edges and not enough else [],
        "summaries": graph.summaries(network, fitted_name(estimate)) if many and len(subject.edges) else [],
        "utilities": utilities.utilities(estimate, subject.game, 3 if subject.game is None else 2),
        "fit": fit.fit(estimate),
        "curve": [] if subject.curve is None else fit.learning_curve(subject.curve),
        "play": [] if subject.play is None else play.panels(subject.play, places),
        "search": [] if subject.found is None else play.progress(subject.found),
        "guarantees": [] if subject.certificate is None else fit.guarantees(subject.certificate),
    }


def _svg(panel: canvas.Panel, salt: str) -> Markup:
    return Markup(canvas.svg(canvas.compose([panel]), salt))  # matplotlib has escaped the text


def _places(subject: Subject) -> tuple[np.ndarray | None, str]:
    """The user's coordinates, or why they cannot be used: the file of an old version may be gone."""
    path = subject.result.manifest["settings"].get("positions")
    if not path:
        return None, ""
    from gamelearn.files.edge_list import read_positions  # the readers are slow to import

    root = subject.result.workspace.root.absolute()
    # A module's `prefix` moves the workspace, but not the user's files.
    if not (root / path).exists() and Path(path).exists():
        root = Path.cwd()
    try:
        return coordinates(read_positions(root / path), names(subject.estimate)), ""
    except InputError as error:
        return None, str(error).replace(f"{root}/", "")


def _settings(settings: dict) -> str:
    text = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None, width=64)
    return text if len(text) <= SETTINGS else f"{text[:SETTINGS]}\n… (the rest is in config.yaml)"


def _template(players: str) -> jinja2.Template:
    def prose(text: str) -> Markup:
        """Backticks mark code, unless they are part of a player's name."""
        return Markup(
            CODE.sub(lambda code: code[0] if code[0] in players else f"<code>{code[1]}</code>", escape(text))
        )

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("gamelearn.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    templates.filters |= {"label": label, "prose": prose, "commas": "{:,}".format}
    return templates.get_template("page.html")
