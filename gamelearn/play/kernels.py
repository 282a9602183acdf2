"""Inner loops of play, in unit coordinates.

Given the others' actions, a player's payoff is a *field* times its own terms.
"""

from typing import NamedTuple

import numpy as np

from gamelearn.model.kernel import kernel

TIE = 1e-12  # share of a player's scale below which payoffs differ by rounding alone


class Space(NamedTuple):
    """The basis, and where each player may act: low ≤ t ≤ high and ‖offset + width·t‖ ≤ 1."""

    table: np.ndarray  # (piece, power, degree): the basis of one decision as cubic pieces
    degrees: np.ndarray  # (term, decision)
    side: int  # grid points along each decision
    grid: np.ndarray  # (point, decision)
    grid_terms: np.ndarray  # (term, point)
    region: np.ndarray  # (player, decision, 4): low, high, offset, width


class Links(NamedTuple):
    """How fields depend on others' terms. Player i has the links start[i] to start[i + 1]."""

    own: np.ndarray  # (player, term)
    scale: np.ndarray  # (player,): size of what the own action moves; 0 for a player that stays
    start: np.ndarray
    other: np.ndarray
    block: np.ndarray  # position in `blocks`; its complement (~) where the block applies transposed
    weight: np.ndarray
    blocks: np.ndarray  # (block, term, term - 1)


class State(NamedTuple):
    """Where the players are, and what each found at its last turn."""

    t: np.ndarray  # (player, decision)
    terms: np.ndarray  # (player, term)
    best: np.ndarray  # (player, decision): its best response
    gain: np.ndarray  # (player,): what that would gain
    gap: np.ndarray  # (player,): how far away it was


def scratch(space: Space) -> np.ndarray:
    """Rows for the terms and two for each decision; from the end, for slopes, points, a field and heights."""
    return np.empty((8 + 2 * space.degrees.shape[1], max(space.grid_terms.shape)))


@kernel
def _value(
    table: np.ndarray,
    degrees: np.ndarray,
    field: np.ndarray,
    t: np.ndarray,
    slope: np.ndarray,
    work: np.ndarray,
) -> float:
    """field·φ(t). It also fills in the gradient `slope`, and leaves φ(t) in work[0]."""
    pieces, decisions = len(table), len(t)
    for d in range(decisions):
        piece = min(max(int(t[d] * pieces), 0), pieces - 1)
        u = t[d] * pieces - piece
        for k in range(table.shape[2]):
            b, c, e = table[piece, 1, k], table[piece, 2, k], table[piece, 3, k]
            work[1 + 2 * d, k] = table[piece, 0, k] + u * (b + u * (c + u * e))
            work[2 + 2 * d, k] = pieces * (b + u * (2 * c + 3 * u * e))
    value = 0.0
    for a in range(len(field)):
        term = work[1, degrees[a, 0]]
        for d in range(1, decisions):
            term *= work[1 + 2 * d, degrees[a, d]]
        work[0, a] = term
        value += field[a] * term if a else 0.0  # the constant would only cost digits
    for along in range(decisions):
        total = 0.0
        for a in range(1, len(field)):
            term = field[a]
            for d in range(decisions):
                term *= work[1 + 2 * d + (d == along), degrees[a, d]]
            total += term
        slope[along] = total
    return value


@kernel
def _project(region: np.ndarray, point: np.ndarray, out: np.ndarray) -> None:
    """The nearest allowed point, by a guarded Newton search for the budget's multiplier."""
    multiplier, below, above = 0.0, 0.0, np.inf
    for _ in range(100):
        square, fall = 0.0, 0.0
        for d in range(len(point)):
            offset, width = region[d, 2], region[d, 3]
            shrink = 1 / (1 + multiplier * width**2)
            wanted = (point[d] - multiplier * width * offset) * shrink
            out[d] = min(max(wanted, region[d, 0]), region[d, 1])
            square += (offset + width * out[d]) ** 2
            if out[d] == wanted:
                fall += (width * (offset + width * wanted)) ** 2 * shrink
        if square <= 1 + 1e-14 and (multiplier == 0 or square >= 1 - 1e-14):
            return
        below, above = (multiplier, above) if square > 1 else (below, multiplier)
        multiplier += (np.sqrt(square) - 1) * square / fall
        if not below < multiplier < above:
            multiplier = min((below + above) / 2, 4 * below + 1)


@kernel
def _climb(
    space: Space, region: np.ndarray, field: np.ndarray, t: np.ndarray, precision: float, work: np.ndarray
) -> float:
    """Move `t` to the top of its hill by projected gradients with secant steps, and return the height."""
    decisions, table, degrees = len(t), space.table, space.degrees
    slope, new_slope, aim, trial = work[-1], work[-2], work[-3, :decisions], work[-4, :decisions]
    value = _value(table, degrees, field, t, slope, work)
    steepest, size = 1e-300, 0.0
    for d in range(decisions):
        steepest = max(steepest, abs(slope[d]))
    for a in range(1, len(field)):
        size += abs(field[a])
    step = min(0.3 / (space.side * steepest), 1 / size)
    for attempt in range(300):
        for d in range(decisions):
            aim[d] = t[d] + step * slope[d]
        _project(region, aim, trial)
        square = 0.0
        for d in range(decisions):
            square += (trial[d] - t[d]) ** 2
        if square == 0 or (attempt and square < precision**2):
            break
        new = _value(table, degrees, field, trial, new_slope, work)
        if new < value - 1e-14 * size or square * space.side**2 > 4:  # a long step may leap over the top
            step /= 4
            continue
        bend = 0.0
        for d in range(decisions):
            bend -= (trial[d] - t[d]) * (new_slope[d] - slope[d])
            t[d], slope[d] = trial[d], new_slope[d]
        value, step = new, min(square / bend if bend > 0 else 4 * step, 1e8 / size)
    return value


