"""A random game from its settings."""

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.files.edge_list import read_edges
from gamelearn.games import utilities
from gamelearn.games.graphs import GRAPHS
from gamelearn.model.arguments import known_keywords
from gamelearn.model.basis import DEFAULT_ORDER, Basis, strengths
from gamelearn.model.game import Game
from gamelearn.model.streams import stream
from gamelearn.settings import limits
from gamelearn.settings.game import Family, GameSettings, Graph, Utility

FULL_ORDER = {1: 12, 2: 6, 3: 4, 4: 3}  # by decisions: enough for a tail, small enough to store


@known_keywords
def generate_game(
    *,
    players: int = 100,
    in_degree: int = 5,
    graph: Graph = "random",
    edges: str | None = None,
    utility: Utility = "smooth",
    decisions: int = 1,
    budget: float = 1.0,
    basis: Family | None = None,
    order: int | None = None,
    tail: float = 0.0,
    seed: int = 0,
    replicate: int = 0,
) -> xr.Dataset:
    """Draw a random game, whose truth is known, to try a method on.

    Parameters
    ----------
    players
        Number of players.
    in_degree
        Neighbours of each player.
    graph
        Family of the graph.
    edges
        A table with the columns `source, target`. It replaces `graph`, `players` and `in_degree`.
    utility
        Family of the utilities. A `linear_quadratic` game has exactly one equilibrium; the others often have none.
    decisions
        Numbers in an action.
    budget
        Largest Euclidean norm of an action.
    basis
        Basis of the utilities: `cosine` for `smooth` and `sparse`, else `legendre`.
    order
        Highest degree in a utility; by default as the family needs.
    tail
        Size of added terms beyond the lasso's default order, relative to the rest of an edge.
    seed, replicate
        Together they name the random choices, so the same pair gives the same game.

    Returns
    -------
    Dataset
        The game. Every function that takes an estimate's payoffs or edges also takes this.

    Examples
    --------
    >>> import gamelearn
    >>> game = gamelearn.generate_game(players=40, in_degree=3, utility="linear_quadratic")
    >>> len(gamelearn.edges(game))
    120
    """
    return _game(GameSettings.parse(GameSettings.among(locals())), seed, replicate)


def _game(chosen: GameSettings, seed: int, replicate: int) -> xr.Dataset:
    basis = _basis(chosen)
    if chosen.edges is None:
        _check_size(chosen.players, chosen.in_degree, basis)
        players = np.array([f"p{i:0{len(str(chosen.players - 1))}}" for i in range(chosen.players)], object)
        source = GRAPHS[chosen.graph](chosen.players, chosen.in_degree, stream(seed, "graph", replicate))
        source = np.sort(source, axis=1) if chosen.in_degree else np.full((chosen.players, 1), -1)
    else:
        players, source = _listed(chosen.edges, basis)
    own = np.zeros((len(players), basis.size))
    coefficient = np.zeros((*source.shape, basis.size, basis.size - 1))
    for i, degree in enumerate((source >= 0).sum(axis=1)):
        own[i], coefficient[i, :degree] = _player(
            chosen, basis, degree, stream(seed, "utility", replicate, i)
        )
    knots = np.tile([-chosen.budget, chosen.budget], (len(players), basis.decisions, 1))
    return Game(players, basis, knots, own, source, coefficient, chosen.budget).to_dataset(replicate)


def _player(
    settings: GameSettings, basis: Basis, degree: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    edges = np.zeros((degree, basis.size, basis.size))
    for edge in edges:
        edge += utilities.UTILITIES[settings.utility](basis, rng)
        if settings.tail:
            edge += settings.tail * np.sqrt(np.sum(edge[:, 1:] ** 2)) * utilities.tail(basis, rng)
    signed = rng.uniform(0.5, 1, degree) * (2 * rng.integers(2, size=degree) - 1)
    scale = signed / strengths(edges[..., 1:], basis, ball=True)[0]
    edges *= scale[:, None, None]
    own = edges[..., 0].sum(axis=0)
    if settings.utility == "linear_quadratic":
        own += utilities.concave_own(np.abs(scale).sum(), basis, rng)
    return own, edges[..., 1:]


def _basis(settings: GameSettings) -> Basis:
    closed_form = settings.utility in ("classic", "linear_quadratic")
    family = settings.basis or ("legendre" if closed_form else "cosine")
    order = FULL_ORDER[settings.decisions]
    if settings.utility == "classic" and settings.decisions == 1:
        order = 16  # min(x, y) has a kink
    elif settings.utility == "sparse" and not settings.tail:
        order = DEFAULT_ORDER[settings.decisions]
    elif settings.utility == "linear_quadratic" and family == "legendre" and not settings.tail:
        order = 2
    if settings.tail and (settings.order or order) <= DEFAULT_ORDER[settings.decisions]:
        raise InputError(
            f"tail: its terms lie beyond order {DEFAULT_ORDER[settings.decisions]}, so `order: {settings.order}` "
            "leaves no room for them. Raise `order`, or leave it out."
        )
    return Basis(family, settings.order or order, settings.decisions)


def _listed(path: str, basis: Basis) -> tuple[np.ndarray, np.ndarray]:
    edges = read_edges(path)
    edges = edges[edges["source"] != edges["target"]]
    if edges.empty:
        raise InputError(f"{path}: there is no edge between two players.")
    players, position = np.unique(edges[["source", "target"]].to_numpy(object), return_inverse=True)
    source, target = np.unique(position.reshape(-1, 2)[:, ::-1], axis=0).T[::-1]
    slot = np.arange(len(target)) - np.searchsorted(target, target)
    _check_size(len(players), slot.max() + 1, basis)
    slots = np.full((len(players), slot.max() + 1), -1)
    slots[target, slot] = source
    return players, slots


def _check_size(players: int, degree: int, basis: Basis) -> None:
    if (count := int(players) * int(degree) * basis.size**2) > limits.VALUES:
        raise InputError(
            f"in_degree: {players:,} players with {degree:,} neighbours need {count:,} coefficients, past the "
            f"limit of {limits.VALUES:,}. Use fewer players or neighbours, or a lower order."
        )
