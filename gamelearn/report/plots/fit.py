"""How well each player is fitted, whether more samples would help, and the paper's guarantees."""

from functools import partial

import numpy as np
import xarray as xr
from matplotlib.figure import Figure, FigureBase

from gamelearn.errors import InputError
from gamelearn.graph.players import one_replicate
from gamelearn.model.status import CANNOT_TELL, FAILED, FITTED, NO_NEIGHBORS
from gamelearn.report.plots import canvas
from gamelearn.report.plots.canvas import BLUE, GREEN, GREY, ORANGE, RED, SKY, Panel
from gamelearn.report.words import percent

STATUSES = {FITTED: BLUE, NO_NEIGHBORS: SKY, CANNOT_TELL: ORANGE, FAILED: RED}


def plot_fit(estimate: xr.Dataset, *, replicate: int | None = None) -> Figure:
    """The players by status, and their out-of-sample R² where the estimator gives it."""
    one = require(estimate, replicate, "status", "learn")
    return canvas.compose(fit(one) or [_status_panel(one["status"].values[0])])


def plot_learning_curve(curve: xr.Dataset, *, replicate: int | None = None) -> Figure:
    """How the graph changes as samples are added. It takes what `learning_curve` returns."""
    return canvas.compose(learning_curve(require(curve, replicate, "agreement", "learning_curve")))


def plot_certificate(certificate: xr.Dataset, *, replicate: int | None = None) -> Figure:
    """For how many players each guarantee holds, and errors beside their bounds. It takes `certify`'s result."""
    return canvas.compose(guarantees(require(certificate, replicate, "witness", "certify")))


def require(dataset: xr.Dataset, replicate: int | None, variable: str, maker: str) -> xr.Dataset:
    """One replicate of a dataset that `maker` returned."""
    if not isinstance(dataset, xr.Dataset) or variable not in dataset:
        raise InputError(f"Expected the dataset that `{maker}` returns.")
    return one_replicate(dataset, replicate)


def fit(estimate: xr.Dataset) -> list[Panel]:
    """Only the panels that have something to show."""
    status, panels = estimate["status"].values[0], []
    if "r2" in estimate and np.isfinite(r2 := estimate["r2"].values[0]).any():
        panels.append(Panel("Variance explained", partial(_r2, r2), height=2.0))
    return panels + ([_status_panel(status)] if (status != FITTED).any() else [])


def _status_panel(status: np.ndarray) -> Panel:
    return Panel("Status", partial(_statuses, status), height=2.0)


def learning_curve(curve: xr.Dataset) -> list[Panel]:
    one = curve.isel(replicate=0)
    return [
        Panel("Edges found", partial(_edges, one), height=2.3),
        Panel("Agreement with the full fit", partial(_agreement, one), height=2.3),
    ]


def guarantees(certificate: xr.Dataset) -> list[Panel]:
    one = certificate.isel(replicate=0)
    return [
        Panel("What holds", partial(_conditions, one)),
        Panel("Error and its bound", partial(_errors, one)),
    ]


def _statuses(status: np.ndarray, figure: FigureBase) -> None:
    counts = [int(np.sum(status == name)) for name in STATUSES]
    axes = canvas.by_name(figure, list(STATUSES), "players")
    bars = axes.barh(range(len(counts)), counts, 0.6, color=list(STATUSES.values()), alpha=0.85)
    axes.bar_label(bars, [f"{count:,}" for count in counts], padding=3, size=7.5)
    axes.set_xlim(0, 1.2 * max(counts))
    canvas.ticks(axes.xaxis, 4, whole=True)


def _r2(r2: np.ndarray, figure: FigureBase) -> None:
    axes = canvas.frame(
        figure, "out-of-sample R²" + (" (below 0 counts as 0)" if (r2 < 0).any() else ""), "players"
    )
    r2 = np.clip(r2, 0, 1)
    canvas.histogram(axes, r2, (min(np.floor(20 * np.nanmin(r2)) / 20, 0.95), 1))


def _edges(curve: xr.Dataset, figure: FigureBase) -> None:
    axes = canvas.frame(figure, "samples", "edges", top=0.46)
    axes.plot(curve["samples"].values, curve["edges"].values, "o-", color=BLUE, clip_on=False)
    axes.set(xlim=(0, None), ylim=(0, 1.08 * max(curve["edges"].values.max(), 1)))
    canvas.ticks(axes.yaxis, 4, whole=True)


def _agreement(curve: xr.Dataset, figure: FigureBase) -> None:
    axes, samples = canvas.frame(figure, "samples", top=0.46), curve["samples"].values
    axes.plot(samples, curve["agreement"].values, "o-", color=BLUE, label="edges")
    axes.plot(samples, curve["same_neighbors"].values.mean(axis=1), "s--", color=RED, label="neighbour sets")
    axes.plot(samples, curve["influence_found"].values, "D:", color=GREEN, label="influence")
    axes.set(xlim=(0, None), ylim=(-0.03, 1.05))
    canvas.as_shares(axes.yaxis)
    canvas.legend(axes, handlelength=1.4, columnspacing=0.8)


def _conditions(certificate: xr.Dataset, figure: FigureBase) -> None:
    shares = {
        "incoherence α > 0": np.mean(certificate["incoherence"].values > 0),
        "witness holds": certificate["witness"].values.mean(),
        "signs certified": certificate["certified"].values.mean(),
        "signs right": certificate["sign_recovery"].values.mean(),
    }
    axes = canvas.by_name(figure, list(shares), "share of players", longest=20)
    bars = axes.barh(range(len(shares)), list(shares.values()), 0.55, color=BLUE, alpha=0.85)
    axes.bar_label(bars, list(map(percent, shares.values())), padding=3, size=7.5)
    axes.set(xlim=(0, 1.2), xticks=[0, 0.5, 1])
    canvas.as_shares(axes.xaxis)


def _errors(certificate: xr.Dataset, figure: FigureBase) -> None:
    axes = canvas.frame(figure, "bound", "error on the true support")
    bound, error = certificate["error_bound"].values, certificate["witness_error"].values
    finite = np.isfinite(bound) & np.isfinite(error)
    if finite.any():
        axes.update_datalim([(0, 0)])
        canvas.against(axes, [(bound[finite], error[finite], 0, "")])
    else:
        axes.text(
            0.5, 0.5, "No player has a finite bound.", transform=axes.transAxes, ha="center", color=GREY
        )
