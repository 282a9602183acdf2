"""Inner loops of play, in unit coordinates.

Given the others' actions, a player's payoff is a *field* times its own terms. Bare kernels cannot allocate,
so these use the scratch array `work`.
"""

import numpy as np
from numpy import ndarray as Array

from gamelearn.model.kernel import bare_kernel
from gamelearn.play.space import ANCHOR, STIFFNESS, TIE, Coupling, Links, Space, State


@bare_kernel
def _copy(source: Array, target: Array) -> None:
    """A slice assignment, like most of numpy's functions, would take numba long to compile."""
    for d in range(len(source)):
        target[d] = source[d]


@bare_kernel
def _value(table: Array, degrees: Array, field: Array, t: Array, slope: Array, work: Array) -> float:
    """field·φ(t), less the proximal term. It fills in the gradient `slope`, and leaves φ(t) in work[0]."""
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
        away = t[along] - work[ANCHOR, along]
        total = -2 * work[STIFFNESS, along] * away
        value += total * away / 2
        for a in range(1, len(field)):
            term = field[a]
            for d in range(decisions):
                term *= work[1 + 2 * d + (d == along), degrees[a, d]]
            total += term
        slope[along] = total
    return value


@bare_kernel
def _project(region: Array, point: Array, out: Array) -> None:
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


@bare_kernel
def _climb(space: Space, region: Array, field: Array, t: Array, precision: float, work: Array) -> float:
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
        curvature = 0.0
        for d in range(decisions):
            curvature -= (trial[d] - t[d]) * (new_slope[d] - slope[d])
            t[d], slope[d] = trial[d], new_slope[d]
        value, step = new, min(square / curvature if curvature > 0 else 4 * step, 1e8 / size)
    return value


@bare_kernel
def _best(
    space: Space, i: int, field: Array, scale: float, t: Array, best: Array, precision: float, work: Array
) -> float:
    """Climb from every high peak of the grid. Put the best response in `best`; return its gain over `t`."""
    decisions, table, degrees, grid, terms = len(t), space.table, space.degrees, space.grid, space.grid_terms
    region, point, heights, size = space.region[i], work[-5, :decisions], work[-7, : len(grid)], 0.0
    for a in range(1, len(field)):
        size += abs(field[a])
    _copy(t, best)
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
            heights[g] -= work[STIFFNESS, d] * (grid[g, d] - t[d]) ** 2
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
                _copy(point, best)
    now, distance = _value(table, degrees, field, t, work[-1], work), 0.0
    for d in range(decisions):
        distance, point[d] = max(distance, abs(best[d] - t[d])), t[d]
    if distance * space.side > 0.25 or now > top + TIE * scale:  # in a tie, a player stays on its own hill
        height = _climb(space, region, field, point, precision, work)
        if height >= top - TIE * scale:
            top = height
            _copy(point, best)
    return max(top - now, 0.0)


@bare_kernel
def _best_level(
    space: Space, i: int, field: Array, scale: float, t: Array, best: Array, work: Array
) -> float:
    """Try every combination of levels, with the other decisions climbing from `best`."""
    counts, point, start, region = (
        space.counts[i],
        work[-10, : len(t)],
        work[-11, : len(t)],
        work[-11 - len(t) : -11],
    )
    _copy(best, start)
    for d in range(len(t)):
        _copy(space.region[i, d], region[d])
    now, top, combinations = _value(space.table, space.degrees, field, t, work[-1], work), -np.inf, 1
    for count in counts:
        combinations *= max(count, 1)
    for combination in range(combinations):
        stays = True
        for d in range(len(t)):
            point[d] = start[d]
            if counts[d]:
                combination, level = divmod(combination, counts[d])
                point[d] = region[d, 0] = region[d, 1] = space.levels[i, d, level]
                stays &= point[d] == t[d]
        height = _climb(space, region, field, point, 1e-11, work) + stays * TIE * scale / 2
        if height > top:
            top = height
            _copy(point, best)
    return max(top - now, 0.0)


