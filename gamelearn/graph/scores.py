"""How a learned graph compares with a known one."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.graph.distance import utility_error
from gamelearn.graph.edges import edges, positions_of
from gamelearn.model.arguments import FilePath, Table, expect_datasets
from gamelearn.model.game import Game
from gamelearn.model.schema import names, replicate_of, replicates, same_replicate

# Where influence fades rather than stops, the truth gives each pair's share of the target's variance.
STRONG, NEGLIGIBLE = 1e-2, 1e-4


def score(estimate: xr.Dataset | FilePath, truth: xr.Dataset | Table) -> pd.DataFrame:
    """Compare a learned graph with a known one, matching players by name.

    Parameters
    ----------
    estimate
        A learned game, or the path of its store under `results/`.
    truth
        A game, a table with the columns `source, target`, or the path of either. If the table has a `share`,
        edges above 1% must be found, those below 0.01% are false, and the rest count for nothing.

    Returns
    -------
    DataFrame
        A row for each replicate, with `precision`, `recall`, the share of `exact_players`, and counts of
        edges. A game also gives `utility_error`: the root mean square error of the learned payoffs under
        uniform play, relative to the standard deviation of the true ones.

    Examples
    --------
    >>> import gamelearn
    >>> game = gamelearn.generate_game(players=4, in_degree=1, utility="linear_quadratic")
    >>> estimate = gamelearn.learn(gamelearn.query_oracle(game, samples=100, sigma=0.1))
    >>> gamelearn.score(estimate, game)[["precision", "recall"]].values.tolist()
    [[1.0, 1.0]]
    """
    estimate, truth = _opened(estimate), _opened(truth)
    expect_datasets(estimate=estimate)
    if not isinstance(truth, xr.Dataset):
        if not isinstance(truth, pd.DataFrame) or not {"source", "target"} <= set(truth):
            raise InputError("truth: expected a game, or a table with the columns `source` and `target`.")
        truth = truth.astype({"source": str, "target": str})
    known = edges(truth)[["replicate", "source", "target"]] if isinstance(truth, xr.Dataset) else truth
    if strangers := sorted({*known["source"], *known["target"]} - set(names(estimate)), key=str):
        raise InputError(f"The known graph names the player {strangers[0]!r}, who is not in the samples.")
    known = known[known["source"] != known["target"]]
    rows = []
    for one in replicates(estimate):
        mine = known[known["replicate"] == replicate_of(one)] if isinstance(truth, xr.Dataset) else known
        needed = _pairs(mine[mine["share"] > STRONG] if "share" in mine else mine)
        allowed = _pairs(mine[mine["share"] >= NEGLIGIBLE] if "share" in mine else mine)
        found = _pairs(edges(one))
        hits, false = len(found & needed), found - allowed
        wrong = {target for _, target in false | (needed - found)}
        rows.append(
            {
                "replicate": replicate_of(one),
                "precision": hits / (hits + len(false)) if hits or false else 1.0,
                "recall": hits / len(needed) if needed else 1.0,
                "exact_players": 1 - len(wrong) / one.sizes["player"],
                "exact_graph": int(not wrong),
                "true_edges": len(needed),
                "found_edges": hits,
                "false_edges": len(false),
            }
        )
        if isinstance(truth, xr.Dataset):
            game = same_replicate(truth, one)
            rows[-1]["utility_error"] = utility_error(Game.from_dataset(game), _aligned(one, names(game)))
    return pd.DataFrame(rows)


def _opened(value: Any) -> Any:
    if not isinstance(value, str | PathLike):
        return value
    from gamelearn.files import edge_list, formats  # the readers are slow to import

    return formats.read_dataset(value) if formats.is_dataset(Path(value)) else edge_list.read_edges(value)


def _aligned(estimate: xr.Dataset, players: np.ndarray) -> Game:
    """The learned game, with its players in the given order."""
    if np.array_equal(names(estimate), players):
        return Game.from_dataset(estimate)
    position = np.append(positions_of(names(estimate), players), -1)  # an empty slot stays empty
    game = Game.from_dataset(estimate.sel(player=players).drop_vars("position"))
    sums = game.aggregates and replace(
        game.aggregates,
        member=position[game.aggregates.member],
        shared=game.aggregates.shared[:, np.argsort(position[:-1])],
    )
    return replace(
        game, source=position[game.source], joint_source=position[game.joint_source], aggregates=sums
    )


def _pairs(frame: pd.DataFrame) -> set[tuple[str, str]]:
    return set(zip(frame["source"].tolist(), frame["target"].tolist(), strict=True))
