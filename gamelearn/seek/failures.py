"""Where the simulator returns NaN, as half-spaces that hold failures and no success."""

from dataclasses import dataclass

import numpy as np

from gamelearn.seek import constants as c


@dataclass(frozen=True)
class Region:
    box: np.ndarray  # (coordinate, 2)
    normal: np.ndarray  # (cut, coordinate)
    passed: np.ndarray  # (cut,): the farthest success along the normal
    failed: np.ndarray  # (cut,): the nearest failure

    @property
    def _middle(self) -> np.ndarray:
        return (self.passed + self.failed) / 2

    @property
    def _slanted(self) -> np.ndarray:
        return np.count_nonzero(self.normal, axis=1) > 1

    def limits(self) -> np.ndarray:
        """The box to search: it ends half way to the failures, so each round halves the gap."""
        return self._within(self.box.mean(1), self._middle, ~self._slanted)

    def open_to(self, x: np.ndarray) -> np.ndarray:
        """How far each coordinate can move alone before it is known to fail."""
        return self._within(x, self.failed, np.ones(len(self.normal), bool))

    def project(self, x: np.ndarray) -> np.ndarray:
        """Points nearby that lie in the region."""
        low, high = self.limits().T
        for _ in range(c.SWEEPS if self._slanted.any() else 0):
            for normal, bound in zip(self.normal, self._middle, strict=True):
                x = np.clip(x - np.multiply.outer((x @ normal - bound).clip(0), normal), low, high)
        return np.clip(x, low, high)

    def leans(self, x: np.ndarray) -> bool:
        """Whether `x` lies at a border along which no single coordinate can move."""
        return bool(np.any(self._slanted & (self.normal @ x > self.passed - c.RADIUS[0])))

    def _within(self, x: np.ndarray, bounds: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        low, high = self.box.T.copy()
        for normal, bound in zip(self.normal[chosen], bounds[chosen], strict=True):
            edge = x + (bound - normal @ x) / np.where(normal, normal, np.inf)
            low = np.where(normal < 0, np.maximum(low, edge), low)
            high = np.where(normal > 0, np.minimum(high, edge), high)
        return np.c_[np.minimum(low, high), high]


def region(box: np.ndarray, x: np.ndarray, y: np.ndarray) -> Region:
    """Cuts along a coordinate, the sum, or the way from successes to failures, where chance is no explanation."""
    size, cuts = x.shape[1], []
    patterns = [failed for failed in np.unique(np.isnan(y).T, axis=0) if failed.any() and not failed.all()]
    for failed in patterns:
        left = failed.copy()
        while left.any():
            slanted = np.array([np.ones(size), x[left].mean(0) - x[~failed].mean(0)])
            slanted /= np.linalg.norm(slanted, axis=1, keepdims=True).clip(1e-12)
            along = np.c_[x, x @ slanted.T]
            along = np.c_[along, -along]
            passed = along[~failed].max(0)
            beyond = left[:, None] & (along > passed + 1e-9)
            counts = beyond.sum(0)
            counts[size + 1 :: size + 2] -= size  # a fitted direction separates that many rows by itself
            best = counts.argmax()
            drawn = np.arange(counts[best])
            chance = np.prod((left.sum() - drawn) / (left.sum() + (~failed).sum() - drawn))
            if chance * len(counts) * len(patterns) > c.CHANCE:
                break
            backwards, index = divmod(best, size + 2)
            normal = slanted[index - size] if index >= size else np.arange(size) == index
            cuts.append(np.r_[normal * (-1.0) ** backwards, passed[best], along[beyond[:, best], best].min()])
            left &= ~beyond[:, best]
    found = np.reshape(cuts, (-1, size + 2))
    return Region(box, found[:, :size], found[:, size], found[:, size + 1])
