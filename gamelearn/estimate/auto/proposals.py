"""Scans of the residuals, which propose the terms that are worth an exact look."""

from collections.abc import Iterator

import numpy as np

from gamelearn.estimate.auto.regression import Regression
from gamelearn.estimate.auto.terms import DETAIL, EDGE, JOINT, Kind, Term, joint
from gamelearn.estimate.constants import FEW_PLAYERS, LOWEST, WORTH
from gamelearn.estimate.scan import SCAN_VALUES, scan

ALWAYS = 2  # edges proposed however weak they look, where the fit hides much of any edge from a scan
DEPENDENT = 12  # and where samples depend on each other, which makes a scan's scores rougher
REFINED_COLUMNS = 600  # a fit with more is refined no further
ANCHORS = 3  # among many players, the strongest neighbours whose partners in a joint term are sought


def edge_terms(group: list[Regression], lowest: bool = False) -> list[list[Term]]:
    """For each player, terms of new sources; of those that show in the `lowest` orders, at a third of the cost."""
    proposed = []
    for regression, (scores, visible) in zip(group, edge_scores(group, lowest), strict=True):
        terms, cost = [], regression.rules.edge_cost
        for kind, score in enumerate(scores, EDGE):
            score[[term.source for term in regression.fit.priors if term.kind == kind]] = -np.inf
            bar = regression.rules.kinds[kind].cost + max(cost - 3 - 15 * (1 - visible), cost / 3)
            if kind > EDGE:  # for a source that shows anyway, this is a refinement, and must be worth it
                shows = scores[0] > cost
                shows[regression.fit.sources] = True
                score[shows & (score < _worthwhile(regression))] = -np.inf
            count = min(int(np.count_nonzero(score > bar)), max(8, 3 * len(regression.fit.priors)))
            if kind == EDGE:
                count = max(
                    count, ALWAYS * (visible < 0.8), DEPENDENT * (regression.errors.period is not None)
                )
            best = top(score, count) if count else []
            terms += [Term(kind, regression.position, source) for source in best]
        proposed.append(terms)
    return proposed


