"""The lasso on a few candidate neighbours, solved in float64 on the Gram matrix of a growing working set."""

import numpy as np

from gamelearn.model.kernel import kernel

TOLERANCE = 1e-11  # on the optimality conditions, for a payoff of unit spread
MAX_ROUNDS = 2000
CHUNK = 640  # samples whose columns fit in the cache


@kernel
def solve(
    own: np.ndarray,
    table: np.ndarray,
    nuisance: np.ndarray,
    payoff: np.ndarray,
    rows: int,
    candidates: np.ndarray,
    beta: np.ndarray,
    floor: float,
    ratio: float,
) -> tuple[np.ndarray, float, float]:
    """Minimise ‖payoff − Ψβ‖² / (2 rows) + threshold ‖β‖₁, with the orthonormal `nuisance` rows projected out.

    The threshold is max(floor, ratio · residual sd): a ratio of 0 gives the lasso, others the scaled lasso.
    `beta` (candidate, own term, other term) holds the start and receives the minimiser.
    Returns the residual, the threshold, and the largest correlation of a column with the residual.
    """
    sizes, others, samples = own.shape[0], table.shape[0], own.shape[1]
    flat = beta.reshape(-1)
    pull = np.zeros(len(flat))
    residual, energy = payoff.copy(), _dot(payoff, payoff) / rows
    threshold, largest = max(floor, ratio * np.sqrt(energy)), 0.0
    held, gram, target, shares = np.empty(0, np.int64), np.empty((0, 0)), np.empty(0), np.empty((0, 0))
    for attempt in range(MAX_ROUNDS):
        if attempt or not flat.any():
            pull = pulls(own, residual, table, candidates).reshape(-1) / rows
            largest = pull.max()
            for k in held:
                pull[k] = 0.0
            if pull.max() <= threshold + TOLERANCE:
                break

        # Keep the columns in use, with their Gram entries, and add the worst violators.
        kept = np.flatnonzero(flat[held])
        fresh = (
            np.flatnonzero(flat) if attempt == 0 and flat.any() else _worst(pull, threshold, 24 + len(kept))
        )
        held, old_gram, old_target = np.concatenate((held[kept], fresh)), gram, target
        size, first = len(held), len(kept)
        which = np.empty((size, 3), np.int64)
        for u in range(size):
            which[u, 0], which[u, 1] = held[u] // others % sizes, held[u] % others
            which[u, 2] = candidates[held[u] // (others * sizes)]
        products = _products(own, table, which, first, nuisance, payoff)
        old_shares, shares = shares, np.zeros((size, len(nuisance)))  # of each column in the nuisance rows
        gram, target = np.empty((size, size)), np.empty(size)
        for u in range(size):
            _add(shares[u], 1.0, old_shares[kept[u]] if u < first else products[u - first, size:-1].copy())
            target[u] = old_target[kept[u]] if u < first else products[u - first, -1] / rows
            for v in range(u + 1):
                if u < first:
                    gram[u, v] = gram[v, u] = old_gram[kept[u], kept[v]]
                else:
                    gram[u, v] = gram[v, u] = (products[u - first, v] - _dot(shares[u], shares[v])) / rows

        weights = flat[held]
        for _ in range(MAX_ROUNDS):
            gradient = _minimise(gram, target, weights, threshold)
            spread = np.sqrt(max(energy - _dot(weights, target) - _dot(weights, gradient), 0.0))
            wanted = max(floor, ratio * spread)
            if abs(wanted - threshold) <= 1e-6 * threshold:
                break
            threshold = wanted
        residual = payoff.copy()
        for u in range(size):
            flat[held[u]] = weights[u]
            mine, other, weight = own[which[u, 0]], table[which[u, 1], which[u, 2]], weights[u]
            for s in range(samples if weight else 0):
                residual[s] -= weight * mine[s] * other[s]
        for q in range(len(nuisance)):
            _add(residual, -_dot(nuisance[q], residual), nuisance[q])
    return residual, threshold, largest


@kernel
def _products(
    own: np.ndarray,
    table: np.ndarray,
    which: np.ndarray,
    first: int,
    nuisance: np.ndarray,
    payoff: np.ndarray,
) -> np.ndarray:
    """Of the columns from `first` on, with all columns (own term, other term, source), the nuisance and the payoff."""
    size = len(which)
    result = np.zeros((size - first, size + len(nuisance) + 1))
    for start in range(0, len(payoff), CHUNK):
        stop = min(start + CHUNK, len(payoff))
        part = np.empty((result.shape[1], stop - start))
        for u in range(len(part)):
            row = part[u]
            if u < size:
                mine, other = own[which[u, 0]][start:stop], table[which[u, 1], which[u, 2]][start:stop]
                for s in range(len(row)):
                    row[s] = mine[s] * other[s]
            else:
                plain = payoff[start:stop] if u == len(part) - 1 else nuisance[u - size][start:stop]
                for s in range(len(row)):
                    row[s] = plain[s]
        _add(result.reshape(-1), 1.0, np.dot(part[first:size], part.T).reshape(-1))
    return result


@kernel
def pulls(own: np.ndarray, residual: np.ndarray, table: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """The size of the residual's product with each column (source, own term, other term), in float64."""
    others, weighted = len(table), np.empty_like(own)
    for a in range(len(own)):
        for s in range(len(residual)):
            weighted[a, s] = own[a, s] * residual[s]
    result = np.empty((len(sources), len(own), others))
    for j in range(len(sources)):
        for c in range(0, others, 4):  # four sums at once share their loads; spare ones repeat the last
            c1, c2, c3 = min(c + 1, others - 1), min(c + 2, others - 1), min(c + 3, others - 1)
            x0, x1, x2, x3 = (
                table[c, sources[j]],
                table[c1, sources[j]],
                table[c2, sources[j]],
                table[c3, sources[j]],
            )
            for a in range(len(own)):
                row, t0, t1, t2, t3 = weighted[a], 0.0, 0.0, 0.0, 0.0
                for s in range(len(row)):
                    t0, t1, t2, t3 = (
                        t0 + row[s] * x0[s],
                        t1 + row[s] * x1[s],
                        t2 + row[s] * x2[s],
                        t3 + row[s] * x3[s],
                    )
                result[j, a, c], result[j, a, c1], result[j, a, c2], result[j, a, c3] = (
                    abs(t0),
                    abs(t1),
                    abs(t2),
                    abs(t3),
                )
    return result


@kernel
def drift(own: np.ndarray, residual: np.ndarray, scanned: np.ndarray, error: float) -> float:
    """By Cauchy-Schwarz, the most that a product with a unit vector can exceed that of the scan."""
    most = 0.0
    for a in range(len(own)):
        total = 0.0
        for s in range(len(residual)):
            total += (own[a, s] * (abs(residual[s] - scanned[s]) + error * abs(scanned[s]))) ** 2
        most = max(most, total)
    return np.sqrt(most)


@kernel
def peaks(products: np.ndarray) -> np.ndarray:
    """From a scan's (player, column, source) to each source's largest size."""
    result = np.zeros((products.shape[0], products.shape[2]), products.dtype)
    for i in range(len(products)):
        peak = result[i]
        for column in range(products.shape[1]):
            row = products[i, column]
            for j in range(len(row)):
                peak[j] = abs(row[j]) if abs(row[j]) > peak[j] else peak[j]
    return result


@kernel
def _minimise(gram: np.ndarray, target: np.ndarray, weights: np.ndarray, threshold: float) -> np.ndarray:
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
def _newton(gram: np.ndarray, gradient: np.ndarray, weights: np.ndarray, threshold: float) -> None:
    """Move to the minimiser for the present signs, dropping each weight that reaches zero on the way."""
    for _ in range(len(weights)):
        support = np.flatnonzero(weights)
        size = len(support)
        factor, step = np.zeros((size, size)), np.zeros(size)
        for u in range(size):  # Cholesky; the small ridge lets a singular support shed a column
            for v in range(u + 1):
                rest = gram[support[u], support[v]] - _dot(factor[u, :v], factor[v, :v])
                factor[u, v] = rest / factor[v, v] if v < u else np.sqrt(max(rest, 0.0) + 1e-11)
            slope = gradient[support[u]] - threshold * np.sign(weights[support[u]])
            step[u] = (slope - _dot(factor[u, :u], step[:u])) / factor[u, u]
        length, blocked = 1.0, -1
        for u in range(size - 1, -1, -1):
            step[u] /= factor[u, u]
            _add(step[:u], -step[u], factor[u, :u])
            if 0 < -weights[support[u]] / step[u] < length:
                length, blocked = -weights[support[u]] / step[u], support[u]
        for u in range(size):
            weights[support[u]] += length * step[u]
            _add(gradient, -length * step[u], gram[support[u]])
        if blocked < 0:
            return
        weights[blocked] = 0.0


@kernel
def _worst(pull: np.ndarray, threshold: float, most: int) -> np.ndarray:
    found = np.empty(most, np.int64)
    for count in range(most):
        found[count] = pull.argmax()
        if pull[found[count]] <= threshold + TOLERANCE:
            return found[:count].copy()
        pull[found[count]] = 0.0
    return found


@kernel
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for s in range(len(left)):
        total += left[s] * right[s]
    return total


@kernel
def _add(total: np.ndarray, weight: float, values: np.ndarray) -> None:
    for s in range(len(total)):
        total[s] += weight * values[s]
