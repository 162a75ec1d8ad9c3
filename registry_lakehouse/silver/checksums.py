"""The parts of check-digit rules, as native expressions that no text can make fail."""

import operator
from collections.abc import Iterable
from functools import reduce

from pyspark.sql import Column
from pyspark.sql import functions as F


def valid_if(check: Column, value: Column, pattern: str) -> Column:
    """True where the value has the pattern and passes the check, and false everywhere else."""
    # Java's $ also matches before a final newline.
    return check.eqNullSafe(True) & value.rlike(f"^{pattern}\\z")


def digits(value: Column, count: int) -> list[Column]:
    # Arithmetic on one number is far cheaper than a substring for every digit.
    number = value.try_cast("bigint")
    return [F.call_function("div", number, F.lit(10**power)) % 10 for power in range(count)][::-1]


def passes_luhn(value: Column) -> Column:
    return F.call_function("luhn_check", value)


def weighted_sum(terms: Iterable[Column], weights: Iterable[int]) -> Column:
    products = (term * weight for term, weight in zip(terms, weights, strict=True))
    return reduce(operator.add, products)
