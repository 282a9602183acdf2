"""The surrogates' mean, and best responses to it. Moving one coordinate updates only what it touches."""

from typing import Any, NamedTuple

import numpy as np

from gamelearn.model.kernel import kernel

# Compiled code keeps the constants that it saw, so these cannot stand in another file.
CURVE, DEGREE, POWERS = 3, 4, 3  # the degrees of a neighbour's curve, the own action and the aggregate
NARROW = 32  # how many times faster the narrow kernel falls off, in squared distance


class Means(NamedTuple):
    """The surrogates of all players."""

    x: np.ndarray  # (coordinate, row): where the kernels sit
    weights: np.ndarray  # (coordinate, player, kind): in the aggregate, its correction, and each own slope
    link: np.ndarray  # (player, own term, power): the payoff, then its slope in the correction
    frame: (
        np.ndarray
    )  # (player, 3): the payoff's mean, its scale, and the least range that is not indifference
    metric: np.ndarray  # (coordinate, player): its weight in the kernels' distance
    dual: np.ndarray  # (player, kernel, row)


class Point(NamedTuple):
    """A joint action, with the sums that its payoffs are made of."""

    x: np.ndarray  # (coordinate,)
    sums: np.ndarray  # (player, 2 + decision): the aggregate, its correction, and each own slope
    apart: np.ndarray  # (player, 2, row): squared distances in the own action, and in the others'
    rest: np.ndarray  # (player,): the kernels' part of the payoff


@kernel
def smooth(square: Any) -> Any:
    """The rational quadratic kernel."""
    return 1 / (1 + square)


@kernel
def rough(square: Any) -> Any:
    """A mixture of Matérn 3/2 kernels over their length."""
    d = 2 * np.sqrt(np.abs(square))
    return (1 + 3 * d) / ((1 + d) * (1 + d) * (1 + d))


@kernel
def warp(x: Any) -> Any:
    """Stretches the ends of the range, where payoffs tend to change fastest."""
    return np.log((0.1 + x) / (1.1 - x)) / np.log(121)


@kernel
def legendre(x: Any) -> Any:
    """The degrees 1 to 4, orthonormal on [0, 1]."""
    v = 2 * x - 1
    w = v * v
    return (
        3**0.5 * v,
        5**0.5 * (1.5 * w - 0.5),
        7**0.5 * v * (2.5 * w - 1.5),
        (13.125 * w - 11.25) * w + 1.125,
    )


@kernel
def _rest(m: Means, p: Point, i: int, j: int, to: float) -> float:
    """The kernels' part of player `i`'s payoff, were coordinate `j` moved."""
    new, old = warp(to), warp(p.x[j])
    total, step, middle = 0.0, m.metric[j, i] * (new - old), new + old
    mine = 1.0 if j // (p.sums.shape[1] - 2) == i else 0.0
    for row in range(m.x.shape[1]):
        change = step * (middle - 2 * m.x[j, row])
        own, joint = p.apart[i, 0, row] + mine * change, p.apart[i, 0, row] + p.apart[i, 1, row] + change
        total += m.dual[i, 0, row] * smooth(own * NARROW) + m.dual[i, 1, row] * rough(own)
        total += m.dual[i, 2, row] * smooth(joint) + m.dual[i, 3, row] * rough(joint)
        total += m.dual[i, 4, row] * smooth(own)
    return total


@kernel
def _link(c: np.ndarray, i: int, k: int, t: float, z: float) -> float:
    value = c[i, k, 0] + t * (c[i, k, 1] + t * (c[i, k, 2] + t * c[i, k, 3]))
    return value + z * (c[i, k, 4] + t * (c[i, k, 5] + t * c[i, k, 6]))


@kernel
def _total(m: Means, p: Point, players: np.ndarray, j: int, to: float) -> float:
    """The summed payoff of `players`, were coordinate `j` moved."""
    decisions = p.sums.shape[1] - 2
    new, old = legendre(to), legendre(p.x[j])
    total = 0.0
    for i in players:
        t, z = p.sums[i, 0], p.sums[i, 1]
        for kind in range(CURVE):
            t += m.weights[j, i, kind] * (new[kind] - old[kind])
            z += m.weights[j, i, CURVE + kind] * (new[kind] - old[kind])
        value = _link(m.link, i, 0, t, z)
        for d in range(decisions):
            own = new if i * decisions + d == j else legendre(p.x[i * decisions + d])
            value += own[0] * (p.sums[i, 2 + d] + m.weights[j, i, 2 * CURVE + d] * (new[0] - old[0]))
            for a in range(DEGREE):
                value += own[a] * _link(m.link, i, 1 + d * DEGREE + a, t, z)
        value += _rest(m, p, i, j, to) if m.metric[j, i] > 0 and to != p.x[j] else p.rest[i]
        total += m.frame[i, 0] + m.frame[i, 1] * value
    return total


