"""Games whose payoffs come from other people's simulators. Each imports its own."""

from copy import deepcopy

import numpy as np

from benchmarks.hard_games import scalar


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
        output, price = cleared["gen"][:, 1], cleared["bus"][cleared["gen"][:, 0].astype(int) - 1, 13]
        return (price - linear - square * output) * output if cleared["success"] else np.full(6, np.nan)

    return scalar(lambda markups: np.array(list(map(profit, markups))), 6, 1.0, 2.0)