@kernel
def _best(
    space: Space,
    region: np.ndarray,
    field: np.ndarray,
    scale: float,
    t: np.ndarray,
    best: np.ndarray,
    precision: float,
    work: np.ndarray,
) -> float:
    """Climb from every high peak of the grid. Put the best response in `best`; return its gain over `t`."""
    decisions, table, degrees, grid, terms = len(t), space.table, space.degrees, space.grid, space.grid_terms
    point, heights, size = work[-5, :decisions], work[-7, : len(grid)], 0.0
    for a in range(1, len(field)):
        size += abs(field[a])
    for d in range(decisions):
        best[d] = t[d]
    if scale == 0 or size <= TIE * scale:
        return 0.0
    for g in range(len(heights)):
        heights[g] = 0.0
    for a in range(1, len(field)):
        weight = field[a]
        for g in range(len(heights)):
            heights[g] += weight * terms[a, g]
    highest, lowest = -np.inf, np.inf
    for g in range(len(heights)):
        square = 0.0
        for d in range(decisions):
            square += (region[d, 2] + region[d, 3] * grid[g, d]) ** 2
            square += 2 * ((grid[g, d] < region[d, 0]) | (grid[g, d] > region[d, 1]))
        if square > 1 + 1e-12:
            _project(region, grid[g], point)
            heights[g] = _value(table, degrees, field, point, work[-1], work)
        highest, lowest = max(highest, heights[g]), min(lowest, heights[g])
    top, floor = -np.inf, highest - 0.1 * decisions * (highest - lowest)
    for g in range(len(heights)):
        peak, stride = heights[g] >= floor, 1
        while peak and stride < len(heights):
            place = g // stride % space.side
            peak = (place == 0 or heights[g - stride] < heights[g]) and (
                place == space.side - 1 or heights[g + stride] <= heights[g]
            )
            stride *= space.side
        if peak:
            _project(region, grid[g], point)
            height = _climb(space, region, field, point, precision, work)
            if height > top:
                top = height
                for d in range(decisions):
                    best[d] = point[d]
    now, distance = _value(table, degrees, field, t, work[-1], work), 0.0
    for d in range(decisions):
        distance, point[d] = max(distance, abs(best[d] - t[d])), t[d]
    if distance * space.side > 0.25 or now > top + TIE * scale:  # in a tie, a player stays on its own hill
        height = _climb(space, region, field, point, precision, work)
        if height >= top - TIE * scale:
            top = height
            for d in range(decisions):
                best[d] = point[d]
    return max(top - now, 0.0)


@kernel
def _add_link(blocks: np.ndarray, block: int, weight: float, terms: np.ndarray, field: np.ndarray) -> None:
    if block >= 0:
        for a in range(1, len(field)):
            total = 0.0
            for c in range(len(field) - 1):
                total += blocks[block, a, c] * terms[c + 1]
            field[a] += weight * total
    else:
        block = ~block
        for a in range(len(field)):
            factor = weight * terms[a]
            for c in range(len(field) - 1):
                field[c + 1] += factor * blocks[block, a, c]


@kernel
def add_links(
    blocks: np.ndarray,
    block: np.ndarray,
    weight: np.ndarray,
    source: np.ndarray,
    target: np.ndarray,
    terms: np.ndarray,
    fields: np.ndarray,
) -> None:
    """Pass terms[source] through each link's block into fields[target]."""
    for e in range(len(block)):
        _add_link(blocks, block[e], weight[e], terms[source[e]], fields[target[e]])


@kernel
def project(region: np.ndarray, t: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(t)):
        _project(region[i], t[i], out[i])


@kernel
def evaluate(
    space: Space, t: np.ndarray, fields: np.ndarray, terms: np.ndarray, slopes: np.ndarray, work: np.ndarray
) -> None:
    """Fill in each player's terms, and the gradient of its field times them."""
    for i in range(len(t)):
        _value(space.table, space.degrees, fields[i], t[i], slopes[i], work)
        for a in range(terms.shape[1]):
            terms[i, a] = work[0, a]


@kernel
def sweep(
    space: Space, links: Links, state: State, steps: np.ndarray, precision: float, work: np.ndarray
) -> None:
    """Each player in turn goes `steps` of the way to its best response. One with no news is passed over."""
    t, terms, best, gain, gap = state
    field = work[-6, : terms.shape[1]]
    for i in range(len(t)):
        news = gap[i]
        for e in range(links.start[i], links.start[i + 1]):
            news = max(news, gap[links.other[e]])
        gap[i] = 0.0
        if links.scale[i] == 0 or news < precision:
            continue
        for a in range(len(field)):
            field[a] = links.own[i, a]
        for e in range(links.start[i], links.start[i + 1]):
            _add_link(links.blocks, links.block[e], links.weight[e], terms[links.other[e]], field)
        gain[i] = _best(space, space.region[i], field, links.scale[i], t[i], best[i], precision, work)
        for d in range(t.shape[1]):
            gap[i] = max(gap[i], abs(best[i, d] - t[i, d]))
            t[i, d] += steps[i] * (best[i, d] - t[i, d])
        _value(space.table, space.degrees, field, t[i], work[-1], work)
        for a in range(len(field)):
            terms[i, a] = work[0, a]
