"""A player's fit in the user's terms: coefficients of the stored basis, strengths, and how far to trust them."""

from typing import Any

import numpy as np

from gamelearn.estimate.auto.confirm import inflation, influence
from gamelearn.estimate.auto.player import Player
from gamelearn.estimate.auto.terms import JOINT, OWN
from gamelearn.estimate.variables import Z90

Z80 = 0.8416
SHAPE_COST = 12.0  # the χ² that an edge of unknown smooth shape needs, beyond twice its cost


def functions(player: Player, sources: list[int]) -> dict[str, Any]:
    """The fitted payoff as the parts of a `Game`."""
    fit, maps, kinds = player.fit, player.features.maps, player.rules.kinds
    size = maps.shape[-1]
    own, edges = np.zeros(size), np.zeros((len(sources), size, size - 1))
    pairs, joints = [], []
    constant = max(span.stop for span in fit.spans.values())
    own[0] = fit.mean[constant]
    for term, span in fit.spans.items():
        kind = kinds[term.kind]
        stored = (maps[term.anchor, kind.left].T * fit.mean[span]) @ maps[term.source, kind.right]
        # A function of the search holds some of the stored constant, so a term spills into simpler ones.
        if term.kind == OWN:
            own += stored[0]
        elif term.kind == JOINT:
            own[0] += stored[0, 0]
            edges[sources.index(term.anchor), 0] += stored[1:, 0]
            edges[sources.index(term.source), 0] += stored[0, 1:]
            pairs.append(term.sources)
            joints.append(stored[1:, 1:] * player.scale)
        else:
            own += stored[:, 0]
            edges[sources.index(term.source)] += stored[:, 1:]
    own *= player.scale
    own[0] += player.centre
    return {
        "own": own,
        "coefficient": edges * player.scale,
        "joint_source": pairs,
        "joint_coefficient": joints,
        "control_coefficient": player.scale * fit.mean[constant + 1 :] / player.control_scale,
    }


def strengths(player: Player, sources: list[int]) -> dict[str, np.ndarray]:
    """The functions are orthonormal, so an edge's strength is the length of its coefficients."""
    fit = player.fit
    live = {each: player.features.maps[each].any(axis=1) for each in [player.position, *sources]}
    member, strategic = np.zeros((len(sources), len(fit.mean))), np.zeros(len(fit.mean))
    for term, span in fit.spans.items():
        kind = player.rules.kinds[term.kind]
        for source in term.sources:  # an action of few levels has few functions
            member[sources.index(source), span] = live[term.anchor][kind.left] & live[term.source][kind.right]
        strategic[span] = (kind.left > 0) * (term.kind != JOINT)
    strength = np.sqrt(member @ fit.mean**2)
    directions = member * fit.mean / np.maximum(strength, 1e-300)[:, None]
    variance = fit.noise * np.einsum("ek,ek->e", directions @ fit.covariance, directions)
    # Shrinkage shortens the coefficients. What it took is the posterior variance across their direction.
    middle = np.sqrt(np.maximum(strength**2 + fit.noise * member @ np.diag(fit.covariance) - variance, 0))
    # That correction rests on the prior, so it is as uncertain as it is large.
    margin = Z90 * np.sqrt(
        variance * np.maximum(inflation(player, influence(player, directions)), 1) + (middle - strength) ** 2
    )
    return {
        "strength": player.scale * strength,
        "strength_low": player.scale * np.clip(middle - margin, 0, strength),
        "strength_high": player.scale * (middle + margin),
        "strategic_strength": player.scale * np.sqrt(member @ (strategic * fit.mean**2)),
        "share": np.minimum(strength**2 / player.raw[player.known].var(), 1),
    }


def quality(player: Player) -> dict[str, float]:
    fit, known = player.fit, player.known
    errors = player.held_out()[known]
    needed = (np.sqrt(2 * player.rules.edge_cost + SHAPE_COST) + Z80) ** 2
    return {
        "r2": 1 - np.mean(errors**2) / player.raw[known].var(),
        "detectable": player.scale * np.sqrt(fit.noise * np.expm1(needed / fit.free)),
    }
