"""Fits tiles of players: search, confirm, settle who an edge belongs to, and report."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from gamelearn.estimate.auto import crowd, noise, summary, twins
from gamelearn.estimate.auto.confirm import confirm
from gamelearn.estimate.auto.features import Features
from gamelearn.estimate.auto.habits import Habits
from gamelearn.estimate.auto.knowledge import Knowledge
from gamelearn.estimate.auto.player import Player
from gamelearn.estimate.auto.search import MOST_COLUMNS, Search
from gamelearn.estimate.auto.stepwise import Rules
from gamelearn.estimate.auto.terms import EDGE, make_kinds
from gamelearn.estimate.observed.guard import Guard, Guarded
from gamelearn.model.status import CANNOT_TELL, FITTED, NO_NEIGHBORS
from gamelearn.settings.estimator import EstimatorSettings

GROUP_VALUES = 2**20  # most samples, summed over the players that are searched together
MIN_SHARE = 3e-4
TEMPER = 0.7  # of the log odds: a factor takes the other terms as given, which overstates it
BLIND = 0.7  # a player has no neighbours only if an edge of this many payoff sd would have been found


class Auto:
    def __init__(self, features: Features, settings: EstimatorSettings, habits: Habits) -> None:
        self.features, self.design, self.settings, self.habits = features, features.design, settings, habits
        self.basis, self.knots = features.basis, features.knots
        self.knowledge = Knowledge(settings, self.design.players)
        self.kinds = make_kinds(features.degrees, features.basis.decisions, habits.rough, habits.wide)
        if habits.slab is not None:
            self.kinds[EDGE] = replace(self.kinds[EDGE], slab=habits.slab)
        self.min_share = MIN_SHARE if settings.min_share is None else settings.min_share
        self.guard = Guard(self.design)
        self._guarded: dict[int, Guarded] = {}

    def fit(self, tile: np.ndarray) -> list[dict[str, Any]]:
        step = max(1, GROUP_VALUES // len(self.design.actions))
        return [each for start in range(0, len(tile), step) for each in self._fit(tile[start : start + step])]

    def question(self, positions: np.ndarray) -> tuple[np.ndarray, list[set[int]], list[np.ndarray]]:
        """For each player: its payoffs (NaN where unused), its known sources, and who may be a source."""
        known = [self.knowledge.known.get(position, set()) for position in positions]
        return (
            self.design.payoffs(positions),
            known,
            [self.knowledge.allowed(position) for position in positions],
        )

    def search(self, positions: np.ndarray) -> tuple[dict[int, Player], dict[int, str]]:
        """By position: the players that can be fitted, with their terms chosen; and notes."""
        players, notes = {}, {}
        alike = twins.twins_of(self.features, positions.tolist())
        for position, payoff, given, possible in zip(
            positions.tolist(), *self.question(positions), strict=True
        ):
            known = payoff[~np.isnan(payoff)]
            notes[position] = self.design.obstacle(known, len(self.design.controls(position)) + 3)
            if notes[position]:
                continue
            allowed = possible & self.design.varies
            given = {source for source in given if allowed[source]}
            same = [
                other
                for other, correlation in alike[position].items()
                if correlation > twins.SAME
                and allowed[other]
                and other not in given
                and not self.guard.differ(position, other)
            ]
            if same:
                allowed[same] = False
                notes[position] = f"the action of {self._names(same)} cannot be told from its own"
            payoff, allowed, blind, _ = self._guarded[position] = self.guard(position, payoff, given, allowed)
            notes[position] = notes[position] or blind
            if self.design.distinct < len(payoff) and not len(self.design.controls(position)):
                means = noise.averaged(payoff, self.design.first)
                payoff = payoff if means is None else means
                known = payoff[~np.isnan(payoff)]
            cost = self.habits.edge_cost(int(allowed.sum()) - len(given), len(known))
            rules = Rules(self.kinds, cost, given, max(len(given) + 1, len(known) // 4), self.min_share)
            players[position] = Player(self.features, position, payoff, allowed, rules)
        Search(self.habits.in_degree, bool(self.settings.pairwise)).run([*players.values()])
        return players, notes

    def _fit(self, positions: np.ndarray) -> list[dict[str, Any]]:
        players, notes = self.search(positions)
        sources = {source for player in players.values() for source in player.fit.sources}
        alike = twins.twins_of(self.features, sorted(sources))
        return [
            self._result(players[position], alike, notes[position])
            if position in players
            else self._unfitted(position, notes[position])
            for position in positions.tolist()
        ]

    def _result(self, player: Player, alike: dict[int, dict[int, float]], note: str) -> dict[str, Any]:
        doubts = twins.resolve(player, alike)
        support = confirm(player)
        odds = self.habits.log_odds(int(player.allowed.sum()))
        confidence = {
            source: 1.0 if source in player.rules.known else expit(TEMPER * (factor + odds))
            for source, factor in support.items()
        }
        doubts = {source: chances for source, chances in doubts.items() if source in support}
        notes, ambiguous = [note] if note else [], set()
        for source, chances in doubts.items():
            confidence |= {other: confidence[source] * chance for other, chance in chances.items()}
            ambiguous |= set(chances)
            between = self._names(list(chances)) if chances else f"more than {twins.MOST_TWINS} players"
            notes.append(f"the source of an edge is ambiguous between {between}, who act alike")
        if doubts:
            twins.share(player, doubts)

        sources, quality = sorted(player.fit.sources), summary.quality(player)
        if len(sources) >= player.rules.most_sources or len(player.fit.mean) >= MOST_COLUMNS:
            notes.append("it may have more neighbours than can be fitted")
        spread = player.scale * player.response[player.known].std()
        if not sources and player.searchable and quality["detectable"] > BLIND * spread:
            notes.append(
                "the samples are too few: even an edge with half of the payoff's variance could hide"
            )
        if player.searchable and crowd.is_crowded(player):
            notes.append("many players seem to move it, each too little to be named")
        status = FITTED if sources else CANNOT_TELL if notes else NO_NEIGHBORS
        if not self.design.varies[player.position]:
            notes.append("its action never varies, so nothing is known of its best response")
        return {
            "source": sources,
            **summary.functions(player, sources),
            **self._guarded.pop(player.position).widened(summary.strengths(player, sources), sources),
            "confidence": [confidence[source] for source in sources],
            "ambiguous": np.isin(sources, list(ambiguous)).astype(int),
            **quality,
            "status": status,
            "reason": "; ".join(notes),
            "samples_used": int(player.known.sum()),
        }

    def _unfitted(self, position: int, reason: str) -> dict[str, Any]:
        payoff, size = self.design.payoffs(np.array([position]))[0], self.features.basis.size
        known = payoff[~np.isnan(payoff)]
        none = dict.fromkeys(("strength", "strength_low", "strength_high", "strategic_strength", "share"), ())
        return none | {
            "source": [],
            "own": np.eye(size)[0] * (known.mean() if len(known) else np.nan),
            "coefficient": [],
            "confidence": [],
            "ambiguous": np.empty(0, int),
            "control_coefficient": np.zeros(len(self.design.controls(position))),
            "r2": np.nan,
            "detectable": np.nan,
            "status": CANNOT_TELL,
            "reason": reason,
            "samples_used": len(known),
        }

    def _names(self, positions: list[int]) -> str:
        names = sorted(self.design.players[positions])
        return " and ".join(map(repr, names[:3])) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
