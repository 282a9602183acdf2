"""The paper's oracle: payoffs from noisy basis values."""

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.model.arguments import expect_datasets, known_keywords
from gamelearn.model.game import Game, from_unit
from gamelearn.model.schema import Variable, build, join, replicate_of, replicates
from gamelearn.model.streams import stream
from gamelearn.samples.dataset import from_arrays
from gamelearn.samples.designs import to_ball, unit_design
from gamelearn.samples.noise import weighted_noise
from gamelearn.settings import limits
from gamelearn.settings.game import Design, Noise, OracleSettings

CENTERS = 3  # most equilibria that the `equilibrium` design plays around

VARIABLES = {
    "center_regret": Variable(
        (), "largest regret at the points that were perturbed: 0 if they are equilibria"
    )
}


@known_keywords
def query_oracle(
    game: xr.Dataset,
    *,
    samples: int = 400,
    noise: Noise = "gaussian",
    sigma: float = 0.3,
    design: Design = "uniform",
    correlation: float = 0.7,
    perturbation: float = 0.5,
    seed: int = 0,
) -> xr.Dataset:
    """Sample a generated game: draw joint actions, and observe every player's payoff with noise.

    Parameters
    ----------
    game
        A game from `generate_game`.
    samples
        Joint actions to query.
    noise
        Family of the noise on each basis value.
    sigma
        Standard deviation, and variance proxy, of that noise.
    design
        How joint actions are chosen.
    correlation
        Between any two players, under `correlated`.
    perturbation
        Under `equilibrium`: how far an action moves towards a random one.
    seed
        Names the random choices. With the same seed, more samples extend the earlier ones.

    Returns
    -------
    Dataset
        The samples, for `learn`.

    Examples
    --------
    >>> import gamelearn
    >>> game = gamelearn.generate_game(players=4, in_degree=1, utility="linear_quadratic")
    >>> gamelearn.query_oracle(game, samples=50, sigma=0.1)["payoff"].shape
    (1, 50, 4)
    """
    expect_datasets(game=game)
    chosen = OracleSettings.parse(OracleSettings.among(locals()))
    if chosen.samples * game.sizes["player"] * game.sizes["decision"] > limits.VALUES:
        raise InputError(
            f"samples: {chosen.samples:,} are past the limit of {limits.VALUES:,} actions in all."
        )
    return join([_query(one, chosen, seed) for one in replicates(game)], "replicate")


def _query(dataset: xr.Dataset, settings: OracleSettings, seed: int) -> xr.Dataset:
    game, replicate = Game.from_dataset(dataset), replicate_of(dataset)
    shape = (settings.samples, len(game.players), game.basis.decisions)
    points = unit_design(settings.design, shape, seed, replicate, settings.correlation)
    actions, described = game.budget * to_ball(points) if game.budget else from_unit(points, game.knots), {}
    if settings.design == "equilibrium":
        centers, described["center_regret"] = _equilibria(dataset, seed)
        chosen = centers[
            stream(seed, "design", replicate, "center").integers(len(centers), size=len(actions))
        ]
        actions = chosen + settings.perturbation * (actions - chosen)  # the action sets are convex
    payoffs = game.payoffs(actions)
    for player, weights in enumerate(game.coefficient):
        rng = stream(seed, "noise", replicate, player)
        payoffs[:, player] += settings.sigma * weighted_noise(
            settings.noise, weights.ravel(), len(payoffs), rng
        )
    bounds = game.knots[..., 0], game.knots[..., -1]
    samples = from_arrays(actions, payoffs, list(game.players), bounds, time=False, replicate=replicate)
    samples = samples.assign(build(VARIABLES, described).data_vars.variables)
    return samples.assign_attrs(budget=game.budget) if game.budget else samples


def _equilibria(game: xr.Dataset, seed: int) -> tuple[np.ndarray, float]:
    """The first equilibria found, or else the point of least regret; and the largest regret there."""
    from gamelearn.play.problem import Problem
    from gamelearn.play.search import find

    problem = Problem.from_dataset(game)
    found = find(problem, seed=seed)[:CENTERS]
    return np.array([problem.actions(one.t) for one in found]), max(one.worst for one in found)
