"""`report.html`: one file that needs no network, and is the same each time it is rendered."""

from itertools import count

import jinja2
import numpy as np
import yaml
from markupsafe import Markup

from gamelearn.errors import InputError
from gamelearn.model.schema import names
from gamelearn.report import tables
from gamelearn.report.opening import opening
from gamelearn.report.plots import canvas, drawing, fit, graph, network, play, sweep, utilities
from gamelearn.report.subject import Subject
from gamelearn.report.words import label, payoff_name
from gamelearn.store.result import Result

SETTINGS = 30_000  # characters
MATRIX_FROM = 31  # players; below, the drawing says it all


def render(result: Result) -> str:
    words, manifest = opening(result), result.manifest
    subject, salts = words.subject, count()
    estimate, edges = subject.estimate, network.Network.of(subject.estimate, subject.game)
    places, unplaced = _places(subject)
    drawn, many = graph.drawable(edges, places), len(edges.players) >= MATRIX_FROM

    arrows = drawing.ARROWS if len(edges.edges) > drawing.ARROWS else 0  # the limit, where it bites

    def draw(panel: canvas.Panel) -> Markup:
        return Markup(canvas.svg(canvas.compose([panel]), str(next(salts))))  # matplotlib escapes its text

    figures = {
        "drawing": [drawing.drawing(edges, places)] if drawn and len(edges.edges) else [],
        "matrix": [graph.matrix(edges)]
        if len(edges.edges) and (not drawn or arrows or (many and places is None))
        else [],
        "summaries": graph.summaries(edges, payoff_name(estimate)) if many and len(subject.edges) else [],
        "utilities": utilities.utilities(estimate, subject.game, 6 if subject.game is None else 4),
        "fit": fit.fit(estimate),
        "curve": [] if subject.curve is None else fit.learning_curve(subject.curve),
        "play": [] if subject.play is None else play.panels(subject.play, places),
        "guarantees": [] if subject.certificate is None else fit.guarantees(subject.certificate),
        "sweep": sweep.panels(result.sweep) if result.point else [],
    }
    listed = {"edges": tables.edge_table(subject), "players": tables.player_table(subject)}
    if subject.play is not None:
        listed |= {"points": tables.point_table(subject.play), "actions": tables.action_table(subject.play)}
    if len(manifest["fits"]) > 1:
        listed["scores"] = tables.score_table(subject)
    settings = yaml.safe_dump(
        manifest["settings"], sort_keys=False, allow_unicode=True, default_flow_style=None, width=64
    )

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("gamelearn.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters |= {"draw": draw, "label": label, "commas": "{:,}".format}
    return templates.get_template("page.html").render(
        words=words,
        subject=subject,
        manifest=manifest,
        figures=figures,
        tables=listed,
        payoff=payoff_name(estimate),
        placed=places is not None,
        unplaced=unplaced,
        arrows=arrows,
        settings=settings[:SETTINGS]
        + ("\n… (the rest is in config.yaml)" if len(settings) > SETTINGS else ""),
    )


def _places(subject: Subject) -> tuple[np.ndarray | None, str]:
    """The user's coordinates, or why they cannot be used: the file of an old version may be gone."""
    path = subject.result.manifest["settings"].get("positions")
    if not path:
        return None, ""
    from gamelearn.files.edge_list import read_positions  # the readers are slow to import

    root = subject.result.workspace.root
    try:
        return network.coordinates(read_positions(root / path), names(subject.estimate)), ""
    except InputError as error:
        return None, str(error).replace(f"{root}/", "")
