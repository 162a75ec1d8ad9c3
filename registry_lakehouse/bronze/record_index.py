"""Tell which records of a new file a stored snapshot already has, by their hashes.

The index is read from bronze for each load and never stored, so erasure has nothing more to reach.
Masking a record for an opt-out removes its hash, which would confirm a guessed street.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from registry_lakehouse.bronze.columns import FIRST_SEEN, RECORD_HASH, RECORD_NUMBER
from registry_lakehouse.bronze.record_hash import Hashes

# A record's day and number share one integer, which saves memory at 43 million records.
_NUMBER_BITS = 40
_RECORDS_A_BUCKET = 4
_STEPS_IN_A_BUCKET = 8


class RecordIndex:
    """A stored snapshot's records. It lives only in memory, at about 19 bytes a record."""

    def __init__(self, pieces: Iterable[pa.Table]) -> None:
        """The pieces hold each record's hash, the day that it was first seen, and its number."""
        hashes, places, unhashed = [], [], []
        for piece in pieces:
            days = piece[FIRST_SEEN].cast(pa.int32()).to_numpy().astype(np.int64)
            own = days << _NUMBER_BITS | piece[RECORD_NUMBER].to_numpy()
            has_hash = piece[RECORD_HASH].is_valid().to_numpy()
            hashes.append(_hashes(piece))
            places.append(own[has_hash])
            unhashed.append(own[~has_hash])
        self._hashes, self._places = np.concatenate(hashes), np.concatenate(places)
        del hashes, places
        order = self._hashes.argsort()
        self._hashes = self._hashes[order]
        self._places = self._places[order]
        # Of a record that is stored twice, the older is matched, in whatever order they were read.
        is_repeat = self._hashes[1:] == self._hashes[:-1]
        twins = np.flatnonzero(np.r_[is_repeat, False] | np.r_[False, is_repeat])
        by_age = np.lexsort((self._places[twins], self._hashes[twins]))
        self._places[twins] = self._places[twins[by_age]]
        self._unhashed = np.concatenate(unhashed)
        self._is_kept = np.zeros(len(order), bool)
        self._shift = np.uint64(64 - max(len(self) // _RECORDS_A_BUCKET, 1).bit_length())
        lowest = np.arange(2 ** (64 - int(self._shift)), dtype=np.uint64) << self._shift
        self._bucket_starts = self._hashes.searchsorted(lowest).astype(np.uint32)

    def __len__(self) -> int:
        return len(self._hashes)

    def new_rows(self, rows: pa.Table) -> pa.Table:
        """The rows that match no stored record. Each stored record is matched only once."""
        hashed = np.flatnonzero(rows[RECORD_HASH].is_valid().to_numpy())
        hashes, firsts = _hashes(rows), np.arange(len(hashed))
        # Looking for a repeat is ten times quicker than finding each hash's first row.
        if not np.diff(np.sort(hashes)).all():
            hashes, firsts = np.unique(hashes, return_index=True)
        at = self._search(hashes)
        is_known = (self._hashes[at] == hashes) & ~self._is_kept[at]
        self._is_kept[at[is_known]] = True
        is_new = np.ones(len(rows), bool)
        is_new[hashed[firsts[is_known]]] = False
        return rows.take(np.flatnonzero(is_new))

    def _search(self, hashes: Hashes) -> NDArray[np.intp]:
        """Where each hash first stands, if it is there at all.

        Its first bits tell that to within a few places. A binary search takes five times as long,
        since it waits for memory at each step.
        """
        at = self._bucket_starts.take((hashes >> self._shift).view(np.int64)).astype(np.intp)
        behind = np.arange(len(hashes))
        for _ in range(_STEPS_IN_A_BUCKET):
            behind = behind[self._hashes.take(at[behind], mode="clip") < hashes[behind]]
            at[behind] += 1
        at[behind] = self._hashes.searchsorted(hashes[behind])
        return at.clip(max=len(self) - 1)

    def unmatched(self) -> pa.Table:
        """The day and number of each stored record that no row has matched."""
        gone = np.sort(np.concatenate([self._places[~self._is_kept], self._unhashed]))
        days = pa.array((gone >> _NUMBER_BITS).astype(np.int32)).cast(pa.date32())
        return pa.table({FIRST_SEEN: days, RECORD_NUMBER: gone & (1 << _NUMBER_BITS) - 1})


def _hashes(rows: pa.Table) -> Hashes:
    hashes: Hashes = rows[RECORD_HASH].drop_null().to_numpy().view(np.uint64)
    return hashes
