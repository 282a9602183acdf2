"""What the estimators see of one replicate. Payoffs are read a tile of players at a time."""

from collections.abc import Iterator
from functools import cached_property
from math import prod

import numpy as np
import xarray as xr

from gamelearn.estimate.constants import RECURRENCE
from gamelearn.estimate.controls import Controls, filled
from gamelearn.estimate.mistyped import mistyped
from gamelearn.estimate.repeats import copies, first_rows
from gamelearn.model.basis import Basis
from gamelearn.model.game import to_unit
from gamelearn.model.schema import names
from gamelearn.settings.limits import TILE

FEW_POINTS = 16  # fewer joint actions, each repeated, are play at isolated equilibria: they identify nothing


class Design:
    """If `screened`, a mistyped action counts as missing, and does not stretch the bounds."""

    def __init__(self, samples: xr.Dataset, screened: bool = False) -> None:
        self.samples = samples.squeeze("replicate")
        self.players = names(samples)
        self.actions: np.ndarray = self.samples["action"].transpose("sample", "player", "decision").values
        self.bounds: np.ndarray = self.samples["bounds"].values  # (player, decision, 2): the plainest knots
        if screened and (wrong := mistyped(self.actions)).any():
            whole, self.actions = _range(self.actions), np.where(wrong, np.nan, self.actions)
            self.bounds = np.where(
                np.abs(whole - _range(self.actions)) > 0, _range(self.actions), self.bounds
            )
        if (unused := np.isnan(np.fmax.reduce(self.actions, axis=0))).any():
            self.actions = np.where(
                unused, self.bounds[..., 0], self.actions
            )  # who never acts may have payoffs
        self.budget: float | None = samples.attrs.get("budget")
        self.present = ~np.isnan(self.actions).any(axis=2).T  # (player, sample): the action is known
        self.incomplete = not self.present.all()
        if not self.incomplete:  # then it needs no memory
            self.present = np.broadcast_to(True, self.present.shape)
        self.varies = (np.fmax.reduce(self.actions, axis=0) > np.fmin.reduce(self.actions, axis=0)).any(
            axis=1
        )
        self._varying = int(self.varies.sum())

    def tiles(self, block: int = 0, blocks: int = 1) -> Iterator[np.ndarray]:
        """The players' positions in each tile of one of `blocks` equal blocks."""
        count = -(-len(self.players) // TILE)
        for tile in range(count * block // blocks, count * (block + 1) // blocks):
            yield np.arange(tile * TILE, min((tile + 1) * TILE, len(self.players)))

    def payoffs(self, positions: np.ndarray) -> np.ndarray:
        """(player, sample), NaN where the payoff or the own action is missing, and in copied rows.

        No one else's payoffs are read.
        """
        values = self.samples.variables["payoff"].isel(player=positions).transpose("player", "sample").values
        values = np.where(self.present[positions], values, np.nan)
        if self.distinct < len(self.first) and not self.is_matrix_game:
            for position, payoff in zip(positions, values, strict=True):
                payoff[copies(self._first_with_controls(position), payoff)] = np.nan
        return values

    def _first_with_controls(self, position: int) -> np.ndarray:
        if not self.controls.names:
            return self.first
        own = self.controls.of(position)
        return first_rows(np.vstack([self.first, own.quantities, *(label.codes for label in own.labels)]).T)

    @cached_property
    def is_matrix_game(self) -> bool:
        """Whether every combination of a few levels was played often. Exact payoffs then recur without being copies."""
        if self.distinct >= min(FEW_POINTS, len(self.first) / RECURRENCE[0]):
            return False
        points = self.actions[np.unique(self.first)].reshape(self.distinct, -1)
        levels = 1 + np.sum(np.diff(np.sort(points, axis=0), axis=0) > 0, axis=0)
        return prod(levels.tolist()) <= self.distinct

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
            table[:, part] = values if self.present[part].all() else filled(values)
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
        # Every combination of a few levels is an experiment, however few they are.
        if self.distinct < min(
            max(own_columns + 3, min(FEW_POINTS, len(payoff) / 2)), 2 ** min(max(self._varying, 1), 64)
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
    def spreads(self) -> np.ndarray:
        """The sd of each player's first decision."""
        spreads = []
        for tile in self.tiles():
            first = filled(self.actions[:, tile, 0].T)
            size = np.ptp(first, axis=1) + 1e-300
            spreads.append(size * ((first - first[:, :1]) / size[:, None]).std(axis=1))
        return np.concatenate(spreads)

    @cached_property
    def controls(self) -> Controls:
        return Controls(self.samples)


def _range(actions: np.ndarray) -> np.ndarray:
    return np.stack([np.fmin.reduce(actions), np.fmax.reduce(actions)], axis=-1)
