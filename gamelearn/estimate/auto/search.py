"""Chooses the terms of a group of players, who share each scan."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from gamelearn.estimate.auto import crowd, messages, proposals
from gamelearn.estimate.auto.player import Fit, Player
from gamelearn.estimate.auto.terms import EDGE, JOINT, Term, joint

ROUNDS = 12
MOST_COLUMNS = 2500  # of one player's terms
HARD = 0.12  # the unexplained share of variance from which edges may be hiding each other
SAMPLES_PER_EDGE = 80  # with more, they cannot
TANGLE = 5  # most neighbours of a player for whom all joint terms are tried at once


@dataclass(frozen=True)
class Search:
    in_degree: float  # expected
    pairwise: bool

    def run(self, players: list[Player]) -> None:
        for player in players:
            player.reweigh(uneven=False, slack=2)  # most of the errors are still edges
            if known := [Term(EDGE, player.position, source) for source in sorted(player.rules.known)]:
                player.accept(player.select(player.fit.priors | player.vague(known), [], np.inf))
                player.reweigh(uneven=False)
        self._rounds(players, first=True)
        self._rounds([player for player in players if _join_crowd(player)], first=False)
        hard = [player for player in players if self._is_hard(player)]
        self._restart(hard)
        for player in hard:
            player.reweigh(uneven=True)
        self._rounds([player for player in hard if player.stale], first=False)
        for _ in range(0 if self.pairwise else 3):
            players = [player for player in players if _is_tangled(player) and _untangle(player)]
            self._rounds(players, first=False)

    def _is_hard(self, player: Player) -> bool:
        fit = player.fit
        few = fit.rows < SAMPLES_PER_EDGE * max(self.in_degree, len(fit.sources))
        return player.searchable and few and fit.noise > HARD * player.unexplained

    def _rounds(self, players: list[Player], first: bool) -> None:
        """Scan and select until no player's terms change."""
        for turn in range(ROUNDS):
            thorough = turn > 0 or not first  # until the plain edges are in, other terms would not show
            offers: dict[Player, list[Term]] = {player: [] for player in players}
            if scanned := [player for player in players if player.searchable]:
                offers |= zip(scanned, proposals.edge_terms(scanned), strict=True)
            if thorough and scanned and not self.pairwise:
                for player, terms in zip(scanned, proposals.joint_terms(scanned), strict=True):
                    offers[player] += terms
            changed = []
            for player, terms in offers.items():
                before = player.fit
                if thorough or not player.searchable:
                    terms += proposals.local_terms(player, self.pairwise)
                if player.stale or (terms and len(before.mean) < MOST_COLUMNS):
                    player.accept(player.select(before.priors, terms, before.noise))
                    if turn < ROUNDS - 1:
                        # Edges yet to be found look like uneven noise, and weights would hide them for good.
                        player.reweigh(uneven=not (first and self._is_hard(player)))
                grown = set(player.fit.sources) - set(before.sources) or player.fit.noise < 0.8 * before.noise
                if grown or player.stale or (player.searchable and not thorough):
                    changed.append(player)
            players = changed

    def _restart(self, players: list[Player]) -> None:
        """Start again from message passing, and keep what is better."""
        scanned = proposals.edge_scores(players) if players else []
        for player, (scores, _) in zip(players, scanned, strict=True):
            fit = player.fit
            scores[0, fit.sources] = 1e9
            in_degree = max(self.in_degree, len(fit.sources))
            likely = messages.start(player, proposals.top(scores[0], messages.CANDIDATES), in_degree)
            if likely.keys() <= fit.priors.keys():
                continue
            kept = {
                term: prior
                for term, prior in fit.priors.items()
                if player.rules.known.issuperset(term.sources)
            }
            _keep_if_better(player, player.select(likely | kept, fit.priors, np.inf))


def _join_crowd(player: Player) -> bool:
    """Start again with many weak edges, if there seem to be such. Returns whether that helped."""
    if not (player.searchable and crowd.is_crowded(player)) or not (priors := crowd.start(player)):
        return False
    fit = player.select(player.fit.priors | priors, [], np.inf)
    # An edge's cost assumes that edges are few, so it is no guide here.
    return _keep_if_better(player, fit, anyway=fit.noise < player.fit.noise / 2)


def _is_tangled(player: Player) -> bool:
    """Whether joint terms may be hiding each other."""
    fit = player.fit
    few = len(fit.sources) <= TANGLE and fit.rows < SAMPLES_PER_EDGE * len(fit.sources)
    joined = any(term.kind == JOINT for term in fit.priors)
    joined |= (
        len(fit.sources) <= 2 and fit.noise > 2 * HARD * player.unexplained
    )  # cheap enough to try anyway
    return player.searchable and few and joined and fit.noise > HARD / 4 * player.unexplained


def _untangle(player: Player) -> bool:
    """Start again with likely partners that act together with every neighbour. Returns whether that helped."""
    partners = proposals.partners(player)
    pairs = combinations(partners[:3], 2) if len(player.fit.sources) <= 2 else ()
    for more in [*combinations(partners, 1), *pairs]:
        sources = [*player.fit.sources, *more]
        terms = [Term(EDGE, player.position, source) for source in sources]
        terms += [joint(*pair) for pair in combinations(sources, 2)]
        if _keep_if_better(
            player, player.select(player.vague([player.own, *terms]), player.fit.priors, np.inf)
        ):
            return True
    return False


def _keep_if_better(player: Player, fit: Fit, anyway: bool = False) -> bool:
    better = fit.priors.keys() != player.fit.priors.keys() and fit.log_posterior > player.fit.log_posterior
    if better or anyway:
        player.accept(fit)
        player.stale = True
    return better or anyway
