"""The lasso on a few candidate neighbours, solved in float64 on the Gram matrix of a growing working set.

The loops are written out, since each numpy function in a kernel has to be compiled too.
"""

import numpy as np
from numpy import ndarray as Array

from gamelearn.model.kernel import bare_kernel, kernel

TOLERANCE = 1e-11  # on the optimality conditions, for a payoff of unit spread
MAX_ROUNDS = 2000
CHUNK = 640  # samples whose columns fit in the cache


@kernel
def solve(
    own: Array, table: Array, nuisance: Array, payoff: Array, rows: int, candidates: Array, beta: Array,
    floor: float, ratio: float,
) -> tuple[Array, float, float, Array]:  # fmt: skip
    """Minimise ‖payoff − Ψβ‖² / (2 rows) + threshold ‖β‖₁, with the orthonormal `nuisance` rows projected out.

    The threshold is max(floor, ratio · residual sd): a ratio of 0 gives the lasso, others the scaled lasso.
    `beta` (candidate, own term, other term) holds the start and receives the minimiser. Returns the residual,
    the threshold, the largest correlation of a column with the residual, and the nuisance's products with Ψβ.
    """
    others, flat, fixed = len(table), beta.reshape(-1), len(nuisance) + 1
    residual, energy, absorbed = payoff.copy(), _dot(payoff, payoff) / rows, np.zeros(fixed - 1)
    threshold, largest = max(floor, ratio * np.sqrt(energy)), 0.0
    held, kept, size = np.zeros(len(flat), np.int64), np.zeros(len(flat), np.int64), 0
    which, products = np.zeros((len(flat), 3), np.int64), np.zeros((0, 0))
    width = min(CHUNK, len(payoff))
    least = min(
        24 + len(payoff) // 1000, 120
    )  # of new columns: out of the cache, a round costs more than they do
    for attempt in range(MAX_ROUNDS):
        # Keep the columns in use, with their products, and add the worst violators.
        first, old = 0, size
        for u in range(old):
            if flat[held[u]]:
                held[first], held[u] = held[u], held[first]
                kept[first], first = u, first + 1
        size = first
        for k in range(0 if attempt else len(flat)):
            if flat[k]:
                held[size], size = k, size + 1
        if attempt or not size:
            pull, largest = pulls(own, residual, table, candidates).reshape(-1), 0.0
            for k in range(len(flat)):
                largest, pull[k] = max(largest, pull[k] / rows), pull[k] / rows
            for u in range(old):
                pull[held[u]] = 0.0
            size += worst(pull, threshold + TOLERANCE, held[first : 2 * first + least])
            if size == first:
                break
        for u in range(size):
            which[u, 0], which[u, 1] = held[u] // others % len(own), held[u] % others
            which[u, 2] = candidates[held[u] // (others * len(own))]
        padded = (fixed + size + 3) // 4 * 4
        before, products = products, np.zeros((padded, padded))
        _products(own, table, which[:size], first, nuisance, payoff, products, np.empty((padded, width)))
        gram, target, weights = np.zeros((size, size)), np.zeros(size), np.zeros(size)
        for u in range(size):
            row = products[fixed + u]
            for v in range(fixed + u + 1 if u < first else 0):
                row[v] = before[fixed + kept[u], v if v < fixed else fixed + kept[v - fixed]]
            target[u], weights[u] = row[0] / rows, flat[held[u]]
            for v in range(u + 1):
                gram[u, v] = gram[v, u] = (
                    row[fixed + v] - _dot(row[1:fixed], products[fixed + v][1:fixed])
                ) / rows

        for _ in range(MAX_ROUNDS):
            gradient = _minimise(gram, target, weights, threshold)
            spread = np.sqrt(max(energy - _dot(weights, target) - _dot(weights, gradient), 0.0))
            wanted = max(floor, ratio * spread)
            if abs(wanted - threshold) <= 1e-6 * threshold:
                break
            threshold = wanted
        residual, absorbed = payoff.copy(), np.zeros(fixed - 1)
        for u in range(size):
            flat[held[u]] = weights[u]
            _add(absorbed, weights[u], products[fixed + u][1:fixed])
        for start in range(0, len(payoff), CHUNK):
            part = residual[start : start + CHUNK]
            for u in range(size):
                mine, other, weight = (
                    own[which[u, 0]][start:],
                    table[which[u, 1], which[u, 2]][start:],
                    weights[u],
                )
                for s in range(len(part) if weight else 0):
                    part[s] -= weight * mine[s] * other[s]
            for q in range(len(nuisance)):
                _add(part, absorbed[q], nuisance[q][start:])
    return residual, threshold, largest, absorbed


@bare_kernel
def _products(
    own: Array, table: Array, which: Array, first: int, nuisance: Array, payoff: Array, result: Array, part: Array
) -> None:  # fmt: skip
    """Add the lower triangle of the Gram matrix of the payoff, the nuisance and the columns (own term, other term,
    source) to `result`, in the rows of the columns from `first` on. `part` is scratch."""
    fixed, size = len(nuisance) + 1, len(result)
    for start in range(0, len(payoff), CHUNK):
        count = min(CHUNK, len(payoff) - start)
        for u in range(size - len(which)):  # the payoff also pads the last block
            row = part[u if u < fixed else u + len(which)]
            plain = (nuisance[u - 1] if 0 < u < fixed else payoff)[start:]
            for s in range(count):
                row[s] = plain[s]
        for u in range(len(which)):
            row, mine, other = (
                part[fixed + u],
                own[which[u, 0]][start:],
                table[which[u, 1], which[u, 2]][start:],
            )
            for s in range(count):
                row[s] = mine[s] * other[s]
        for u in range((fixed + first) // 4 * 4, size, 4):  # in blocks of 4 × 4, whose sums stay in registers
            for v in range(0, u + 4, 4):
                a, b, c, d = part[u], part[u + 1], part[u + 2], part[u + 3]
                w, x, y, z = part[v], part[v + 1], part[v + 2], part[v + 3]
                aw = ax = ay = az = bw = bx = by = bz = cw = cx = cy = cz = dw = dx = dy = dz = 0.0
                for s in range(count):
                    aw, ax, ay, az = aw + a[s] * w[s], ax + a[s] * x[s], ay + a[s] * y[s], az + a[s] * z[s]
                    bw, bx, by, bz = bw + b[s] * w[s], bx + b[s] * x[s], by + b[s] * y[s], bz + b[s] * z[s]
                    cw, cx, cy, cz = cw + c[s] * w[s], cx + c[s] * x[s], cy + c[s] * y[s], cz + c[s] * z[s]
                    dw, dx, dy, dz = dw + d[s] * w[s], dx + d[s] * x[s], dy + d[s] * y[s], dz + d[s] * z[s]
                sums = (aw, ax, ay, az, bw, bx, by, bz, cw, cx, cy, cz, dw, dx, dy, dz)
                for k in range(16):
                    result[u + k // 4, v + k % 4] += sums[k]


@kernel
def pulls(own: Array, residual: Array, table: Array, sources: Array) -> Array:
    """The size of the residual's product with each column (source, own term, other term), in float64."""
    result = np.zeros((len(sources), len(own), len(table)))
    _pulls(own, residual, table, sources, result, np.empty((len(own), min(CHUNK, len(residual)))))
    flat = result.reshape(-1)
    for k in range(len(flat)):
        flat[k] = abs(flat[k])
    return result


@bare_kernel
def _pulls(own: Array, residual: Array, table: Array, sources: Array, result: Array, weighted: Array) -> None:
    last = len(table) - 1
    for start in range(0, len(residual), CHUNK):
        part = residual[start : start + CHUNK]
        for a in range(len(own)):
            row, mine = weighted[a], own[a][start:]
            for s in range(len(part)):
                row[s] = mine[s] * part[s]
        for j in range(len(sources)):
            for c in range(
                0, len(table), 4
            ):  # four sums at once share their loads; spare ones repeat the last
                w, x = table[c, sources[j]][start:], table[min(c + 1, last), sources[j]][start:]
                y, z = (
                    table[min(c + 2, last), sources[j]][start:],
                    table[min(c + 3, last), sources[j]][start:],
                )
                for a in range(len(own)):
                    r, rw, rx, ry, rz = weighted[a], 0.0, 0.0, 0.0, 0.0
                    for s in range(len(part)):
                        rw, rx, ry, rz = (
                            rw + r[s] * w[s],
                            rx + r[s] * x[s],
                            ry + r[s] * y[s],
                            rz + r[s] * z[s],
                        )
                    for k in range(min(4, len(table) - c)):
                        result[j, a, c + k] += (rw, rx, ry, rz)[k]


@kernel
def slopes(
    own: Array, table: Array, derivatives: Array, steepness: Array, player: int, theta: Array, sources: Array,
    beta: Array,
) -> Array:  # fmt: skip
    """The payoff's mean slope (source, decision) in each source's action, and last in the own one."""
    result, rows = np.zeros((len(sources) + 1, len(derivatives))), _dot(own[0], own[0])
    for d in range(len(derivatives)):
        for a in range(len(own)):
            known, mine = own[0], derivatives[d, max(a - 1, 0), player]
            weight, total = steepness[player, d] / rows if a else 0.0, 0.0
            for s in range(len(known)):
                total += known[s] * mine[s]
            result[-1, d] += theta[a] * weight * total
            for j in range(len(sources)):
                for c in range(len(table)):
                    if beta[j, a, c]:
                        row, other, turn = own[a], table[c, sources[j]], derivatives[d, c, sources[j]]
                        theirs = total = 0.0
                        for s in range(len(row)):
                            theirs, total = theirs + row[s] * turn[s], total + known[s] * mine[s] * other[s]
                        result[j, d] += beta[j, a, c] * (theirs / rows) * steepness[sources[j], d]
                        result[-1, d] += beta[j, a, c] * weight * total
    return result


@kernel
def _minimise(gram: Array, target: Array, weights: Array, threshold: float) -> Array:
    """Coordinate descent, with a Newton step on the support whenever that is slow. Returns the correlations."""
    gradient = target.copy()
    for sweep in range(20 * MAX_ROUNDS):
        if sweep % 20 == 0:
            if sweep:
                _newton(gram, gradient, weights, threshold)
            for u in range(len(weights)):
                gradient[u] = target[u] - _dot(gram[u], weights)
        moved = 0.0
        for u in range(len(weights)):
            if gram[u, u] > 1e-13:
                free = gradient[u] + gram[u, u] * weights[u]
                new = np.sign(free) * max(abs(free) - threshold, 0.0) / gram[u, u]
                if new != weights[u]:
                    moved = max(moved, abs(new - weights[u]) * gram[u, u])
                    _add(gradient, weights[u] - new, gram[u])
                    weights[u] = new
        if moved <= 0.01 * TOLERANCE:
            break
    return gradient


@kernel
def _newton(gram: Array, gradient: Array, weights: Array, threshold: float) -> None:
    """Move to the minimiser for the present signs, dropping each weight that reaches zero on the way."""
    for _ in range(len(weights)):
        support, size = np.zeros(len(weights), np.int64), 0
        for u in range(len(weights)):
            support[size], size = u, size + (weights[u] != 0)
        factor, step = np.zeros((size, size)), np.zeros(size)
        for u in range(size):  # Cholesky; the small ridge lets a singular support shed a column
            for v in range(u + 1):
                rest = gram[support[u], support[v]] - _dot(factor[u][:v], factor[v])
                factor[u, v] = rest / factor[v, v] if v < u else np.sqrt(max(rest, 0.0) + 1e-11)
            slope = gradient[support[u]] - threshold * np.sign(weights[support[u]])
            step[u] = (slope - _dot(factor[u][:u], step)) / factor[u, u]
        length, blocked = 1.0, -1
        for u in range(size - 1, -1, -1):
            step[u] /= factor[u, u]
            _add(step[:u], -step[u], factor[u])
            if 0 < -weights[support[u]] / step[u] < length:
                length, blocked = -weights[support[u]] / step[u], support[u]
        for u in range(size):
            weights[support[u]] += length * step[u]
            _add(gradient, -length * step[u], gram[support[u]])
        if blocked < 0:
            return
        weights[blocked] = 0.0


@bare_kernel
def worst(pull: Array, threshold: float, found: Array) -> int:
    """Fills `found` with the places of the largest pulls above the threshold, and returns how many there are."""
    for count in range(len(found)):
        best, size = -1, threshold
        for k in range(len(pull)):
            if pull[k] > size:
                best, size = k, pull[k]
        if best < 0:
            return count
        found[count], pull[best] = best, 0.0
    return len(found)


@bare_kernel
def _dot(left: Array, right: Array) -> float:
    total = 0.0
    for s in range(len(left)):
        total += left[s] * right[s]
    return total


@bare_kernel
def _add(total: Array, weight: float, values: Array) -> None:
    for s in range(len(total)):
        total[s] += weight * values[s]
