"""Wake steering at Horns Rev: the learned team optimum beside FLORIS's Serial-Refine, both checked in FLORIS.

`python -m benchmarks.wind_farm` needs the `floris` extra, and draws docs/images/wind_farm.png.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from floris.optimization.yaw_optimization.yaw_optimizer_sr import YawOptimizationSR
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import NullLocator, PercentFormatter

import gamelearn
from examples.wind_farm.simulator import HERE, WIND, farm, power

PICTURE = Path(__file__).parents[1] / "docs/images/wind_farm.png"
LAYOUT = pd.read_csv(HERE / "layout.csv", index_col="player")
YAW, CALLS, BUDGETS, SEEDS = (-25, 25), 60, (10, 15, 20, 30, 60), 3
OURS, THEIRS, EDGE, INK = "#0b6aa8", "#c8551b", "#7d8a94", "#22282c"


@dataclass
class Learned:
    edges: pd.DataFrame
    yaw: np.ndarray
    gain: float


def gains(yaws: np.ndarray) -> np.ndarray:
    """Of farm power over facing the wind, for each row of yaw angles."""
    total = power(np.vstack([np.zeros(len(LAYOUT)), yaws])[..., None]).sum(axis=1)
    return total[1:] / total[0] - 1


def learned(seed: int) -> dict[int, Learned]:
    """By number of calls. The first samples of a design are the design for fewer."""
    samples = gamelearn.query_simulator(
        power, players=list(LAYOUT.index), bounds=YAW, samples=max(BUDGETS), seed=seed
    )
    estimates = [gamelearn.learn(samples.isel(sample=slice(calls))) for calls in BUDGETS]
    yaws = np.array([gamelearn.team_optimum(one)["action"].values.ravel() for one in estimates])
    return dict(zip(BUDGETS, map(Learned, map(gamelearn.edges, estimates), yaws, gains(yaws)), strict=True))


def serial_refine() -> tuple[pd.Series, float]:
    """The best gain so far by the farm evaluations made, and the gain of its answer."""
    power(np.zeros((1, len(LAYOUT), 1)))  # leaves the farm in the example's wind
    totals: list[float] = []

    class Counted(YawOptimizationSR):
        def _calculate_farm_power(self, *args, **options):
            found = super()._calculate_farm_power(*args, **options)
            totals.extend(found)
            return found

    answer = Counted(farm(), minimum_yaw_angle=YAW[0], maximum_yaw_angle=YAW[1]).optimize(
        print_progress=False
    )
    progress = pd.Series(np.maximum.accumulate(totals) / totals[0] - 1, 1 + np.arange(len(totals)))
    return progress, gains(answer["yaw_angles_opt"][0])[0]


def draw(runs: list[dict[int, Learned]], progress: pd.Series) -> None:
    style = {"font.size": 10.5, "axes.titlesize": 11.5, "axes.titlelocation": "left", "text.color": INK}
    with rc_context(style | {"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}):
        figure = Figure((11.5, 4.7), layout="constrained")
        left, right = figure.subplots(1, 2, width_ratios=(1.4, 1))
        figure.get_layout_engine().set(wspace=0.05)
        _draw_farm(left, runs[0][CALLS])
        _draw_gains(
            right, pd.DataFrame([{calls: run[calls].gain for calls in BUDGETS} for run in runs]), progress
        )
        PICTURE.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(PICTURE, dpi=160, metadata={"Software": None})


def _draw_farm(axes: Axes, run: Learned) -> None:
    place = LAYOUT[["x", "y"]] / 1000
    for edge in run.edges.itertuples():
        weight = edge.strength / run.edges["strength"].max()
        ends = place.loc[[edge.source, edge.target]].to_numpy()
        bend = 0.2 * (np.linalg.norm(ends[1] - ends[0]) > 1)  # around the turbines in between
        arrow = {"arrowstyle": "-|>", "mutation_scale": 4 + 5 * weight, "connectionstyle": f"arc3,rad={bend}"}
        axes.add_patch(
            FancyArrowPatch(
                *ends,
                color=EDGE,
                alpha=min(0.15 + 1.5 * weight, 1),
                lw=0.3 + 1.6 * weight,
                shrinkA=6,
                shrinkB=6,
                **arrow,
            )
        )
    downwind = np.radians(270 - WIND["wind_directions"])
    across = downwind + np.radians(run.yaw) + np.pi / 2
    blade = 0.13 * np.c_[np.cos(across), np.sin(across)]
    rotors = np.stack([place - blade, place + blade], axis=1)
    axes.add_collection(LineCollection(rotors, color=INK, lw=1.4, capstyle="round", zorder=3))
    hubs = axes.scatter(
        *place.T.values, 62, run.yaw, cmap="RdBu", vmin=YAW[0], vmax=YAW[1], ec=INK, lw=0.6, zorder=4
    )
    bar = axes.figure.colorbar(hubs, cax=axes.inset_axes((0.7, -0.02, 0.27, 0.025)), orientation="horizontal")
    bar.set_ticks([YAW[0], 0, YAW[1]], labels=[f"−{-YAW[0]}°", "0°", f"{YAW[1]}°"], fontsize=9)
    bar.outline.set_visible(False)
    bar.ax.text(-0.05, 0.4, "chosen yaw", ha="right", va="center", transform=bar.ax.transAxes, fontsize=9.5)
    tail = np.array([-0.42, 0.12])
    tip = tail + 0.6 * np.array([np.cos(downwind), np.sin(downwind)])
    axes.add_patch(FancyArrowPatch(tail, tip, arrowstyle="simple", mutation_scale=14, color=INK))
    axes.text(
        *(tail + np.array([0.0, -0.2])), f"wind\n{WIND['wind_speeds']:g} m/s", va="center", fontsize=9.5
    )
    key = Line2D([], [], color=EDGE, lw=1.8, label="learned edge, by strength")
    axes.legend(handles=[key], loc="center left", bbox_to_anchor=(0.12, -0.01), fontsize=9.5, borderaxespad=0)
    axes.set(aspect=1, xlim=(-0.45, place["x"].max() + 0.2), ylim=(-0.35, place["y"].max() + 0.2))
    axes.set_axis_off()
    axes.set_title(f"Horns Rev: {len(run.edges)} edges among {len(place)} turbines, from {CALLS} calls")


def _draw_gains(axes: Axes, ours: pd.DataFrame, progress: pd.Series) -> None:
    axes.axhline(progress.iloc[-1], color=THEIRS, lw=0.7, ls=":")
    axes.plot(progress, color=THEIRS, lw=1.8)
    axes.fill_between(ours.columns, ours.min(), ours.max(), color=OURS, alpha=0.18, lw=0)
    axes.plot(ours.mean(), "o-", color=OURS, lw=1.8, ms=4.5)
    axes.text(18.5, 0.077, f"gamelearn\nmean and range\nof {len(ours)} designs", color=OURS, va="top")
    axes.text(115, 0.05, "FLORIS's\nSerial-Refine", color=THEIRS, va="top")
    axes.plot(progress.tail(1), "o", color=THEIRS, ms=4.5)
    for calls, gain, color in ((CALLS, ours[CALLS].mean(), OURS), (len(progress), progress.iloc[-1], THEIRS)):
        label = f"+{gain:.2%}\n{calls} calls"
        height = progress.iloc[-1] * 1.025
        axes.text(calls, height, label, color=color, ha="center", va="bottom", fontweight="bold")
    axes.set(xscale="log", xlim=(8, 1100), xlabel="simulator calls")
    axes.set_ylim(min(ours.min().min(), 0) - 0.002, 1.16 * progress.iloc[-1])
    axes.set_xticks(ticks := [10, 20, 30, 60, 100, 200, 400, 800], map(str, ticks))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_title("Gain in farm power, checked in FLORIS")


def main() -> None:
    runs = [learned(seed) for seed in range(SEEDS)]
    progress, theirs = serial_refine()
    print(f"Serial-Refine: {theirs:+.2%} from {len(progress)} calls")
    for calls in BUDGETS:
        each = ", ".join(f"{run[calls].gain:+.2%} ({run[calls].gain / theirs:.1%})" for run in runs)
        print(f"gamelearn, {calls} calls, by seed (share of Serial-Refine's gain): {each}")
    draw(runs, progress)


if __name__ == "__main__":
    main()
