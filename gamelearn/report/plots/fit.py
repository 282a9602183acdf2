"""How well each player is fitted, whether more samples would help, and the paper's guarantees."""

from functools import partial

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from gamelearn.errors import InputError
from gamelearn.model.schema import one_replicate
from gamelearn.model.status import CANNOT_TELL, FAILED, FITTED, NO_NEIGHBORS
from gamelearn.report.plots import canvas
from gamelearn.report.plots.canvas import BLUE, GREEN, GREY, RED, Panel
from gamelearn.report.words import percent


def plot_fit(estimate: xr.Dataset, *, replicate: int | None = None) -> Figure:
    """Plot the players' out-of-sample R², and their statuses unless all are fitted.

    Parameters
    ----------
    estimate
        What `learn` returns.
    replicate
        As for `plot_graph`.

    Returns
    -------
    Figure
        A histogram, and bars of the players by status.

    Examples
    --------
    >>> import gamelearn
    >>> samples = gamelearn.query_oracle(gamelearn.generate_game(players=4, in_degree=1), samples=100)
    >>> figure = gamelearn.plot_fit(gamelearn.learn(samples))
    """
    one = require(estimate, replicate, "status", "learn")
    return canvas.compose(fit(one) or [_statuses(one["status"].values[0])])


def plot_learning_curve(curve: xr.Dataset, *, replicate: int | None = None) -> Figure:
    """Plot how the graph changes as samples are added.

    Parameters
    ----------
    curve
        What `learning_curve` returns.
    replicate
        As for `plot_graph`.

    Returns
    -------
    Figure
        The number of edges, and their agreement with the full fit, against the number of samples.

    Examples
    --------
    >>> import gamelearn
    >>> samples = gamelearn.query_oracle(gamelearn.generate_game(players=4, in_degree=1), samples=100)
    >>> figure = gamelearn.plot_learning_curve(gamelearn.learning_curve(samples, method="lasso"))
    """
    return canvas.compose(learning_curve(require(curve, replicate, "agreement", "learning_curve")))


def plot_certificate(certificate: xr.Dataset, *, replicate: int | None = None) -> Figure:
    """Plot which of the lasso's guarantees hold.

    Parameters
    ----------
    certificate
        What `certify` returns.
    replicate
        As for `plot_graph`.

    Returns
    -------
    Figure
        The share of players for whom each guarantee holds, and each player's error beside its bound.

    Examples
    --------
    >>> import gamelearn
    >>> game = gamelearn.generate_game(players=4, in_degree=1, utility="sparse")
    >>> samples = gamelearn.query_oracle(game, samples=200)
    >>> estimate = gamelearn.learn(samples, method="lasso")
    >>> figure = gamelearn.plot_certificate(gamelearn.certify(game, samples, estimate, sigma=0.3))
    """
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
        x = "out-of-sample R²" + " (below 0 counts as 0)" * bool((r2 < 0).any())
        span = np.clip(np.floor(20 * np.nanmin(r2)) / 20, 0, 0.95), 1
        draw = partial(canvas.histogram, values=r2.clip(0, 1), x=x, y="players", span=span)
        panels.append(Panel("Variance explained", draw, height=2.0))
    return panels + ([_statuses(status)] if (status != FITTED).any() else [])


def learning_curve(curve: xr.Dataset) -> list[Panel]:
    one = curve.isel(replicate=0)

    def edges(axes: Axes) -> None:
        axes.plot(one["samples"], one["edges"], "o-", color=BLUE, clip_on=False)
        axes.set(xlim=(0, None), ylim=(0, None), xlabel="samples", ylabel="edges")
        axes.locator_params("y", integer=True)

    def agreement(axes: Axes) -> None:
        samples, same = one["samples"], one["same_neighbors"].mean("player")
        axes.plot(samples, one["agreement"], "o-", color=BLUE, label="edges")
        axes.plot(samples, same, "s--", color=RED, label="neighbours")
        axes.plot(samples, one["influence_found"], "D:", color=GREEN, label="influence")
        axes.set(xlim=(0, None), ylim=(-0.03, 1.05), xlabel="samples")
        axes.yaxis.set_major_formatter(PercentFormatter(1))

    return [Panel("Edges found", edges), Panel("Agreement with the full fit", agreement)]


def guarantees(certificate: xr.Dataset) -> list[Panel]:
    one = certificate.isel(replicate=0)
    holds = {
        "incoherence α > 0": one["incoherence"] > 0,
        "witness holds": one["witness"],
        "signs certified": one["certified"],
        "signs right": one["sign_recovery"],
    }

    def errors(axes: Axes) -> None:
        axes.update_datalim([(0, 0)])
        bound = one["error_bound"].where(np.isfinite(one["error_bound"])).values
        canvas.against(
            axes, [(bound, one["witness_error"].values, 0, "")], "bound", "error on the true support"
        )
        if np.isnan(bound).all():
            axes.text(0.05, 0.9, "No player has a finite bound.", transform=axes.transAxes, color=GREY)

    return [Panel("What holds", partial(_bars, holds)), Panel("Error and its bound", errors)]


def _statuses(status: np.ndarray) -> Panel:
    groups = {name: status == name for name in (FITTED, NO_NEIGHBORS, CANNOT_TELL, FAILED)}
    return Panel("Status", partial(_bars, groups), height=2.0)


def _bars(groups: dict, axes: Axes) -> None:
    """How many players each mask holds."""
    counts = [int(np.sum(mask)) for mask in groups.values()]
    players = len(next(iter(groups.values())))
    bars = axes.barh(range(len(counts)), counts, 0.6, color=BLUE, alpha=0.85)
    axes.bar_label(bars, [percent(count / players) for count in counts], padding=3, size=7.5)
    axes.set_xlim(0, 1.25 * players)
    axes.locator_params("x", integer=True)
    canvas.by_name(axes, list(groups), "players")
