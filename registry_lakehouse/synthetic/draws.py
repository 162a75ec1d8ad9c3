"""Randomness without state: a value depends only on seed, purpose and index."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[Any]


@dataclass(frozen=True)
class Draws:
    """One value for each index, so any chunk of any month can be made alone."""

    key: str
    index: Numbers

    def at(self, index: Numbers) -> "Draws":
        return Draws(self.key, index)

    def version(self, versions: Numbers) -> "Draws":
        """Draws that change whenever a unit's version does."""
        return self.at(self.index + versions * 100_000_007)

    def bits(self, purpose: str) -> Numbers:
        salt = hashlib.blake2s(f"{self.key}/{purpose}".encode(), digest_size=4).digest()
        mixed = self.index.astype(np.uint32)
        mixed *= np.uint32(0x9E3779B1)
        mixed += np.uint32(int.from_bytes(salt))
        # MurmurHash3's finaliser.
        mixed ^= mixed >> 16
        mixed *= np.uint32(0x85EBCA6B)
        mixed ^= mixed >> 13
        mixed *= np.uint32(0xC2B2AE35)
        mixed ^= mixed >> 16
        return mixed

    def uniform(self, purpose: str) -> Numbers:
        return (self.bits(purpose) + 0.5) / 2**32

    def exponential(self, purpose: str) -> Numbers:
        return -np.log(self.uniform(purpose))

    def below(self, purpose: str, limit: int | Numbers) -> Numbers:
        return (self.bits(purpose).astype(np.int64) * limit) >> 32

    def chance(self, purpose: str, share: float) -> Numbers:
        return self.bits(purpose) < int(share * 2**32)

    def among(self, purpose: str, table: Numbers) -> Numbers:
        return table.take(self.below(purpose, len(table)))

    def weighted(self, purpose: str, weights: Sequence[float]) -> Numbers:
        return self.among(purpose, weight_table(weights, 4096))


def weight_table(weights: Sequence[float], size: int) -> Numbers:
    """Each position repeated in proportion to its weight, for a fast weighted draw."""
    edges = np.round(np.cumsum(weights) / sum(weights) * size).astype(np.int64)
    return np.repeat(np.arange(len(weights), dtype=np.int32), np.diff(edges, prepend=0))
