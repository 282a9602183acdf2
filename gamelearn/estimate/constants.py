"""The constants of `auto`'s prior, likelihood and tests, each with its reason. docs/auto.md has the model.

Limits on iterations, tolerances and the rough bars of a scan stand beside their loops.
"""

import numpy as np

# Functions of an action
STORED = {1: ("mixed", 8), 2: ("legendre", 5), 3: ("legendre", 4), 4: ("legendre", 3)}  # basis, by decisions
ORDERS = {1: (4, 6, 8), 2: (2, 3), 3: (1, 2), 4: (1, 2)}  # where an edge's terms end: about 20 columns each
KNOTS = 17  # of the warp, which follows an action's law to a sixteenth
CROWDED = 0.35  # an action is warped if its middle 80% takes less of its range than a Gaussian's does
CLUSTERS = 100  # from which they show an action's law: as many as leave its outer 1% unseen

# Prior of the terms. A cost is minus the log prior odds.
EDGE_COST = 2.2  # beyond the log of the candidates: a tenth of a false edge is expected of a player, at most
GROWTH = 0.3  # of that cost with log samples, so that false edges vanish in the limit
CAUTION = 3.0, 0.4  # what the cost and its growth gain in a game that shows no weak edges
TERM_COST, JOINT_COST = 3.0, 5.0  # of one more term of a neighbour, and of one of the many pairs of them
SCALES = np.array([0.35, 1.1, 3.5])  # of a term's prior variance: a decade around its moment estimate
SINGLES = 8  # most columns of a sparse term; with more, a Gaussian shape describes it as well
MOST_SHAPES, EDGES_PER_SHAPE = 7, 12  # that are learned: with fewer edges, a shape would be their noise
RANK = 2  # a learned shape is this many directions, and a variance for each column
BROAD = 0.1  # share of the broad slab that always stays, for the edges that are unlike the others
MIN_SHARE = 3e-4  # of the payoff's variance, below which an edge is seen without noise but seldom matters
NOISE_FLOOR = 1e-7  # of the payoff's variance: what is smaller is the rounding of float32 functions

# Prior of an aggregate
AGGREGATE_COST = 6.0  # in a game that shows none: about 1 player in 1,000 then gets one by chance
VOUCHED = (
    12.0  # the log odds of an aggregate of everyone where the game shows it: enough to enter nearly always
)
DEGREE = 6  # of the payoff in an aggregate: enough for a logarithm or a share over the range of a sum
SPREADS = (1.0, 0.2, 0.02, 1e-4)  # of its weights about their mean, as shares: from unrelated to equal
SIGNALS = 0.1, 0.5, 1e3  # its variance over the noise's, at the starts: from faint to nearly all
CURVE_DECAY = 0.1  # of the curve's prior variance with each degree: most curves are monotone and gentle
MOST_AGGREGATES = 3  # of one payoff, as many as the links of a short route
MOST_MEMBERS = 128  # that are a player's own, and can be named. Larger sums are shared: n × n is too much.

# Likelihood
WINSOR = 2.0  # times the errors' 90% quantile: 3.3 sd of Gaussian errors, and at most a tenth of any
GAP = 2.5  # ratio of successive errors that sets mistakes apart; a tail of finite variance seldom has one
# Far errors of one sign are events, not mistakes, if most players have them in this share of the samples, and they
# are less than so many of the payoff's median deviations, which a slip of three digits is not.
EVENTS = 0.0125, 1000.0
MISTYPED = 0.01  # most actions at one end of the range that can be mistakes
NEGLIGIBLE = 0.02  # of the errors' squares: less is not worth another fit
LOG_RANGE = 4.0  # of the noise's variance, to either side: a few samples must not carry a fit
QUIETEST = 0.05  # of the mean variance: with less, samples where nothing happens would outvote all others
LEVEL = 0.01  # of a test whose false alarm costs only some precision
SERIES_COST = 60.0  # over the periods: of an edge in a series, whose persistence is estimated from the same
EXTENSION = (
    7.0  # log likelihood ratio that the noise needs for uneven variance, and a control to scale or label
)
PERSISTENCE = np.array(
    [0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995]
)  # of shared shocks: up to a random walk
RATIOS = np.logspace(-3.5, 3, 27)  # of their innovations' variance to the white noise: negligible to dominant
RECURRENCE = 3, 30  # samples a value from which a whole number may be a label, and from which it always is
MODERATING = 12  # most values of a label that may each have an own slope, such as the months
DISTINCT = 30  # joint actions from which their repeats count as clusters; fewer cannot show the shocks
FALSE_ALARM = 1e-4  # chance that independent samples are taken for a series, or noise for structure

# Search
LENIENCE = 4.0  # a term may enter this far short of its cost: terms can hide each other until all are in
PATIENCE = 6  # steps that the choice of members goes on without gain, since they can hide each other
HIDING = 0.12, 80  # unexplained share from which, and samples an edge up to which, edges may hide each other
SHARES = np.array([0.03, 0.1, 0.3])  # of the variance, for edges that hide each other: 30 to 3 neighbours
DECISIVE = 30.0  # the gain in log posterior from which no other start of an aggregate is tried
WORTH = 0.005  # of the noise, that a refinement must explain however many the samples: it costs time
LOWEST, SHOWN = 2, 0.95  # a first scan stops at this order, if so many edges have half their variance there
FEW_PLAYERS = 128  # up to here all pairs are scanned for a joint term, which costs n² a player
TRIAL = 12  # players that choose the family
PANELS = 32, 128  # that show the edges' shapes, where edges compete with aggregates; where samples are few
UNSURE = 0.15  # the share of players with a doubtful edge from which weak edges count as common
MOST_SAMPLES = 4000  # of the panel: with more, the data outweigh any prior
STUCK_SAMPLES = 300  # with fewer, a player without edges may only need a better prior
FEW_EDGES = 12  # show no common shape
DIFFUSE = 1.3  # times what chance explains, from which the left-out players are worth a term
MATTERS = 3e-3  # of the variance, from which a doubtful edge is worth the panel's search
COLLINEAR, IDENTICAL = (
    0.85,
    0.995,
)  # correlations from which a source is tried in another's place; is the same

# Reporting
FALSE_EDGES = 0.1  # expected among the named members of all aggregates, at most
PLAUSIBLE = 0.03  # the chance from which one of several like players is listed as a source
THIN = 0.01  # of the variance, from which unnamed players are mentioned beside named ones
KURTOSIS = 3.0  # of an ordinary column: one that is no more peaked keeps all its degrees of freedom
CANCELLED = 0.6  # of its effect, that a term may lose between like own actions; past half, it does harm there
OCCAM = 4.0  # of a term, beyond its coefficients: the choice of its shape and scale
TAIL = 1.5  # of the variance that a main effect's first coefficients suggest for those that were left out
TEMPER = 0.7  # of an edge's log odds: its factor takes the other terms as given, which overstates it
SHAPE_COST = 12.0  # the χ² that an edge of unknown smooth shape needs, beyond twice its cost
BLIND = 0.7  # payoff sd: `no neighbors` needs that an edge with half of the variance would have been found
WORST_R2 = -0.5  # below it, a fit predicts clearly worse than a constant; chance alone gives about -0.3
