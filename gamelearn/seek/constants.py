"""Every number that the search rests on. Actions are in units of their range, payoffs of their spread."""

from typing import NamedTuple

# The prior of a payoff


class Variance(NamedTuple):
    """Of one part of a payoff. The answers choose it, from a guess that counts as `weight` observations."""

    guess: float
    weight: float


FIRM, LOOSE = 1.0, 1e-3  # a smooth part never quite vanishes; the others do where the answers lack them
KERNELS = {
    "own_narrow": Variance(3e-3, FIRM),  # keeps the gaps between tried actions in doubt
    "own_rough": Variance(1e-3, LOOSE),  # kinks
    "joint_smooth": Variance(0.03, FIRM),  # what no aggregate explains
    "joint_rough": Variance(1e-3, LOOSE),
    "own_smooth": Variance(0.1, FIRM),
    "all_slopes": Variance(1e-3, LOOSE),  # many weak neighbours, none of which stands out
    "all_curves": Variance(1e-4, LOOSE),
    "all_crossed": Variance(1e-4, LOOSE),
    "remainder": Variance(1e-3, LOOSE),  # a misfit that grows with the distance, so near calls count more
    "noise": Variance(1e-3, 0.0),
}
ROUGH = ("own_rough", "joint_rough")  # loose below the typical variance, and firm above it
GROUPS = {
    "own": Variance(1.0, 1e6),  # always there
    "link": Variance(0.03, FIRM),
    "common_slope": Variance(0.1, FIRM),  # everyone acts alike, as in a market
    "common_curve": Variance(0.01, FIRM),
    "common_crossed": Variance(0.01, FIRM),
    "shared_curve": Variance(0.01, FIRM),  # the neighbours act through one curve
}
LINK = 0.3  # the most for "link": a freer one takes over the weights' work, and they collapse
KINDS = (1.0, 0.1, 0.01, 0.1)  # a neighbour's slope, square, cube, and product with the own action
DECAY = 0.3  # of a polynomial's variance with each degree
LEVELS = (1.0, 0.1, 1e-2, 1e-3, 1e-4, 1e-5)  # variances that a neighbour's slope may have, equally likely
NEIGHBORS = 4  # expected before any answer
SHARED = 2  # pairs are classed by their common neighbours, up to so many
OWN_LENGTH, JOINT_LENGTH = 0.7, 0.8  # of the kernels: payoffs bend about once within a range
WIDE, CORRELATED = 0.25, 0.6  # the spread of a call with independent moves; payoffs that share an aggregate
UNSHARED = 0.2  # the most of what the others do to a member of a group that its common factor may leave
SMALLEST = 3  # a group has more members than the first round has calls, over this: fewer are found one by one
UNSEEN_TOTAL = 0.03  # where no such group shows, a factor on the prior sd of what the total of all does
FAINT = 0.05  # where all others together do less to a payoff, each one's share of that counts for less

# Fitting it
WORKING_SET = (40, 300)  # coordinates with a variance of their own: twice as many as seem to matter
PARTNERS, ROWS_EACH = (4, 16), 6  # coordinates in the joint kernels, and the calls that each of them needs
MOST_ROWS = 400  # in a fit, whose time grows with their cube
DEPTH = 5  # times the way from the median payoff up to the best: a parabola reaches 3 times as far down
FIRST_STEPS, STEPS, MOST_STEPS = 8, 3, 8  # of a new fit, and the fewest and most of a later one
RISE = 2.0  # a smaller change in the log evidence ends a fit, and a larger fall discards a step
CHANGE = (0.1, 30.0)  # of a variance in one step: quicker to admit a surprise than to rule one out
JITTER = 1e-12  # the least variance that Cholesky's factor survives

# Searching it
GRID = 17  # levels of a line search: two for each length of the narrow kernel
SWEEPS, MEMORY = 30, 6  # of best responses, and of Anderson's acceleration
STILL = 1e-4  # a smaller step ends them: its gain is about its square
STARTS = 3  # further starts, where the first finds no equilibrium
SHAKES = 12  # of a team's optimum; together they push each coordinate about once
RECENT = 1 / 3  # the weight of the last fit in whether there is an equilibrium: one fit alone may err
CANDIDATES = 4  # calls that are weighed as the answer in each round

# Choosing calls
OPENING = 4  # calls of the first round for each doubling of the coordinates; later ones have a quarter
TEAM_OPENING = 3  # a team has a best call to climb from, so it can concentrate sooner
TOGETHER, APART = 4, 0.2  # calls in which all move alike, to within this: others leave a sum at its mean
GROWTH = 0.2  # of the calls past twice the first round, that a round adds, and later twice that: few rounds
REPEAT, STEEP = 3e-6, 30  # so small a step is a new question, yet shows noise beyond the steepest slope
RADIUS = (0.01, 0.3)  # around the model's point: a regret of 1e-4 is a miss by the first
STEP_SHARE = 0.4  # the radius over the last step, as the next step is shorter
TRUST = 0.2  # around a team's point while it climbs: wide enough to show each curvature
STRETCH = (0.1, 1.5)  # of that, for the steepest and the flattest coordinates
NOISE_RADIUS = 2.0  # times the root of the noise: there the loss to curvature stands out from it
FINE, FAR = 2e-4, 0.025  # the radius in a check, for a player that is beyond doubt and at most
CHANCE = 0.1  # failures mark a region if luck would line them up so less often
GRAPH_LEVELS, GRAPH_REPEATS = 4, 4  # with 3 levels some edges never show; each comes so often in a cycle
ALIKE = 0.9  # the cosine between two conditions' first answers, from which on one can follow the other
UNSEEN = 0.3  # of the gain, after the first round; it falls with the square of the calls
PROMISE = 0.5  # the gain that a condition may hide, in units of its response to the probe
URGENT = 0.3  # a round serves the conditions with this share of the greatest stake, so that many run at once

# Checking
ENOUGH = 0.25  # of the tolerance: a call that is expected to be this good is kept, since its bound can pass
PATIENCE = 3  # but only for so many times the first round's calls
MARGIN = 0.5  # of the tolerance: a bound above this is probed too, as the next fit may lift it over
RUNGS, RUNG = 4, 0.4  # the fewest small trials; the first is at least this times the root of the tolerance
SETTLED = 0.01  # the regret from which on the point moves too little to outdate a trial
TRIALS, TRIAL_ROWS = (7, 13), 100  # levels of each decision: the fewest and most, and how many in all
NEAR, CROWD = 0.1, 20  # how far others may be off in a trial, by influence; less with fewer than so many
PACK, TIGHT = (
    0.75,
    0.1,
)  # the share of that which is planned, as influences change; and for a doubt that lasts
OFFSETS = (5e-5, 1.5e-4, 4e-4, 0.001, 0.002, 0.004, 0.008, 0.02, 0.05)  # small deviations, beside the grid
DOUBTS = 4  # large deviations of a player that a round tries, which saves rounds
SIGMAS = 2.0  # of the bound
KINK = [3, 6]  # two of those, whose losses tell a jump in the slope from a parabola
NOISY_KINK = [6, 8]  # the same under noise, which rounds a kink off more widely
LEADING = 0.5  # a call tries a small deviation if that is at least this share of what others moved
WITNESSES = 12  # the nearest calls, whose leave-one-out errors correct the bound
INDIFFERENT = 5e-4  # an own action that moves the payoff less counts as idle: a fit's ripples are as large
RESOLUTION = 1e-5  # smaller gains are lost in the jitter
