"""`actions.csv` of a search, and `next.csv` of a table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr


def found_table(found: xr.Dataset) -> pd.DataFrame:
    """A row for each player and decision, from a search's `equilibria.zarr`."""
    found = found.isel(equilibrium=0, drop=True, missing_dims="ignore")
    prefix = "team_" * (found.attrs["seek"] == "team_optimum")
    columns = {"owner": "owner"} if not prefix and (found["owner"] != found["player"]).any() else {}
    columns |= {"baseline": "baseline_action", found.attrs["seek"]: f"{prefix}action"}
    columns |= {name: prefix + name for name in ("payoff", "regret", "regret_high")}
    columns["converged"] = "condition_converged" if "condition" in found.dims else "converged"
    order = [dim for dim in ("replicate", "condition", "player", "decision") if dim in found.dims]
    table = (
        xr.Dataset({name: found[source] for name, source in columns.items()})
        .to_dataframe(order)
        .reset_index()
    )
    keywords = [name for name in found.coords if found[name].dims == ("condition",)]
    table = table[[*dict.fromkeys(["replicate", *keywords, *table])]]
    if found.sizes["decision"] == 1:
        table["decision"] = "action"
    return table.drop(columns="replicate" if found.sizes["replicate"] == 1 else [])


def next_table(proposed: xr.Dataset, samples: xr.Dataset, names: Mapping[str, Any]) -> pd.DataFrame:
    """Rows in the layout and under the `names` of the user's table, with new numbers for the samples and blanks to fill."""
    action = proposed["action"].values[0]
    count, players, decisions = action.shape
    used = pd.to_numeric(pd.Series(samples["sample"].values), errors="coerce")
    first = int(max(used.max() + 1 if used.notna().any() else 0, len(used)))
    if wide := samples.attrs.get("wide_columns"):
        table = pd.DataFrame(action.swapaxes(1, 2).reshape(count, -1)).reindex(columns=range(len(wide) - 1))
        table.columns = wide[:-1]
        table.insert(0, wide[-1], first + np.arange(count), allow_duplicates=True)
        return table.drop(columns="", errors="ignore")
    table = pd.DataFrame(
        {
            names["sample"][0]: np.repeat(first + np.arange(count), players),
            names["player"][0]: np.tile(proposed["player"].values, count),
        }
    )
    if len(names["action"]) == decisions:
        table[names["action"]] = action.reshape(-1, decisions)
    else:
        table = table.loc[table.index.repeat(decisions)]
        table[names["decision"]] = np.tile(proposed["decision"].values, count * players)
        table[names["action"][0]] = action.ravel()
    blank = [
        names["payoff"],
        *names["controls"],
        *names["sample"],
        names.get("cluster"),
        *(names.get("time") or []),
    ]
    table = table.dropna(how="all", subset=names["action"])
    return table.assign(**{name: np.nan for name in blank if name and name not in table})
