"""Draw the figures of docs/guarantees.md from the study's results, and print the numbers quoted there.

python studies/figures.py [figure ...]
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from drawing import COLORS, curves, label, panels, save
from intervals import n90, slope
from matplotlib.axes import Axes
from matplotlib.figure import Figure

N, EXACT = "oracle.samples", "exact_players"
PLAYERS = (25, 100, 400, 1600)

Read = Callable[[str], pd.DataFrame]


def recovery(axes: Axes, metrics: pd.DataFrame, by: str, title: str, legend: str | None = None) -> dict:
    """Draw a recovery curve for each value of `by`, and return its N90 with an interval."""
    curves(axes, metrics, N, EXACT, by, share=True, legend=legend)
    label(axes, title, "samples N", "players with exact neighbours", share=True)
    axes.axhline(0.9, color="0.4", linewidth=0.6, linestyle=":")
    needed = {value: n90(group) for value, group in metrics.groupby(by, sort=False)}
    print(
        f"{title}: N90 by {by}:",
        "; ".join(f"{key}: {n:.0f} ({a:.0f}-{b:.0f})" for key, (n, a, b) in needed.items()),
    )
    return needed


def players(read: Read) -> Figure:
    metrics = pd.concat([read(f"players_{n}").assign(players=n) for n in PLAYERS])
    figure, (raw, scaled, growth) = panels(1, 3)
    needed = np.array(list(recovery(raw, metrics, "players", "Recovery", "players n").values()))
    metrics["scaled"] = metrics[N] / np.log(metrics["players"])
    curves(scaled, metrics, "scaled", EXACT, "players", share=True, legend="players n")
    label(scaled, "The same, against N / log n", "N / log n", "players with exact neighbours", share=True)

    logs = np.log(PLAYERS)
    factor, line = needed[:, 0] @ logs / (logs @ logs), np.polyfit(logs, needed[:, 0], 1)
    growth.plot(PLAYERS, factor * logs, "--", color="0.5", label=f"{factor:.0f} log n")
    growth.plot(PLAYERS, np.polyval(line, logs), color="0.5", label=f"{line[1]:.0f} + {line[0]:.0f} log n")
    growth.errorbar(
        PLAYERS, needed[:, 0], np.abs(needed[:, 1:].T - needed[:, 0]), fmt="o", color=COLORS[0], capsize=3
    )
    growth.set(xscale="log", ylim=(0, None))
    label(growth, "Samples needed", "players n", "N90", ticks=PLAYERS)
    growth.legend(loc="lower right")
    return figure


def factors(read: Read) -> Figure:
    figure, (degree, sigma, noise, tail) = panels(2, 2)
    needed = recovery(degree, read("in_degree"), "game.in_degree", "In-degree", "d")
    print(
        "  exponent of d:",
        np.polyfit(np.log(list(needed)), np.log([n[0] for n in needed.values()]), 1)[0].round(2),
    )
    recovery(sigma, read("sigma"), "oracle.sigma", "Noise level", "σ")
    recovery(noise, read("noise"), "oracle.noise", "Noise family, σ = 1")
    recovery(tail, read("tail"), "game.tail", "Size of the truncated tail", "tail")
    return figure


def error(read: Read) -> Figure:
    figure, (coefficients, utilities) = panels(1, 2)
    metrics = read("equation_26").query("`estimator.penalty` != 'theory'")
    names = {"error_bound": "bound", "coefficient_error": "error"}
    both = metrics.rename(columns=names).melt([N, "replicate"], list(names.values()))
    curves(coefficients, both, N, "value", "variable", log=True)
    large = metrics[metrics[N] >= 1600]
    print(
        "slope of the coefficient error from N = 1600: {:.3f} ({:.3f} to {:.3f})".format(
            *slope(large, N, "coefficient_error")
        )
    )
    print("bound over error:", (large["error_bound"] / large["coefficient_error"]).mean().round(2))
    ends = np.array([1600, metrics[N].max()])
    coefficients.plot(ends, 2.5 / np.sqrt(ends), "--", color="0.5", label="slope −1/2")
    coefficients.legend()
    label(coefficients, "Coefficients of a sparse game", "samples N", "‖β̂ − β‖₂, median over players")
    metrics = read("truncation")
    curves(utilities, metrics, N, "utility_error", "estimator.order", log=True, legend="order kept")
    label(utilities, "Utilities of a smooth game of order 12", "samples N", "relative L2 error")
    print(metrics.pivot_table("utility_error", "estimator.order", N).round(3))
    return figure


def equation_26(read: Read) -> Figure:
    metrics = read("equation_26")
    metrics["rule"] = np.where(metrics["estimator.penalty"] == "theory", "equation 26", "default")
    figure, (penalty, graph, signs) = panels(1, 3)
    curves(penalty, metrics, N, "penalty", "rule", log=True)
    label(penalty, "Penalty", "samples N", "λ, median over players")
    recovery(graph, metrics, "rule", "Recovery")
    graph.legend(loc="center", bbox_to_anchor=(0.38, 0.5))
    names = {
        "witness_players": "witness holds",
        "sign_players": "signs right",
        "certified_players": "signs certified",
    }
    shares = (
        metrics.query("rule == 'default'").rename(columns=names).melt([N, "replicate"], list(names.values()))
    )
    curves(signs, shares, N, "value", "variable", share=True)
    label(signs, "Certificates, default penalty", "samples N", "players", share=True)
    print(
        metrics.pivot_table(["penalty", "recall", "sign_players", "incoherent_players"], N, "rule")
        .round(3)
        .to_string()
    )
    return figure


def methods(read: Read) -> Figure:
    figure, axes = panels(1, 3)
    for one, (utility, metrics) in zip(
        axes, read("methods").groupby("game.utility", sort=False), strict=True
    ):
        recovery(one, metrics, "estimator.method", f"{utility} utilities".capitalize())
    return figure


def incoherence(read: Read) -> Figure:
    metrics, rho = read("incoherence"), "oracle.correlation"
    figure, (assumption, graph, false) = panels(1, 3)
    largest = metrics[metrics[N] == metrics[N].max()]
    names = {"incoherent_players": "α > 0", "witness_players": "witness holds"}
    shares = (
        largest.query("`estimator.method` == 'lasso'")
        .rename(columns=names)
        .melt([rho, "replicate"], list(names.values()))
    )
    curves(assumption, shares, rho, "value", "variable", share=True, colors=COLORS[2:])
    assumption.legend(loc="lower left")
    curves(graph, largest, rho, EXACT, "estimator.method", share=True)
    for one, title, y in (
        (assumption, "Assumptions", "players"),
        (graph, "Recovery", "players with exact neighbours"),
    ):
        one.set_xscale("linear")
        label(
            one,
            f"{title}, N = {metrics[N].max():,}",
            "correlation of actions",
            y,
            share=True,
            ticks=shares[rho].unique(),
        )
    worst = metrics[metrics[rho] == metrics[rho].max()]
    curves(false, worst, N, "precision", "estimator.method", share=True)
    label(false, f"Correlation {metrics[rho].max()}", "samples N", "precision of the edges", share=True)
    columns = [*names, "incoherence", EXACT, "precision", "recall"]
    print(metrics.groupby([rho, "estimator.method", N])[columns].mean().round(3).to_string())
    return figure


def designs(read: Read) -> Figure:
    figure, axes = panels(1, 2)
    for one, (method, metrics) in zip(
        axes, read("designs").groupby("estimator.method", sort=False), strict=True
    ):
        recovery(one, metrics, "oracle.design", str(method))
    axes[0].get_legend().remove()  # both panels have the same curves
    return figure


def read_metrics(experiment: str) -> pd.DataFrame:
    return pd.read_csv(f"results/{experiment}/metrics.csv")


def main(*names: str) -> None:
    figures = {
        draw.__name__: draw for draw in (players, factors, error, equation_26, methods, incoherence, designs)
    }
    for name in names or figures:
        save(figures[name](read_metrics), Path(f"docs/images/guarantees-{name.replace('_', '-')}.png"))


if __name__ == "__main__":
    main(*sys.argv[1:])
