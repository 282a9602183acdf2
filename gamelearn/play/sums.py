"""A game's aggregates as sums that are kept up to date while players move, in time linear in the members."""

from copy import copy
from typing import Self

import numpy as np
from scipy import sparse

from gamelearn.model.aggregates import Aggregates, polynomials


class Sums:
    """Each *row* is a weighted sum of terms. There is one for the private part of each aggregate's scaled level,
    one for each shared sum, one more for each shared sum as each owner sees it, and last an idle one.
    """

    def __init__(self, aggregates: Aggregates, known: np.ndarray, owner: np.ndarray) -> None:
        players, slots, _, size = aggregates.weight.shape
        count, everyone = len(aggregates.shared), np.arange(players)
        low, high = np.moveaxis(aggregates.range, -1, 0)
        half = np.where(high > low, high - low, 1) / 2
        self.coefficient = np.where(known[:, None, None, None], aggregates.coefficient, 0.0)
        self.loading = np.ascontiguousarray(aggregates.loading / half[..., None])
        self.sum_row = np.tile(players * slots + np.arange(count), (players, 1))
        self.sum_inside = self.sum_row + count * (1 + owner[:, None])
        self.base = np.r_[(-(low + high) / 2 / half).ravel(), np.zeros(count * (owner.max() + 2) + 1)]

        player, slot, at = np.nonzero(aggregates.member >= 0)
        own_part = np.einsum("pag,gpt->pat", self.loading, aggregates.shared).reshape(-1, size)
        member = np.r_[aggregates.member[player, slot, at], everyone.repeat(slots), everyone.repeat(count)]
        payer = np.r_[player, member[len(player) :]]
        private = np.r_[player * slots + slot, np.arange(players * slots)]
        weight = np.r_[
            aggregates.weight[player, slot, at] / half[player, slot, None],
            -own_part,
            aggregates.shared.swapaxes(0, 1).reshape(-1, size),
        ]
        stake = (owner[member] == owner[payer]) & (np.bincount(owner)[owner[member]] > 1)
        used = np.flatnonzero(weight.any(axis=1))
        used = used[np.argsort(member[used], kind="stable")]
        self.member, self.weight = member[used], weight[used]
        self.start = np.searchsorted(self.member, np.arange(players + 1))
        self.row = np.r_[private, self.sum_row.ravel()][used]
        self.inside = np.where(stake, np.r_[private, self.sum_inside.ravel()], len(self.base) - 1)[used]
        self.staked = np.flatnonzero(stake[used])
        self._every = self._matrix(self.row, slice(None))
        self._within = self._matrix(self.inside, self.staked)
        self._forward = self._every.T

    def unilateral(self, terms: np.ndarray) -> Self:
        """The same sums, where each owner finds all other owners' players held at `terms`."""
        held, values = copy(self), self.base + self._forward @ terms.ravel()
        values[self.sum_inside] = values[self.sum_row]
        held.row, held.sum_row = self.inside, self.sum_inside
        held._every, held._forward = self._within, self._within.T
        held.base = values - held._forward @ terms.ravel()
        return held

    def levels(self, terms: np.ndarray) -> np.ndarray:
        """(player, aggregate)"""
        values, shape = self.base + self._forward @ terms.ravel(), self.loading.shape[:2]
        shared = np.einsum("pag,pg->pa", self.loading, values[self.sum_row])
        return values[: shape[0] * shape[1]].reshape(shape) + shared

    def fields(self, levels: np.ndarray, derivative: int = 0) -> np.ndarray:
        """(player, aggregate, term): what each aggregate adds to its player's field, or a derivative."""
        values = polynomials(levels, self.coefficient.shape[-1], derivative)
        return np.einsum("patd,dpa->pat", self.coefficient, values)

    def rows(self, amounts: np.ndarray, sum_row: np.ndarray, power: int = 1) -> np.ndarray:
        """From a derivative in each level (player, aggregate) to that derivative in each row."""
        shared = np.einsum("pa,pag->pg", amounts, self.loading**power)
        result = np.bincount(sum_row.ravel(), shared.ravel(), len(self.base)).astype(float)
        result[: amounts.size] = amounts.ravel()
        return result

    def pull_back(self, amounts: np.ndarray, within_owners: bool = False) -> np.ndarray:
        """The gradient (player, term) of Σ amounts·levels."""
        matrix, sum_row = (self._within, self.sum_inside) if within_owners else (self._every, self.sum_row)
        return (matrix @ self.rows(amounts, sum_row)).reshape(len(amounts), -1)

    def _matrix(self, row: np.ndarray, entries: np.ndarray | slice) -> sparse.csr_array:
        """(player and term, row)"""
        size, weight = self.weight.shape[1], self.weight[entries]
        places = (self.member[entries, None] * size + np.arange(size)).ravel(), row[entries].repeat(size)
        return sparse.csr_array((weight.ravel(), places), shape=(len(self.loading) * size, len(self.base)))
