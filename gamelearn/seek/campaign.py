"""One search in one simulator: plan a round, ask it, and at the end make the result."""

import sys
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.files.checksums import digest
from gamelearn.files.conditions import read_conditions
from gamelearn.samples.answers import Answers, ending, searches
from gamelearn.samples.dataset import from_arrays
from gamelearn.samples.simulator import Simulator
from gamelearn.seek import graph, results
from gamelearn.seek.conditions import Portfolio
from gamelearn.seek.goal import Goal
from gamelearn.seek.ledger import Ledger


class Campaign:
    def __init__(self, simulator: Simulator, owners: Any, baseline: Any, seed: int, replicate: int) -> None:
        self.simulator, self.settings = simulator, simulator.settings
        settings, bounds = self.settings, np.array(self.settings.box())
        stakes = settings.precision, owners, baseline, seed, replicate
        self.goal = Goal(str(settings.seek), settings.players, bounds, *stakes)
        self.conditions, self.weights = read_conditions(settings.conditions)
        for name in self.conditions[0].keys() & {*settings.parameters, *results.RESERVED}:
            raise InputError(f"conditions: {name!r} is already the name of a parameter or of a result.")
        self.stakes = digest([self.goal.task.owner.tolist(), self.goal.task.baseline.tolist()])
        name = f"{self.stakes}-{digest(sorted(map(digest, self.conditions)))}"
        self.ledger = Ledger(searches(settings, simulator.folder, seed, replicate) / name, ending(settings))
        self.actions, self.payoffs = np.zeros((0, *bounds.shape[:2])), np.zeros((0, len(bounds)))
        self.which = np.zeros(0, int)  # the condition of each answer
        self.calls, self.budget, self.open = 0, settings.samples, np.arange(len(self.conditions))
        self.progress: list[list[float]] = []
        self._memo: dict = {}

    def run(
        self, worker: int = 0, workers: int = 1, *, loud: bool = False, stop: int | None = None
    ) -> "Campaign":
        """Ask until the answer is checked or the budget is spent. Each worker first takes its share of a round.

        With `stop`, it returns after the round that reaches so many calls.
        """
        number = 0
        while planned := self.ledger.round(
            number, partial(self._plan, number), spent=self.calls >= self.budget
        ):
            self.progress += [planned["before"]] if self.calls and number else []
            room = self.budget - self.calls if number else None
            which = np.array([self.conditions.index(each) for each in planned["condition"][:room]], int)
            batch = np.array(planned["action"][:room]).reshape(-1, *self.actions.shape[1:])
            if loud and number:
                print(
                    f"Round {number}: calls {self.calls + 1} to {self.calls + len(batch)}.", file=sys.stderr
                )
            shares = np.array_split(np.arange(len(batch)), workers)
            for share in [*range(worker, workers), *range(worker)] if workers > 1 else ():
                with self.ledger.claim(1 + number * workers + share) as free:
                    if free:
                        self._ask(which[shares[share]], batch[shares[share]])
            self.payoffs = np.concatenate([self.payoffs, self._ask(which, batch)])
            self.actions, self.which = np.concatenate([self.actions, batch]), np.r_[self.which, which]
            self.calls += len(batch) if number or self.settings.conditions else 0
            if not number:
                self._make_room()
            self._require_answers()
            if stop is not None and self.calls >= stop:
                break
            number += 1
        return self

    def samples(self) -> xr.Dataset:
        """The answers; of several conditions, those of the one that was asked most."""
        chosen = np.bincount(self.which).argmax()
        rows, box = self.which == chosen, tuple(np.moveaxis(self.goal.bounds, -1, 0))
        samples = from_arrays(
            self.actions[rows],
            self.payoffs[rows],
            self.goal.players,
            box,
            time=False,
            replicate=self.goal.replicate,
        )
        where = ", ".join(f"{name} {value}" for name, value in self.conditions[chosen].items())
        notes = [f"The graph is that of the condition with the most calls: {where}."] if where else []
        return samples.assign_attrs(notes=notes)

    def solution(self) -> xr.Dataset:
        if np.isnan(self.payoffs).all():
            raise InputError(f"The simulator gave no payoff at any of {len(self.payoffs):,} joint actions.")
        if self.goal.seek == "graph":
            estimate, unsettled = graph.settled(self.samples(), self.goal.task)
            found, standing = results.graph(self.goal, estimate, unsettled), [self.calls, unsettled, np.nan]
        else:
            portfolio, standing = self._portfolio(), self._standing()
            each = [
                results.point(self.goal, portfolio.advice(k), self.actions[self.which == k])
                for k in range(len(self.weights))
            ]
            found = (
                results.lookup(each, self.conditions, self.weights, self.which)
                if self.settings.conditions
                else each[0]
            )
        history = results.history(self.goal, np.array([*self.progress, standing]), self.actions, self.payoffs)
        return found.merge(history, combine_attrs="drop_conflicts", compat="override", join="outer")

    def _ask(self, which: np.ndarray, batch: np.ndarray) -> np.ndarray:
        payoffs = np.empty(batch.shape[:2])
        for k in np.unique(which):
            payoffs[which == k] = self.simulator.payoffs(batch[which == k], self.conditions[k])
        return payoffs

    def _plan(self, number: int) -> dict | None:
        if not number:
            return self._earlier()
        goal, room = self.goal, self.budget - self.calls
        if goal.seek == "graph":
            standing = [
                self.calls,
                graph.settled(self.samples(), goal.task)[1] if len(self.which) else 1,
                np.nan,
            ]
            batches = (
                {0: graph.design(goal.task, len(self.which))[:room]} if standing[1] > goal.tolerance else {}
            )
        else:
            standing, batches = self._standing(), self._portfolio().within(room, self.open)
        rows = [
            (self.conditions[k], action.tolist()) for k, x in batches.items() for action in goal.outside(x)
        ]
        return _round(rows) | {"before": standing} if rows else None

    def _earlier(self) -> dict:
        """Round 0 has been bought already: a fixed design, or what a search among other conditions asked of these."""
        if not self.settings.conditions:
            design = Answers(self.settings, self.simulator.folder, self.goal.seed, self.goal.replicate)
            return _round([({}, action) for action in design.actions().tolist()])
        rounds = self.ledger.others(f"{self.stakes}-*")
        rows = (row for one in rounds for row in zip(one["condition"], one["action"], strict=True))
        return _round(list({digest(row): row for row in rows if row[0] in self.conditions}.values()))

    def _make_room(self) -> None:
        """Where earlier conditions have used up the budget, new ones still get their share, and only they."""
        new = np.setdiff1d(self.open, self.which)
        share = self.budget * len(new) // len(self.open)
        if self.budget - self.calls < share:
            self.budget, self.open = self.calls + share, new

    def _portfolio(self) -> Portfolio:
        x = self.goal.inside(self.actions)
        return Portfolio(self.goal.task, self.weights, self.which, x, self.payoffs, self._memo)

    def _standing(self) -> list[float]:
        """The calls, and as weighted means the best calls' expected regret and total."""
        each = list(map(self._portfolio().advice, range(len(self.weights))))
        known = np.array([advice.ready for advice in each]) * self.weights
        if not known.any():
            return [self.calls, np.nan, np.nan]
        regret = np.average([advice.regret if advice.ready else 0 for advice in each], weights=known)
        totals = [np.nansum(advice.y[advice.best]) if len(advice.usable) else np.nan for advice in each]
        return [self.calls, float(regret), float(self.weights @ totals)]

    def _require_answers(self) -> None:
        self.simulator.require_answers()
        silent = np.isnan(self.payoffs).all(0)
        if len(self.payoffs) >= 3 * self.goal.task.opening and silent.any() and self.goal.seek != "graph":
            raise InputError(
                f"The payoff of player {self.goal.players[silent.argmax()]!r} is NaN in all {len(self.payoffs):,} "
                "calls so far. Give it a payoff, or `bounds` and a `baseline` at which it has one."
            )


def _round(rows: list[tuple[dict, list]]) -> dict:
    return {"condition": [row[0] for row in rows], "action": [row[1] for row in rows]}
