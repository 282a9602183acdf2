"""Where the samples show that joint actions cannot go: off a relation that they all keep, or where payoffs fail."""

import numpy as np
from scipy.special import expit

EXACT = 0.03  # sd of a combination of standardised actions, of unit length, below which it is a relation
CAUSES = 12  # most terms in the model of failures
SAFE = 0.95  # a point must look as safe as this share of the samples that did not fail


class Constraints:
    """Each is a sum of linear and square terms of the standardised actions, which is at most 0 where allowed."""

    def __init__(self, actions: np.ndarray, failed: np.ndarray) -> None:
        """From samples (sample, player, decision) in the user's units."""
        flat = np.ma.masked_invalid(actions.reshape(len(actions), -1))
        self.mean, sd = flat.mean(axis=0).filled(0), flat.std(axis=0).filled(0)
        varies = sd > 1e-9 * np.abs(self.mean)
        self.stretch = varies / np.where(varies, sd, 1)
        z = ((flat - self.mean) * self.stretch).filled(np.nan)
        z[:, ~varies] = 0
        whole = z[~np.isnan(z).any(axis=1)]
        relations = _relations(whole, (sd * varies).reshape(actions.shape[1:]))
        values = whole @ relations.T
        slack = np.abs(values - values.mean(axis=0) if len(values) else values).max(axis=0, initial=0.01)
        self.relations, centre = len(relations), values.sum(axis=0) / max(len(values), 1)
        self.linear, self.offset = np.r_[relations, -relations], np.r_[-centre - slack, centre - slack]
        self.square = np.zeros_like(self.linear)
        if failure := _failures(np.nan_to_num(z), failed, sd * varies):
            linear, square, offset = failure
            self.linear, self.square = np.vstack([self.linear, linear]), np.vstack([self.square, square])
            self.offset = np.r_[self.offset, offset]

    def excess(self, actions: np.ndarray) -> np.ndarray:
        """From (..., player, decision) to (..., constraint)."""
        z = self._standard(actions)
        return z @ self.linear.T + z**2 @ self.square.T + self.offset

    def pull_back(self, actions: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """The gradient of amounts·excess at one point."""
        slopes = amounts @ self.linear + 2 * self._standard(actions) * (amounts @ self.square)
        return (slopes * self.stretch).reshape(actions.shape)

    def _standard(self, actions: np.ndarray) -> np.ndarray:
        return (actions.reshape(*actions.shape[:-2], -1) - self.mean) * self.stretch


def _relations(z: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """(relation, action), of unit length. With few samples any combination can look constant: only totals count."""
    varies = sd.ravel() > 0
    if len(z) >= 1.5 * varies.sum() + 10:
        values, vectors = np.linalg.eigh(np.atleast_2d(np.cov(z.T)) + np.diag(~varies))
        return vectors.T[values < EXACT**2]
    if len(z) < 10:
        return np.empty((0, sd.size))
    totals = (np.eye(sd.shape[1])[:, None] * sd).reshape(-1, sd.size)
    totals /= np.linalg.norm(totals, axis=1, keepdims=True) + 1e-300
    return totals[totals.any(axis=1) & ((z @ totals.T).std(axis=0) < EXACT)]


def _failures(
    z: np.ndarray, failed: np.ndarray, sd: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float] | None:
    """A logistic regression, by forward selection among the actions, their squares and their total.

    It is None where failures look random.
    """
    if failed.all() or not failed.any():
        return None
    total = sd / (np.linalg.norm(sd) or 1)
    candidates, chosen = np.c_[np.ones(len(z)), z, z**2 - 1, z @ total], [0]
    needed = 2 * np.log(candidates.shape[1] / 0.01)  # about one false cause in a hundred tables
    while True:
        columns, coefficient = candidates[:, chosen], np.zeros(len(chosen))
        for _ in range(25):
            chance = expit(columns @ coefficient)
            weight = chance * (1 - chance)
            precision = columns.T * weight @ columns + 0.01 * np.eye(len(chosen))
            coefficient += np.linalg.solve(precision, columns.T @ (failed - chance) - 0.01 * coefficient)
        shared = columns.T * weight @ candidates
        variance = weight @ candidates**2 - np.sum(shared * np.linalg.solve(precision, shared), axis=0)
        score = ((failed - chance) @ candidates) ** 2 / (variance + 0.01)
        score[chosen] = 0
        # Once failures are known to have a cause, a further one needs less evidence.
        if score.max() < (needed if len(chosen) == 1 else needed / 2) or len(chosen) > CAUSES:
            break
        chosen.append(int(score.argmax()))
    if len(chosen) == 1:
        return None
    every, length = np.zeros(candidates.shape[1]), np.std(columns @ coefficient)
    every[chosen] = coefficient / length
    linear, square = np.split(every[1:-1], 2)
    linear = linear + every[-1] * total
    return linear, square, -np.quantile((z @ linear + z**2 @ square)[~failed], SAFE)
