"""Operations on columns of text, plain or dictionary-encoded."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Change = Callable[[pa.Array], pa.Array]

NO_TEXT = pa.scalar(None, pa.string())


def column_of(rows: pa.Table, name: str) -> pa.Array:
    column = rows[name]
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def with_column(rows: pa.Table, name: str, column: pa.Array) -> pa.Table:
    if name not in rows.column_names:
        return rows.append_column(name, column)
    return rows.set_column(rows.column_names.index(name), name, column)


def map_values(column: pa.Array, change: Change) -> pa.Array:
    """Apply `change` to a column's values without expanding its dictionary."""
    if not pa.types.is_dictionary(column.type):
        return change(column)
    values = column.dictionary
    changed = change(values)
    if changed is values:
        return column
    # Parquet's writer needs a dictionary without nulls or repeats.
    encoded = changed.dictionary_encode()
    return pa.DictionaryArray.from_arrays(encoded.indices.take(column.indices), encoded.dictionary)


def for_distinct(
    column: pa.Array, function: Callable[[str], object], kind: pa.DataType
) -> pa.Array:
    """Map a Python function over a column, calling it once for each distinct non-null value."""
    encoded = column.dictionary_encode()
    results = pa.array([function(value) for value in encoded.dictionary.to_pylist()], kind)
    return results.take(encoded.indices)


def text_bytes(values: pa.Array) -> NDArray[np.uint8]:
    """The bytes of all values, which are many times quicker to search than each value."""
    return np.frombuffer(values.buffers()[2] or b"", np.uint8)


@cache
def _scalar(text: str) -> pa.Scalar:
    """Cache a scalar, since Arrow takes longer to make one than to search a dictionary."""
    return pa.scalar(text, pa.string())


def null_if(values: pa.Array, placeholder: str) -> pa.Array:
    if values.null_count == len(values):
        return values
    found = pc.equal(values, _scalar(placeholder))
    return pc.if_else(found, NO_TEXT, values) if found.true_count else values
