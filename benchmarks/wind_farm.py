"""Wake steering by `gamelearn.solve`, beside FLORIS's Serial-Refine and geometric yaw. All are scored in FLORIS.

    python -m benchmarks.wind_farm [rows rose irregular] [--seeds 0 1 2]

It needs the `floris` extra. `rose` is the example, and draws docs/images/wind_farm.png from its first seed.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
from floris.optimization.yaw_optimization.yaw_optimizer_geometric import YawOptimizationGeometric
from floris.optimization.yaw_optimization.yaw_optimizer_sr import YawOptimizationSR
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

import gamelearn
from examples.wind_farm.rose import GRID, farm, power

PICTURE = Path(__file__).parents[1] / "docs/images/wind_farm.png"
OURS, THEIRS, RULE = "#0b6aa8", "#c8551b", "#6b7780"
SHIFTED = 700.0 * np.array([*product(range(4), range(4))]) + np.random.default_rng(0).uniform(
    -150, 150, (16, 2)
)
CASES = {  # the layout, the winds, and the calls; by default a tenth of Serial-Refine's
    "rows": (GRID, {"direction": [270], "speed": [8]}, 45),
    "rose": (GRID, {"direction": range(250, 291, 5), "speed": [6, 8, 10, 12]}, None),
    "irregular": (
        tuple(map(tuple, SHIFTED)),
        {"direction": range(170, 201, 6), "speed": [7, 8, 9, 10]},
        None,
    ),
}


def peers(layout, direction, speed):
    """The total power without steering, by geometric yaw and by Serial-Refine; and the calls of that."""

    class Counted(YawOptimizationSR):
        def _calculate_farm_power(self, *args, **options):
            calls.extend(found := super()._calculate_farm_power(*args, **options))
            return found

    calls, yaws = [], [np.zeros(len(layout))]
    power(np.zeros((1, len(layout), 1)), direction, speed, layout)  # leaves the farm in this wind
    for method, options in ((YawOptimizationGeometric, {}), (Counted, {"print_progress": False})):
        best = method(farm(layout), minimum_yaw_angle=-25, maximum_yaw_angle=25).optimize(**options)
        yaws.append(best["yaw_angles_opt"][0])
    return *power(np.array(yaws)[..., None], direction, speed, layout).sum(1), len(calls)


def compare(name, seeds):
    layout, winds, samples = CASES[name]
    theirs = np.array([peers(layout, *wind) for wind in product(*winds.values())])
    base, geometric, refined, calls = theirs.sum(0)
    print(
        f"{name}: Serial-Refine gains {refined / base - 1:.2%} from {calls:.0f} calls, "
        f"geometric yaw {geometric / base - 1:.2%} from none."
    )
    for seed in seeds:
        found = gamelearn.solve(
            lambda actions, **wind: power(actions, **wind, layout=layout),
            players=len(layout),
            bounds=(-25, 25),
            seek="team_optimum",
            samples=samples or int(calls // 10),
            conditions=winds,
            seed=seed,
        ).isel(replicate=0)
        ours = found["payoff"].sum("player").values
        print(
            f"  {found['calls'].item()} calls in {found.sizes['round']} rounds gain {ours.sum() / base - 1:.2%}, "
            f"{(ours.sum() - base) / (refined - base):.1%} of that; "
            f"{np.sum(ours < theirs[:, 0] - 1e-6)} conditions are worse than without steering.",
            flush=True,
        )
        if name == "rose" and seed == seeds[0]:
            draw(found, theirs)


def draw(found, theirs):
    style = {"font.size": 10.5, "axes.titlesize": 11.5, "axes.titlelocation": "left", "legend.frameon": False}
    with rc_context(style | {"axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure((12.5, 4.1), layout="constrained")
        table, winds, cost = figure.subplots(1, 3)
        directions = np.unique(found["direction"])

        yaw = found["action"].values[found["speed"].values == 8, :, 0].T
        cells = table.pcolormesh(directions, 1 + np.arange(len(yaw)), yaw, cmap="RdBu", vmin=-25, vmax=25)
        figure.colorbar(cells, label="yaw (°)", ticks=[-25, 0, 25])
        table.set(
            title="The yaw table found, at 8 m/s", xlabel="wind direction (°)", ylabel="turbine, row by row"
        )

        totals = np.c_[theirs[:, :3], found["payoff"].sum("player")]
        by_direction = totals.reshape(len(directions), -1, 4).sum(1)
        methods = ("geometric yaw", RULE), ("Serial-Refine", THEIRS), ("gamelearn", OURS)
        for k, (label, color) in enumerate(methods, 1):
            gains = by_direction[:, k] / by_direction[:, 0] - 1
            winds.bar(directions + 1.4 * (k - 2), gains, 1.4, color=color, label=label)
        winds.set(title="Gain in power, over all speeds", xlabel="wind direction (°)")
        winds.legend(loc="upper left", handlelength=0.8, borderaxespad=0, fontsize=9.5)

        base, geometric, refined, calls = theirs.sum(0)
        spent, gains = found["round_calls"].values, found["round_total"].values * len(theirs) / base - 1
        cost.axhline(geometric / base - 1, color=RULE, ls=":")
        cost.text(
            11000,
            geometric / base - 1.001,
            f"geometric yaw\n{geometric / base - 1:.2%}, no call",
            color=RULE,
            ha="right",
            va="top",
        )
        cost.plot(spent, gains, color=OURS, lw=1.8)
        ends = (spent[-1], totals[:, 3].sum()), (calls, refined)
        for (x, total), (label, color) in zip(ends, methods[:0:-1], strict=True):
            cost.plot(x, total / base - 1, "o", color=color)
            words = f"{label}\n{total / base - 1:.2%}\n{x:,.0f} calls"
            cost.text(
                1.5 * x, total / base - 0.998, words, color=color, ha="right", va="bottom", weight="bold"
            )
        cost.set(title="Gain over all 36 winds", xlabel="simulator calls", xscale="log", xlim=(60, 12000))
        cost.set_ylim(0, 1.25 * (refined / base - 1))
        cost.set_xticks(ticks := [100, 300, 1000, 3000, 10000], [f"{tick:,}" for tick in ticks])
        cost.xaxis.set_minor_locator(NullLocator())
        for axes in (winds, cost):
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        figure.savefig(PICTURE, dpi=140, metadata={"Software": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    options = parser.parse_args()
    for name in options.cases:
        compare(name, options.seeds)


if __name__ == "__main__":
    main()