@bare_kernel
def _add_link(blocks: Array, block: int, weight: float, terms: Array, field: Array) -> None:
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


@bare_kernel
def add_links(
    blocks: Array, block: Array, weight: Array, source: Array, target: Array, terms: Array, fields: Array
) -> None:
    """Pass terms[source] through each link's block into fields[target]."""
    for e in range(len(block)):
        _add_link(blocks, block[e], weight[e], terms[source[e]], fields[target[e]])


@bare_kernel
def project(region: Array, t: Array, out: Array) -> None:
    for i in range(len(t)):
        _project(region[i], t[i], out[i])


@bare_kernel
def evaluate(space: Space, t: Array, fields: Array, terms: Array, slopes: Array, work: Array) -> None:
    """Fill in each player's terms, and the gradient of its field times them."""
    for i in range(len(t)):
        _value(space.table, space.degrees, fields[i], t[i], slopes[i], work)
        for a in range(terms.shape[1]):
            terms[i, a] = work[0, a]


@bare_kernel
def sweep(
    space: Space,
    links: Links,
    sums: Coupling,
    state: State,
    steps: Array,
    precision: float,
    changes: Array,
    work: Array,
) -> None:
    """Each player in turn goes `steps` of the way to its best response. One whose inputs have not moved is passed over."""
    t, terms, best, gain, gap, order = state
    start, row, inside, weight, sum_row, sum_inside, loading, gradient, curvature, stiffness = sums
    field, slots = work[-6, : terms.shape[1]], gradient.shape[1]
    shift, turn = changes[0], changes[1]  # of each row's level, and of its owner's slope in it
    for i in order:
        moved = gap[i]
        for e in range(links.start[i], links.start[i + 1]):
            moved = max(moved, gap[links.other[e] % len(t)])
        gap[i] = 0.0
        if links.scale[i] == 0 or moved < precision:
            continue
        for a in range(len(field)):
            field[a] = links.own[i, a]
            for slot in range(slots):
                field[a] += gradient[i, slot, a] * shift[i * slots + slot]
                for g in range(loading.shape[2]):
                    field[a] += gradient[i, slot, a] * loading[i, slot, g] * shift[sum_row[i, g]]
            for e in range(start[i], start[i + 1]):
                field[a] += turn[inside[e]] * weight[e, a]
        for e in range(links.start[i], links.start[i + 1]):
            _add_link(links.blocks, links.block[e], links.weight[e], terms[links.other[e]], field)
        levels = 0
        for d in range(t.shape[1]):
            work[ANCHOR, d], work[STIFFNESS, d] = t[i, d], stiffness[i, d]
            levels += space.counts[i, d]
        gain[i] = _best(space, i, field, links.scale[i], t[i], best[i], precision, work)
        if levels:
            gain[i] = _best_level(space, i, field, links.scale[i], t[i], best[i], work)
        for d in range(t.shape[1]):
            gap[i] = max(gap[i], abs(best[i, d] - t[i, d]))
            whole = space.counts[i, d] and steps[i]  # there is nothing between levels
            t[i, d] = best[i, d] if whole else t[i, d] + steps[i] * (best[i, d] - t[i, d])
        _value(space.table, space.degrees, field, t[i], work[-1], work)
        for a in range(len(field)):
            change, terms[i, a] = work[0, a] - terms[i, a], work[0, a]
            for e in range(start[i], start[i + 1]):
                shift[row[e]] += weight[e, a] * change
                turn[inside[e]] -= curvature[inside[e]] * weight[e, a] * change
            for slot in range(slots):
                turn[i * slots + slot] += gradient[i, slot, a] * change
                for g in range(loading.shape[2]):
                    turn[sum_inside[i, g]] += loading[i, slot, g] * gradient[i, slot, a] * change
