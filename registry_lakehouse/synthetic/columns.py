"""Short names for the Arrow kernels that build text a column at a time."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from registry_lakehouse.synthetic.draws import Draws, Numbers

# An Arrow array, or one value that stands for a whole column.
Column = Any
NULL = pa.scalar(None, pa.string())


def concat(*parts: Column) -> Column:
    """Join the parts, giving null where any part is null."""
    return pc.binary_join_element_wise(*parts, "")


def join(separator: str, *parts: Column) -> Column:
    """Join the parts, treating a null part as empty text."""
    return pc.binary_join_element_wise(*parts, separator, null_handling="replace")


def when(condition: Numbers, then: Column, otherwise: Column = None) -> Column:
    # if_else copies text value by value, so the two common cases go round it.
    if not isinstance(then, pa.Array) and not isinstance(otherwise, pa.Array):
        return pick([otherwise, then], condition.view("int8"))
    mask = pa.array(condition)
    if otherwise is None and not then.offset:
        valid = pc.and_(mask, then.is_valid()).buffers()[1]
        return pa.Array.from_buffers(then.type, len(then), [valid, *then.buffers()[1:]])
    return pc.if_else(mask, then, otherwise)


def pick(values: Sequence[Any] | Column, positions: Numbers) -> Column:
    return (values if isinstance(values, pa.Array) else pa.array(values)).take(positions)


def choose(draws: Draws, purpose: str, weights: Mapping[Any, float]) -> Column:
    return pick(list(weights), draws.weighted(purpose, list(weights.values())))


def band(names: Mapping[int, str], numbers: Numbers) -> Column:
    """The name of each number's band. `names` is keyed by lower bound, ascending."""
    return pick(list(names.values()), np.searchsorted(list(names), numbers, "right") - 1)


def digits(numbers: Numbers, width: int = 0) -> Column:
    written = pa.array(numbers).cast(pa.string())
    return pc.ascii_lpad(written, width, "0") if width else written


def upper(column: Column) -> Column:
    return pc.utf8_upper(column)


def dates(days: Numbers) -> Column:
    return pa.array(days.astype("int32"), pa.date32())


def iso_dates(days: Numbers) -> Column:
    return dates(days).cast(pa.string())


def day_first_dates(days: Numbers, separator: str) -> Column:
    # Several times faster than strftime.
    written = iso_dates(days).cast(pa.binary())
    parts = (pc.binary_slice(written, *span) for span in ((8, 10), (5, 7), (0, 4)))
    return join(separator, *(part.cast(pa.string()) for part in parts))
