"""A fitted payoff as the parts of a `Game`: coefficients of the stored basis."""

from typing import Any

import numpy as np

from gamelearn.estimate.auto import gauss_newton
from gamelearn.estimate.auto.aggregate import Aggregate, Members
from gamelearn.estimate.auto.effects import Part
from gamelearn.estimate.auto.regression import Regression
from gamelearn.estimate.auto.terms import JOINT, OWN
from gamelearn.estimate.controls import filled


def functions(parts: list[Part], sources: list[int], centre: float, scale: float) -> dict[str, Any]:
    """Of the payoff `centre` + `scale` × the sum of the parts."""
    main = parts[0].regression
    maps, controls = main.features.maps, main.controls
    own, edges = np.zeros(maps.shape[-1]), np.zeros((len(sources), maps.shape[-1], maps.shape[-1] - 1))
    pairs, joints, aggregates, shifts, constant = [], [], [], 0.0, centre
    actions = filled(main.features.design.actions[:, main.position].T)
    moderation = np.zeros((len(controls.moderators), len(actions)))
    for part in parts:
        regression, mean = part.regression, part.regression.fit.mean * scale
        for term, span in part.terms():
            kind = regression.rules.kinds[term.kind]
            stored = (maps[term.anchor, kind.left].T * mean[span]) @ maps[term.source, kind.right]
            # A function of the search holds some of the stored constant, so a term spills into simpler ones.
            if term.kind == OWN:
                own += stored[0]
            elif term.kind == JOINT:
                own[0] += stored[0, 0]
                edges[sources.index(term.anchor), 0] += stored[1:, 0]
                edges[sources.index(term.source), 0] += stored[0, 1:]
                pairs.append(term.sources)
                joints.append(stored[1:, 1:])
            else:
                own += stored[:, 0]
                edges[sources.index(term.source)] += stored[:, 1:]
        for each in part.tangents:
            powers = main.features.to_powers[main.position] @ maps[main.position]
            stored = powers.T @ gauss_newton.surface(regression, each) @ each.mix * scale
            own += stored[:, 0]
            aggregates.append(_stored(each) | {"aggregate_coefficient": stored[:, 1:]})
        for term in regression.moderated:
            if term in regression.fit.spans:
                moderation += mean[regression.fit.spans[term]].reshape(moderation.shape)
        shift, at_means = _shifts(regression)
        shifts, constant = shifts + scale * shift, constant + scale * at_means
    own[0] += constant
    result = {
        "own": own,
        "coefficient": edges,
        "joint_source": pairs,
        "joint_coefficient": joints,
        "aggregates": aggregates,
        "action_mean": actions.mean(axis=1),
    }
    if not len(controls.means):
        return result
    gains, slopes = controls.coefficients(*main.scalings)[0], moderation / (actions.std(axis=1) + 1e-300)
    return result | {
        "control_coefficient": shifts - gains * constant,  # the gain multiplies the game's constant too
        "control_gain": gains,
        "control_slope": np.array([controls.moderation(each) for each in slopes.T]).T,
    }


def shared_weights(among: Members) -> np.ndarray:
    """(sum × power, player, term): each shared sum of each power."""
    return np.einsum("gp,pct->gcpt", among.shared, _powers(among, slice(None))).reshape(
        -1, among.players, among.features.basis.size
    )


def _powers(among: Members, players: np.ndarray | slice) -> np.ndarray:
    return among.features.to_powers[players, among.curved] @ among.features.maps[players]


def _stored(each: Aggregate) -> dict[str, np.ndarray]:
    among, own = each.among, each.members < each.among.players
    loading = np.zeros(len(among.shared))
    loading[each.members[~own] - among.players] = each.weights[~own]
    return {
        "aggregate_member": each.members[own],
        "aggregate_weight": each.weights[own, None] * (each.curve @ _powers(among, each.members[own])),
        "aggregate_loading": np.outer(loading, each.curve).ravel(),
        "aggregate_range": np.array(each.range),
    }


def _shifts(regression: Regression) -> tuple[np.ndarray, float]:
    """The controls' coefficients, and the constant at their means, which leaves the residuals a mean of 0."""
    controls, errors, known = regression.controls, regression.errors, regression.known
    flat = regression.fit.mean[-len(regression.flat) :]
    effects = {}
    for at, start, stop in zip(regression.labels, errors.starts, errors.starts[1:], strict=False):
        seen, effect = errors.totals[start:stop] > 0, regression.effects[start:stop]
        effects[at] = np.full(len(controls.labels[at].slots) + 1, effect[seen].mean())
        effects[at][np.flatnonzero(seen)] = effect[seen]
    coefficients, at_means = controls.coefficients(flat[1 : 1 + len(controls.quantities)], effects)
    explained = flat[1 : 1 + len(controls.quantities)] @ controls.quantities - at_means
    explained += sum(effect[controls.labels[at].codes] for at, effect in effects.items())
    return coefficients, np.mean((regression.response - regression.signal - explained)[known])
