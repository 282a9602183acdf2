"""How a learned graph compares with a known one."""

import pandas as pd
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.graph.edges import edges
from gamelearn.model.schema import names, replicate_of, replicates

# Where influence fades rather than stops, the truth gives each pair's share of the target's variance.
STRONG, NEGLIGIBLE = 1e-2, 1e-4


def score(estimate: xr.Dataset, truth: xr.Dataset | pd.DataFrame) -> pd.DataFrame:
    """A row of scores for each replicate. Players are matched by name.

    `truth` is a game, or a frame with `source, target`. If that has a `share`, edges above 1% must be found,
    those below 0.01% are false, and the rest count for nothing.
    """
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
    return pd.DataFrame(rows)


def _pairs(frame: pd.DataFrame) -> set[tuple[str, str]]:
    return set(zip(frame["source"].tolist(), frame["target"].tolist(), strict=True))
