"""The arithmetic of check digits, for whole arrays of numbers."""

from collections.abc import Sequence

import numpy as np

from registry_lakehouse.synthetic.draws import Numbers

_DOUBLED = (0, 2, 4, 6, 8, 1, 3, 5, 7, 9)
_PAIR_SUMS = np.array([pair // 10 + _DOUBLED[pair % 10] for pair in range(100)])
_QUAD_SUMS = np.add.outer(_PAIR_SUMS, _PAIR_SUMS).ravel()


def luhn(body: Numbers) -> Numbers:
    total = np.zeros_like(body)
    while body.any():
        rest = body // 10_000
        total += _QUAD_SUMS.take(body - rest * 10_000)
        body = rest
    return -total % 10


def weighted_sum(body: Numbers, weights: Sequence[int]) -> Numbers:
    total = np.zeros_like(body)
    for place, weight in enumerate(reversed(weights)):
        total += body // 10**place % 10 * weight
    return total
