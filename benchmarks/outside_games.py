"""Games whose payoffs come from other people's simulators. Each imports its own."""

from copy import deepcopy

import numpy as np

from benchmarks.hard_games import scalar


def farm():
    """5 × 5 turbines in FLORIS with the wind along the rows; and Serial-Refine's calls and gain in kW."""
    from floris import FlorisModel
    from floris.optimization.yaw_optimization.yaw_optimizer_sr import YawOptimizationSR

    model, calls = FlorisModel("defaults"), []
    x, y = np.meshgrid(756.0 * np.arange(5), 630.0 * np.arange(5))
    model.set(layout_x=x.ravel(), layout_y=y.ravel())

    def power(yaw):
        wind = {"wind_directions": 270.0, "wind_speeds": 8.0, "turbulence_intensities": 0.06}
        model.reset_operation()
        model.set(**{name: np.full(len(yaw), value) for name, value in wind.items()}, yaw_angles=yaw)
        model.run()
        return model.get_turbine_powers() / 1000

    class Counted(YawOptimizationSR):
        def _calculate_farm_power(self, *args, **options):
            calls.extend(found := super()._calculate_farm_power(*args, **options))
            return found

    base = power(np.zeros((1, 25))).sum()
    best = Counted(model, minimum_yaw_angle=-25, maximum_yaw_angle=25).optimize(print_progress=False)
    return scalar(power, 25, -25.0, 25.0), len(calls), power(best["yaw_angles_opt"][0][None]).sum() - base


def firms():
    """Six firms with 13 products and random-coefficient logit demand, in PyBLP."""
    import pyblp

    pyblp.options.verbose = False
    owner, rng = np.repeat(np.arange(6), [1, 1, 2, 2, 3, 4]), np.random.default_rng(0)
    cost = rng.uniform(0.9, 1.1, len(owner))
    simulation = pyblp.Simulation(
        (pyblp.Formulation("1 + prices + x"), pyblp.Formulation("0 + x + prices")),
        {"market_ids": 0 * owner, "firm_ids": owner},
        beta=[2, -2.5, 1.5],
        sigma=np.diag([1, 0.3]),
        integration=pyblp.Integration("product", 5),
        xi=rng.normal(0, 0.3, len(owner)),
        seed=0,
    )
    results = simulation.replace_endogenous(costs=cost)
    return scalar(
        lambda p: (p - cost) * [results.compute_shares(row[:, None])[:, 0] for row in p], 13, 1.0, 3.5, owner
    )


def market():
    """Six generators scale their bids in PYPOWER's `case30` DC market, with loads up by 20%."""
    from pypower.api import case30, ppoption, rundcopf

    case, quiet = case30(), ppoption(VERBOSE=0, OUT_ALL=0)
    case["bus"][:, 2] *= 1.2
    square, linear = case["gencost"][:, 4:6].T

    def profit(markup):
        bids = deepcopy(case)
        bids["gencost"][:, 4:6] *= markup[:, None]
        cleared = rundcopf(bids, quiet)
        output, price = cleared["gen"][:, 1], cleared["bus"][cleared["gen"][:, 0].astype(int), 13]
        return (price - linear - square * output) * output if cleared["success"] else np.full(6, np.nan)

    return scalar(lambda markups: np.array(list(map(profit, markups))), 6, 1.0, 2.0)