@kernel
def _add(m: Means, p: Point, j: int, sign: float) -> None:
    """Put coordinate `j` into the sums, or take it out."""
    decisions, at, place = p.sums.shape[1] - 2, legendre(p.x[j]), warp(p.x[j])
    for i in range(len(p.rest)):
        for kind in range(CURVE):
            p.sums[i, 0] += sign * m.weights[j, i, kind] * at[kind]
            p.sums[i, 1] += sign * m.weights[j, i, CURVE + kind] * at[kind]
        for d in range(decisions):
            p.sums[i, 2 + d] += sign * m.weights[j, i, 2 * CURVE + d] * at[0]
        if m.metric[j, i] > 0:
            side, weight = int(j // decisions != i), sign * m.metric[j, i]
            for row in range(m.x.shape[1]):
                p.apart[i, side, row] += weight * (place - m.x[j, row]) ** 2


@kernel
def _move(m: Means, p: Point, j: int, to: float) -> None:
    if to != p.x[j]:
        for i in range(len(p.rest)):
            if m.metric[j, i] > 0:
                p.rest[i] = _rest(m, p, i, j, to)
        _add(m, p, j, -1.0)
        p.x[j] = to
        _add(m, p, j, 1.0)


@kernel
def _locate(m: Means, x: np.ndarray) -> Point:
    players, decisions = len(m.link), len(x) // len(m.link)
    p = Point(
        x.copy(), np.zeros((players, 2 + decisions)), np.zeros((players, 2, m.x.shape[1])), np.zeros(players)
    )
    for j in range(len(x)):
        _add(m, p, j, 1.0)
    for i in range(players):
        p.rest[i] = _rest(m, p, i, i * decisions, x[i * decisions])
    return p


@kernel
def payoffs(m: Means, x: np.ndarray) -> np.ndarray:
    """(row, player) at the joint actions `x`."""
    found, everyone = np.empty((len(x), len(m.link))), np.arange(len(m.link))
    for row in range(len(x)):
        p = _locate(m, x[row])
        for i in everyone:
            found[row, i] = _total(m, p, everyone[i : i + 1], i * 0, p.x[0])
    return found


@kernel
def gains(m: Means, x: np.ndarray, owner: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """(player, level): what its owner gains if the player alone takes `actions` (player, level, decision)."""
    p, decisions = _locate(m, x), actions.shape[2]
    found = np.empty(actions.shape[:2])
    for i in range(len(owner)):
        players, last = np.flatnonzero(owner == owner[i]), (i + 1) * decisions - 1
        start = _total(m, p, players, last, x[last])
        for level in range(actions.shape[1]):
            for d in range(decisions - 1):
                _move(m, p, i * decisions + d, actions[i, level, d])
            found[i, level] = _total(m, p, players, last, actions[i, level, -1]) - start
        for j in range(i * decisions, last):
            _move(m, p, j, x[j])
    return found


@kernel
def _line(
    m: Means, p: Point, players: np.ndarray, j: int, low: float, high: float, grid: int
) -> tuple[float, float, float]:
    """The best value of coordinate `j`, its gain, and the range of the payoff: a grid, then parabolas."""
    best = min(max(p.x[j], low), high)
    top = bottom = start = _total(m, p, players, j, best)
    for k in range(grid):
        to = low + (high - low) * k / (grid - 1)
        value = _total(m, p, players, j, to)
        bottom = min(bottom, value)
        if value > top:
            best, top = to, value
    if grid and top - bottom < m.frame[j // (p.sums.shape[1] - 2), 2]:
        return min(max(p.x[j], low), high), 0.0, 0.0
    width = (high - low) / 24
    for _ in range(12):
        if width < 2e-5:
            break
        middle, before = min(max(best, low + width), high - width), best
        center = top if middle == best else _total(m, p, players, j, middle)
        left, right = _total(m, p, players, j, middle - width), _total(m, p, players, j, middle + width)
        bend = 2 * center - left - right
        vertex = min(max(middle + width * (right - left) / (2 * bend), low), high) if bend > 0 else middle
        peak = _total(m, p, players, j, vertex)
        for to, value in ((middle - width, left), (middle + width, right), (middle, center), (vertex, peak)):
            if value > top:
                best, top = to, value
        width = min(width, max(0.9 * abs(best - before), width / 12))
    return best, top - start, top - bottom


@kernel
def respond(
    m: Means, x: np.ndarray, owner: np.ndarray, limits: np.ndarray, passes: int, grid: int, alone: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each owner in turn climbs along its coordinates: where to, its gain, and the range of its payoff.

    With `alone` it then goes back, so that each responds to `x`.
    """
    p, decisions = _locate(m, x), len(x) // len(owner)
    best, gain, span = x.copy(), np.zeros(owner.max() + 1), np.zeros(owner.max() + 1)
    for o in range(len(gain)):
        players = np.flatnonzero(owner == o)
        mine = [i * decisions + d for i in players for d in range(decisions)]
        for turn in range(passes if len(mine) > 1 else 1):
            before = gain[o]
            for j in mine:
                best[j], more, width = _line(
                    m, p, players, j, limits[j, 0], limits[j, 1], 0 if turn else grid
                )
                gain[o], span[o] = gain[o] + more, max(span[o], width, gain[o] + more)
                _move(m, p, j, best[j])
            if gain[o] - before <= 1e-3 * gain[o]:
                break
        if alone:
            for j in mine:
                _move(m, p, j, x[j])
    return best, gain, span
