"""What the estimators see of one replicate. Payoffs are read a tile of players at a time."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import xarray as xr

from gamelearn.estimate.observed.repeats import copies, first_rows
from gamelearn.model.basis import Basis
from gamelearn.model.game import to_unit
from gamelearn.model.schema import names
from gamelearn.settings.limits import TILE

FEW_POINTS = 16  # fewer joint actions, each repeated, are play at isolated equilibria: they identify nothing


class Design:
    def __init__(self, samples: xr.Dataset) -> None:
        self.samples = samples.squeeze("replicate")
        self.players = names(samples)
        self.actions: np.ndarray = self.samples["action"].transpose("sample", "player", "decision").values
        self.bounds: np.ndarray = self.samples["bounds"].values  # (player, decision, 2): the plainest knots
        if (unused := np.isnan(np.fmax.reduce(self.actions, axis=0))).any():
            self.actions = np.where(
                unused, self.bounds[..., 0], self.actions
            )  # who never acts may have payoffs
        self.budget: float | None = samples.attrs.get("budget")
        self.present = ~np.isnan(self.actions).any(axis=2).T  # (player, sample): the action is known
        self.varies = (np.fmax.reduce(self.actions, axis=0) > np.fmin.reduce(self.actions, axis=0)).any(
            axis=1
        )

    def tiles(self, block: int = 0, blocks: int = 1) -> Iterator[np.ndarray]:
        """The players' positions in each tile of one of `blocks` equal blocks."""
        count = -(-len(self.players) // TILE)
        for tile in range(count * block // blocks, count * (block + 1) // blocks):
            yield np.arange(tile * TILE, min((tile + 1) * TILE, len(self.players)))

    def payoffs(self, positions: np.ndarray) -> np.ndarray:
        """(player, sample), NaN where the payoff or the own action is missing, and in copied rows.

        No one else's payoffs are read.
        """
        values = self.samples["payoff"].isel(player=positions).transpose("player", "sample").values
        values = np.where(self.present[positions], values, np.nan)
        if self.distinct < len(self.first):
            for payoff in values:
                payoff[copies(self.first, payoff)] = np.nan
        return values

    def controls(self, position: int) -> np.ndarray:
        """A player's unpenalised columns (control, sample), centred; a missing value counts as the mean."""
        if "player_control" not in self.samples:
            return self.shared_controls
        own = self.samples["player_control"].isel(player=position).values.T
        return np.concatenate([self.shared_controls, _centred(own)])

    def control_means(self, positions: np.ndarray) -> tuple[list[str], np.ndarray]:
        """The names of those columns, and the means (player, control) that were taken out of them."""
        labels, means = [], []
        for name, dim in (("control", "covariate"), ("player_control", "player_covariate")):
            if name in self.samples:
                values = (
                    self.samples[name].isel(player=positions, missing_dims="ignore").transpose(..., "sample")
                )
                labels += list(map(str, self.samples[dim].values))
                mean = _filled(values.values.astype(float)).mean(axis=-1)
                means.append(np.broadcast_to(mean, (len(positions), values.sizes[dim])))
        return labels, np.concatenate(means, axis=1)

    def terms(self, basis: Basis, knots: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """The table of non-constant terms (term, player, sample).

        A missing action gets its player's mean terms. An action that never varies gets zeros.
        """
        samples, players, _ = self.actions.shape
        table: np.ndarray = np.empty((basis.size - 1, players, samples), dtype)
        step = max(1, 2**18 // (samples * basis.size))
        for start in range(0, players, step):
            part = slice(start, start + step)
            t = to_unit(self.actions[:, part], knots[part]).swapaxes(0, 1)
            values = np.moveaxis(basis(np.ascontiguousarray(t)), -1, 0)[1:]
            table[:, part] = values if self.present[part].all() else _filled(values)
        table[:, ~self.varies] = 0
        return table

    def obstacle(self, payoff: np.ndarray, own_columns: int) -> str:
        """Why a player with these known payoffs cannot be fitted at all, or the empty string."""
        if not len(payoff):
            return "it has no payoffs"
        if len(payoff) > 1 and payoff.min() == payoff.max():
            return "its payoff never varies"
        if len(payoff) <= own_columns + 2:
            return "it has too few samples"
        if self.distinct <= own_columns + 2 or self.distinct < min(
            FEW_POINTS, len(payoff) / 2, 2 ** self.varies.sum()
        ):
            return f"the samples repeat the same {self.distinct} joint action(s)"
        return ""

    @cached_property
    def distinct(self) -> int:
        """The number of different joint actions."""
        return len(np.unique(self.first))

    @cached_property
    def first(self) -> np.ndarray:
        """For each sample, the first one with the same joint action."""
        return first_rows(self.actions)

    @cached_property
    def shared_controls(self) -> np.ndarray:
        if "control" not in self.samples:
            return np.empty((0, len(self.actions)))
        return _centred(self.samples["control"].values.T)


def _filled(values: np.ndarray) -> np.ndarray:
    known = ~np.isnan(values)
    total = np.sum(values, axis=-1, where=known, keepdims=True)
    return np.where(known, values, total / np.maximum(known.sum(axis=-1, keepdims=True), 1))


def _centred(values: np.ndarray) -> np.ndarray:
    filled = _filled(values.astype(float))
    varies = np.ptp(filled, axis=-1, keepdims=True) > 1e-12 * np.abs(filled).max(axis=-1, keepdims=True)
    return varies * (filled - filled.mean(axis=-1, keepdims=True))  # else rounding would pass for a column