def edge_scores(group: list[Regression], lowest: bool = False) -> Iterator[tuple[np.ndarray, float]]:
    """For each player: rough log Bayes factors (kind of edge term, source), and the share of a typical column
    that its fit leaves visible to a scan."""
    table, kinds = group[0].features.table, [kind for kind in group[0].rules.kinds if kind.scanned]
    size = LOWEST + 1 if lowest else kinds[-1].right.max() + 1
    step = max(1, SCAN_VALUES // (size * max(size * table.shape[1], table.shape[2])))
    for start in range(0, len(group), step):
        some = group[start : start + step]
        weighted = np.stack([_rows(regression, regression.functions[:size]) for regression in some])
        for regression, products in zip(some, scan(weighted, table[: size - 1]), strict=True):
            squares = np.square(products, out=products)
            visible = (
                regression.fit.free / regression.fit.rows if table.shape[1] >= 30 else 0.0
            )  # too few to tell
            if (
                regression.errors.period is not None
            ):  # whitening leaves each kind of column a length of its own
                squares *= 0.455 / (np.median(squares, axis=2, keepdims=True) + 1e-30)  # the median of χ²
            elif visible:  # what the fit explains of all actions lowers every product alike
                sample = squares[:, :, :: 1 + table.shape[1] // 200]
                level = min(max(float(sample.sum()) / max(int(np.count_nonzero(sample)), 1), 0.2), 1.0)
                visible = min(visible, level)
                squares *= 1 / level
            scores = [
                _rough(squares[kind.left, kind.right - 1] if len(kinds) > 1 else squares, kind, size)
                for kind in kinds
            ]
            yield np.where(regression.allowed, scores, -np.inf), visible


def joint_terms(group: list[Regression]) -> list[list[Term]]:
    """For each player, joint terms of a new source: the same scan, with another player in its place."""
    table = group[0].features.table
    few, decisions = table.shape[1] <= FEW_PLAYERS, group[0].features.basis.decisions
    size = max(2, decisions)
    left = size if group[0].rules.kinds[DETAIL].scanned else 1  # functions of an anchor
    anchors = (
        [np.flatnonzero(regression.allowed).tolist() for regression in group] if few else _anchors(group)
    )
    pairs = [(at, anchor) for at, each in enumerate(anchors) for anchor in each]
    found: list[dict[Term, float]] = [{} for _ in group]
    step = max(1, SCAN_VALUES // 2 // (size * max(size * table.shape[1], table.shape[2])))
    residuals = np.array([regression.score for regression in group], np.float32)
    for start in range(0, len(pairs), step):
        owner, anchor = np.array(pairs[start : start + step]).T
        weighted = table[:left, anchor] * residuals[owner]
        weighted /= np.sqrt(np.einsum("aps,aps->ap", weighted, weighted))[..., None] + 1e-20
        products = scan(weighted, table[:size])
        energy = np.einsum("apcj,apcj->pj", products, products)
        energy[np.arange(len(anchor)), anchor] = 0
        for row, source in np.argwhere(energy > left * size + 12 + 2 * np.log(table.shape[1])).tolist():
            if group[owner[row]].allowed[[anchor[row], source]].all():
                found[owner[row]][joint(int(anchor[row]), source)] = float(energy[row, source])
    return [_likeliest(regression, each) for regression, each in zip(group, found, strict=True)]


def local_terms(regression: Regression, pairwise: bool) -> list[Term]:
    """Higher orders of the present edges, and joint terms between their sources. These need no scan."""
    sources, table, kinds = regression.fit.sources, regression.features.table, regression.rules.kinds
    if not sources or len(regression.fit.mean) > REFINED_COLUMNS:
        return []
    theirs = table[:, sources]
    found: dict[Term, float] = {}
    squares = scan(_rows(regression, regression.functions), theirs) ** 2
    for number, kind in enumerate(kinds[DETAIL:], DETAIL):
        scores = _rough(squares[kind.left, kind.right - 1], kind) - kind.cost
        found |= {
            Term(number, regression.position, source): s for source, s in zip(sources, scores, strict=True)
        }
    if not pairwise and len(sources) > 1:
        theirs = theirs[: kinds[JOINT].right[-1]]
        squares = scan(_rows(regression, theirs), theirs).transpose(0, 2, 1, 3) ** 2
        scores = _rough(squares.reshape(-1, len(sources) ** 2), kinds[JOINT]).reshape(len(sources), -1)
        scores = (scores + scores.T) / 2 - kinds[JOINT].cost
        found |= {joint(sources[a], sources[b]): scores[a, b] for a, b in np.argwhere(scores > -9) if a < b}
    # A scan sees only the part of a column that the fit has left free.
    bar = max(7 - 40 * (1 - regression.fit.free / regression.fit.rows), -4)
    bar = max(bar, _worthwhile(regression))
    found = {
        term: score for term, score in found.items() if score > bar and term not in regression.fit.priors
    }
    return sorted(found, key=lambda term: -found[term])[: max(4, len(sources))]


def partners(regression: Regression) -> list[Term]:
    """Terms of the few players that, alone and together with each neighbour, explain most of the residual."""
    table, sources = regression.features.table, regression.fit.sources
    size = max(2, regression.features.basis.decisions)
    anchors = np.vstack([regression.functions[0], *table[:size, sources]])
    energy = np.sum(scan(_rows(regression, anchors), table[:size]) ** 2, axis=(0, 1))
    energy[sources] = -np.inf
    best = top(np.where(regression.allowed, energy, -np.inf), ANCHORS)
    return [
        term
        for other in best
        for term in [Term(EDGE, regression.position, other), *(joint(other, each) for each in sources)]
    ]


def top(scores: np.ndarray, count: int) -> list[int]:
    """The positions of the highest finite scores, highest first."""
    best = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    best = best[np.argsort(-scores[best])]
    return best[np.isfinite(scores[best])].tolist()


def _worthwhile(regression: Regression) -> float:
    """However many the samples, a refinement must explain a fair part of the noise and of the payoff."""
    least = max(WORTH, regression.rules.min_share * regression.variance / regression.fit.noise / 20)
    return least * regression.fit.free / 2 - 8


def _likeliest(regression: Regression, energies: dict[Term, float]) -> list[Term]:
    present = set(regression.fit.sources)
    scores = {
        term: energy / 2 - sum(regression.rules.source_cost(s) for s in term.sources if s not in present)
        for term, energy in energies.items()
        if term not in regression.fit.priors
    }
    return sorted((term for term in scores if scores[term] > 2), key=lambda term: -scores[term])[:4]


def _anchors(group: list[Regression]) -> list[list[int]]:
    """The strongest neighbours, and a suspect: a pair with no other effect still moves the residuals' size."""
    table = group[0].features.table
    sizes = np.array([np.abs(regression.innovation) for regression in group])
    sizes -= sizes.mean(axis=1, keepdims=True)
    sizes /= np.linalg.norm(sizes, axis=1, keepdims=True) + 1e-20
    functions = np.searchsorted(group[0].features.degrees, 2, side="right")
    anchors = []
    for regression, energy in zip(
        group, np.sum(scan(sizes, table[: functions - 1]) ** 2, axis=1), strict=True
    ):
        support = regression.rules.support(regression.fit.factors)
        energy[[regression.position, *support]] = 0
        suspects = [
            source for source in top(energy, 2) if energy[source] > functions + 2 * np.log(len(energy))
        ]
        anchors.append(sorted(support, key=lambda source: -support[source])[:ANCHORS] + suspects)
    return anchors


def _rows(regression: Regression, functions: np.ndarray) -> np.ndarray:
    """The residual times each function, at unit length: its product with noise has unit variance."""
    rows = functions * regression.score.astype(np.float32)
    return rows / (np.sqrt(np.einsum("...s,...s->...", rows, rows))[..., None] + 1e-20)


def _rough(squares: np.ndarray, kind: Kind, functions: float = np.inf) -> np.ndarray:
    """Log Bayes factors from squared products (column..., source), as if the columns were orthogonal.

    They are the columns of the first `functions`.
    """
    gain, offset = kind.slab.screen
    gain = gain[:, np.maximum(kind.left, kind.right) < functions]
    squares = squares.reshape(gain.shape[1], -1)
    single = np.float32(0.47) * np.maximum(squares, np.float32(6.5)).sum(axis=0)
    single += np.float32(
        np.log(kind.slab.singles[0]) - (0.47 * 6.5) * len(squares) - 3 * np.log(len(squares) / 20)
    )
    return np.maximum((gain @ squares + offset).max(axis=0), single)
