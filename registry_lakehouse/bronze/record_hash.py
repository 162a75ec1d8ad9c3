"""A hash of each masked record, by which the next snapshot tells that it has not changed.

Arrow has no hash function, and a call from Python for each value would take longer than reading
the file. The hashes are stored, so another function would make every record look new once.
"""

import hashlib
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from registry_lakehouse.bronze.arrays import column_of, text_bytes
from registry_lakehouse.bronze.columns import column_name
from registry_lakehouse.contracts import NoChange

Hashes = NDArray[np.uint64]

_ODD = np.uint64(0x9E3779B97F4A7C15)
# By the number of bytes by which a value's last word runs past its end.
_OWN_BYTES = np.array([2 ** (64 - 8 * extra) - 1 for extra in range(8)], np.uint64)


def record_hashes(rows: pa.Table, no_change: NoChange) -> NDArray[np.int64]:
    """The same whatever the columns' order or encoding, and whichever empty columns there are."""
    ignored = set(map(column_name, no_change.columns))
    empties = {column_name(name): values for name, values in no_change.same_as_empty.items()}
    total = np.zeros(len(rows), np.uint64)
    for name in rows.column_names:
        if name in ignored or rows[name].null_count == len(rows):
            continue
        column = column_of(rows, name)
        if pa.types.is_dictionary(column.type):
            hashes = _value_hashes(column.dictionary, name, empties.get(name, ()))
            places = column.indices.fill_null(len(hashes)).to_numpy()
            total += np.append(hashes, np.uint64(0)).take(places)
        else:
            total += _value_hashes(column, name, empties.get(name, ()))
    return total.view(np.int64)


def _value_hashes(values: pa.Array, name: str, empties: Sequence[str]) -> Hashes:
    """Zero for a value that is null or counts as empty."""
    offsets = np.frombuffer(values.buffers()[1], np.int32, len(values) + 1, 4 * values.offset)
    counts = values.is_valid()
    if empties:
        counts = pc.and_(counts, pc.invert(pc.is_in(values, pa.array(empties))))
    lengths = np.diff(offsets) * counts.to_numpy(zero_copy_only=False)
    widths = (lengths + 7) >> 3
    padded = np.concatenate([text_bytes(values), np.zeros(8, np.uint8)])
    seed = np.uint64(int.from_bytes(hashlib.sha256(name.encode()).digest()[:8]))
    hashes = np.zeros(len(values), np.uint64)
    # Values of as many words are fetched as one matrix, which is far quicker than word by word.
    for width in np.flatnonzero(np.bincount(widths)[1:]) + 1:
        own = np.flatnonzero(widths == width)
        hashes[own] = mixed(_word_sums(padded, offsets[own], lengths[own], int(width)) + seed)
    return hashes


def _word_sums(
    text: NDArray[np.uint8], starts: NDArray[np.int32], lengths: NDArray[np.int32], width: int
) -> Hashes:
    """Add up each value's `width` words of eight bytes, each mixed with its place in the value."""
    value_at = np.ndarray(len(text) + 1 - 8 * width, f"V{8 * width}", text, strides=1)
    words = value_at[starts].view("<u8").reshape(-1, width).T.copy()
    words[-1] &= _OWN_BYTES.take(-lengths & 7)
    words += np.arange(width, dtype=np.uint64)[:, None] * _ODD
    sums: Hashes = mixed(words).sum(axis=0)
    return sums + lengths.astype(np.uint64)


def mixed(words: Hashes) -> Hashes:
    """Spread each word's bits over all of it. Erasures' stored buckets depend on this too."""
    for _ in range(2):
        words = (words ^ (words >> np.uint64(32))) * _ODD
    return words
