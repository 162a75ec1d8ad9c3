"""Rows in small compressed blocks of a temporary file, found by the hashes of their keys.

Parquet cannot serve here: to reach one row, a reader unpacks a page of 20,000 in every column.
The files have no name, so they are gone with their store, even if the process is killed.
"""

import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from registry_lakehouse.bronze.record_hash import Hashes

Numbers = NDArray[np.int64]
Array = TypeVar("Array", bound=NDArray[Any])

_BLOCK_ROWS = 128
# An entry is the top of a key's hash, with the number of a block that has the key in these bits.
_BLOCK_BITS = np.uint64(2**24 - 1)
_CODEC = pa.Codec("lz4_raw")
# Anything smaller stays in memory, since a process may have as few as 256 files open.
_BYTES_WORTH_A_FILE = 8 * 1024**2


class RowStore:
    def __init__(
        self, schema: pa.Schema, pieces: Iterable[tuple[pa.Table, Sequence[tuple[Hashes, Numbers]]]]
    ) -> None:
        """Each piece comes with hashes, and the numbers of its rows that they are to find."""
        self._schema = schema
        self._file = tempfile.SpooledTemporaryFile(_BYTES_WORTH_A_FILE)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._reading = threading.Lock()
        blocks: list[tuple[int, int, int]] = []
        entries = [np.empty(0, np.uint64)]
        for rows, keys in pieces:
            own = np.concatenate(
                [
                    hashes & ~_BLOCK_BITS | (len(blocks) + numbers // _BLOCK_ROWS).astype(np.uint64)
                    for hashes, numbers in keys
                ]
            )
            own.sort()
            entries.append(own[np.r_[True, own[1:] != own[:-1]]])
            for batch in rows.to_batches(_BLOCK_ROWS):
                block = batch.serialize()
                packed = _CODEC.compress(block)
                blocks.append((self._file.tell(), self._file.write(packed), len(block)))
        self._file.flush()
        # Each block's place in the file, its size there, and its size when unpacked.
        self._blocks = np.array(blocks, np.int64)
        every = np.concatenate(entries)
        every.sort()
        self._entries = on_disk(every)

    def blocks_with(self, hashes: Hashes) -> set[int]:
        """Each block that has one of the keys, and on rare occasions another."""
        # In order, since neighbouring searches then touch the same pages.
        hashes = np.sort(hashes)
        starts = self._entries.searchsorted(hashes & ~_BLOCK_BITS)
        ends = self._entries.searchsorted(hashes | _BLOCK_BITS, "right")
        entries = [self._entries[starts[at] : ends[at]] for at in np.flatnonzero(starts < ends)]
        return set((np.concatenate(entries) & _BLOCK_BITS).tolist()) if entries else set()

    def read(self, blocks: Iterable[int], columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        numbers = list(map(self._schema.get_field_index, columns))
        for place, size, unpacked in self._blocks[sorted(blocks)].tolist():
            with self._reading:
                self._file.seek(place)
                packed = self._file.read(size)
            block = _CODEC.decompress(packed, unpacked)
            yield pa.ipc.read_record_batch(block, self._schema).select(numbers)


def on_disk(array: Array) -> Array:
    """The same, mapped from a temporary file, so that the system can take its memory back."""
    if array.nbytes < _BYTES_WORTH_A_FILE:
        return array
    with tempfile.TemporaryFile() as file:
        array.tofile(file)
        mapped: Array = np.memmap(file, array.dtype, "r", shape=array.shape).view(np.ndarray)  # type: ignore[assignment]
    return mapped
