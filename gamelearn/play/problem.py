"""A game as it can be played: who is free, within which limits, and in which units."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.files.by_player import positions, read_owners
from gamelearn.model.game import Game, from_unit, to_unit
from gamelearn.model.predict import REACH
from gamelearn.model.schema import logged
from gamelearn.model.status import CANNOT_TELL, FAILED
from gamelearn.model.uncertainty import Uncertainty
from gamelearn.play import team
from gamelearn.play.best_responses import MOST_STARTS, BestResponses, project
from gamelearn.play.lack_of_fit import lack_of_fit
from gamelearn.play.objectives import Objectives
from gamelearn.play.space import TIE
from gamelearn.settings.play import DRAWS, FEWEST_DRAWS

PLAYS, HELD, INDIFFERENT = "plays", "held", "indifferent"
CONSTANT, UNKNOWN = "constant action", "unknown payoff"
OWNER_STARTS = 8  # most starts of the search for an owner's best response


@dataclass(frozen=True, eq=False)
class Problem:
    """Points `t` are (player, decision) in unit coordinates. Actions and payoffs are in the user's units."""

    game: Game
    limits: np.ndarray  # (player, decision, 2), in unit coordinates
    known: np.ndarray  # (player,): its payoff is known
    held: np.ndarray  # (player, decision): t where it is held, else NaN
    levels: np.ndarray  # (player, decision, level): the only values of t, if it has few; else NaN
    owner: np.ndarray  # (player,): position in `owners`
    owners: np.ndarray
    log_action: np.ndarray  # (decision,): the game is of the action's logarithm
    log_payoff: bool
    typical: np.ndarray  # (player, decision)
    open_end: np.ndarray  # (player, decision, 2): actions may go on past this limit
    uncertainty: Uncertainty | None  # none for a true game
    lack_of_fit: np.ndarray  # (player,): sd of what the fit misses along the own action
    judged: bool  # whether it is known what the samples support; release 0.1 kept no record of them
    draws: int  # of the errors, under each of which the game is solved again

    @classmethod
    def from_dataset(
        cls, dataset: xr.Dataset, owners: Any = None, uncertain: bool = True, refits: int | None = None
    ) -> Self:
        """From a game or an estimate of one replicate."""
        game = Game.from_dataset(dataset)
        known = np.isfinite(game.own).all(axis=1)
        if "status" in dataset:
            status = dataset["status"].values.ravel()
            scored = np.isfinite(dataset["r2"].values.ravel()) if "r2" in dataset else False
            known &= (status != FAILED) & ((status != CANNOT_TELL) | scored)  # else there is no fit

        def unit(name: str, default: np.ndarray) -> np.ndarray:
            """A variable over (player, decision, ...), in unit coordinates."""
            values = dataset[name].values[0] if name in dataset else default
            return np.moveaxis(to_unit(np.moveaxis(values, (0, 1), (-2, -1)), game.knots), (-2, -1), (0, 1))

        limits = np.nan_to_num(unit("action_range", game.knots[..., [0, -1]]), nan=0.5)
        kept = "reference_action" in dataset
        owner, names = read_owners(owners, game.players)
        return cls(
            game=game,
            limits=limits,
            known=known,
            held=np.full(limits.shape[:2], np.nan),
            levels=unit("action_level", limits[..., :1] + np.nan),
            owner=owner,
            owners=names,
            log_action=logged(dataset),
            log_payoff=bool(dataset.attrs.get("log_payoff")),
            typical=np.nan_to_num(unit("typical_action", from_unit(limits.mean(-1), game.knots)), nan=0.5),
            open_end=dataset["open_end"].values[0] if kept else np.zeros(limits.shape, bool),
            uncertainty=Uncertainty(dataset, game) if kept and uncertain else None,
            lack_of_fit=lack_of_fit(dataset) if kept and uncertain else np.zeros(len(known)),
            judged=kept or "status" not in dataset,
            draws=DRAWS if refits is None else max(refits, FEWEST_DRAWS),
        )

    def holding(self, hold: Mapping[Any, Any] | None, where: str = "hold") -> Self:
        """The same problem with some players' actions fixed."""
        if hold is None:
            return self
        if not hasattr(hold, "items"):
            raise InputError(f"{where}: expected {{player: action}}, not {hold!r:.80}.")
        low, high = self._user(np.clip(self._reach(), self.game.knots[..., 0], self.game.knots[..., -1]))
        actions = self.actions(self.held)
        for i, (name, value) in zip(positions(hold, self.game.players, where), hold.items(), strict=True):
            try:
                actions[i] = np.asarray(value, float).reshape(actions.shape[1])
            except (TypeError, ValueError):
                raise InputError(
                    f"{where}: expected {actions.shape[1]} number(s) for player {name!r}, not {value!r:.80}."
                ) from None
            slack = 1e-9 * (np.abs(low[i]) + np.abs(high[i]))
            if not ((low[i] - slack <= actions[i]) & (actions[i] <= high[i] + slack)).all():
                spans = ", ".join(f"[{a:g}, {b:g}]" for a, b in zip(low[i], high[i], strict=True))
                raise InputError(
                    f"{where}: {value} for player {name!r} is outside {spans}, where the game is known."
                )
            if self.game.ball and np.linalg.norm(actions[i]) > (1 + 1e-9) * (self.game.budget or 0):
                raise InputError(
                    f"{where}: {value} for player {name!r} is past the budget {self.game.budget:g}."
                )
        return replace(self, held=self.unit(actions))

    def starts(self, responses: BestResponses) -> int:
        """By default. An estimate's error soon outweighs what a longer search would find."""
        few = max(MOST_STARTS // self.held.size, 4 if responses.starts >= 8 else 2)
        return min(responses.starts, few) if self.uncertainty else responses.starts

    def outside(self, actions: np.ndarray) -> np.ndarray:
        """Which actions lie so far past the limits that the game says nothing of them."""
        low, high = self._user(self._reach())
        slack = 1e-9 * (np.abs(low) + np.abs(high))
        return ~((low - slack <= actions) & (actions <= high + slack))

    def _reach(self) -> np.ndarray:
        """(2, player, decision): the limits, and the margin past them in which the fit is still trusted."""
        low, high = (self._raw(self.limits[..., side]) for side in (0, 1))
        return np.stack([low - REACH * (high - low), high + REACH * (high - low)])

    @cached_property
    def roles(self) -> np.ndarray:
        conditions = {
            HELD: ~np.isnan(self.held[:, 0]),
            UNKNOWN: ~self.known,
            CONSTANT: (self.limits[..., 0] == self.limits[..., 1]).all(axis=1),
            INDIFFERENT: ~self.selfish.moves,
        }
        return np.select(list(conditions.values()), list(conditions), PLAYS).astype(object)

    @cached_property
    def selfish(self) -> BestResponses:
        """Where each owner seeks its own payoff."""
        return self._responses(self.owner)

    @cached_property
    def team(self) -> BestResponses:
        return self._responses(np.zeros_like(self.owner))

    @cached_property
    def unlimited(self) -> BestResponses:
        """Like `selfish`, up to the bounds."""
        region = self.selfish.region.copy()
        region[(self.limits[..., 0] < self.limits[..., 1]) & np.isnan(self.held), :2] = 0, 1
        responses = BestResponses(self.game.basis, region, self.levels, self.selfish.objectives)
        responses.moves = self.known & np.isnan(self.held[:, 0])  # also one that the fit leaves indifferent
        return responses

    def _responses(self, owner: np.ndarray) -> BestResponses:
        """A decision stays typical unless it matters to the owner and its player's payoff is known."""
        objectives = Objectives(self.game, self.known, owner, self.log_payoff)
        matters = objectives.matters
        region = np.zeros((*self.held.shape, 4))
        region[..., :2] = self.limits
        middle = self.typical
        if self.game.ball:
            low, high = np.moveaxis(self.game.knots[..., [0, -1]] / self.game.budget, -1, 0)
            region[..., 2], region[..., 3] = low, high - low
            idle = ~matters & matters.any(axis=1, keepdims=True)  # leaves the budget to those that matter
            middle = np.where(idle, to_unit(np.zeros_like(middle), self.game.knots), middle)
        is_held = ~np.isnan(self.held)
        fixed = is_held | ~matters | ~self.known[:, None]
        region[fixed, :2] = np.where(is_held, self.held, project(region, middle))[fixed, None]
        stays = (region[..., 0] == region[..., 1]).all(axis=1)
        region[stays, :, 2:] = 0
        return BestResponses(self.game.basis, region, self.levels, objectives)

    def actions(self, t: np.ndarray) -> np.ndarray:
        return self._user(self._raw(t))

    def unit(self, actions: np.ndarray) -> np.ndarray:
        raw = np.log(np.maximum(actions, 1e-300), out=actions.astype(float), where=self.log_action)
        return to_unit(raw, self.game.knots)

    def payoffs(self, t: np.ndarray) -> np.ndarray:
        """NaN where unknown."""
        fitted = np.where(self.known, self.game.payoffs(self._raw(t)[None])[0], np.nan)
        return np.exp(fitted) if self.log_payoff else fitted

    def best_responses(self, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each owner's best response to `t`, and for each player what its owner gains, on the fitted scale."""
        responses = self.selfish
        if not responses.objectives.joint.any():
            state = responses.respond(t, fine=True)
            return state.best, np.where(state.gain > TIE * responses.scale, state.gain, 0.0)
        alone = responses.unilateral(t)
        best = team.optimum(alone, min(OWNER_STARTS, self.starts(alone)), near=[t])
        return best, team.gains(alone, t, best)

    def regrets(self, t: np.ndarray, gain: np.ndarray | None = None) -> np.ndarray:
        """What each player's owner gains by its best response; NaN if the player is held or its payoff unknown."""
        gain = self.best_responses(t)[1] if gain is None else gain
        if self.log_payoff:
            gain = self.pooled(np.nan_to_num(self.payoffs(t))) * np.expm1(gain)
        return np.where(self.known & np.isnan(self.held[:, 0]), gain, np.nan)

    def payoff_units(self, t: np.ndarray) -> np.ndarray:
        """What a unit on the fitted scale is worth of each payoff."""
        return self.payoffs(t) if self.log_payoff else np.ones(len(t))

    def pooled(self, values: np.ndarray) -> np.ndarray:
        """For each player, the sum over its owner's players."""
        return np.bincount(self.owner, values)[self.owner]

    def _raw(self, t: np.ndarray) -> np.ndarray:
        return from_unit(t, self.game.knots)

    def _user(self, raw: np.ndarray) -> np.ndarray:
        return np.exp(raw, out=raw.copy(), where=self.log_action)
