import datetime as dt

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from registry_lakehouse.bronze.columns import FIRST_SEEN, RECORD_HASH, RECORD_NUMBER
from registry_lakehouse.bronze.record_index import RecordIndex

OLDER = {RECORD_HASH: 7, FIRST_SEEN: dt.date(2026, 1, 2), RECORD_NUMBER: 12}
NEWER = {RECORD_HASH: 7, FIRST_SEEN: dt.date(2026, 2, 2), RECORD_NUMBER: 3}
OTHER = {RECORD_HASH: 9, FIRST_SEEN: dt.date(2026, 1, 2), RECORD_NUMBER: 1}


@pytest.mark.parametrize("stored", [(OLDER, OTHER, NEWER), (NEWER, OTHER, OLDER)])
def test_of_a_record_that_was_there_twice_the_older_stays(stored):
    index = RecordIndex(pa.Table.from_pylist([record]) for record in stored)
    assert index.new_rows(pa.table({RECORD_HASH: [9, 7, 8]})).to_pylist() == [{RECORD_HASH: 8}]
    assert index.unmatched().to_pylist() == [{FIRST_SEEN: NEWER[FIRST_SEEN], RECORD_NUMBER: 3}]


# Neighbours crowd one bucket, and the ends of the range lie in the first and the last.
hashes = (
    st.integers(-30, 30) | st.sampled_from([-(2**63), 2**63 - 1]) | st.integers(-(2**63), 2**62)
)


@given(st.lists(hashes, min_size=1, max_size=200), st.lists(st.lists(hashes), max_size=3))
def test_a_row_is_new_unless_it_is_the_first_with_a_stored_hash(stored, batches):
    records = [OLDER | {RECORD_HASH: own, RECORD_NUMBER: n} for n, own in enumerate(stored)]
    index, waiting = RecordIndex([pa.Table.from_pylist(records)]), set(stored)
    for batch in [stored[::2], *batches]:
        expected = []
        for own in batch:
            if own not in waiting:
                expected.append(own)
            waiting.discard(own)
        rows = pa.table({RECORD_HASH: pa.array(batch, pa.int64())})
        assert index.new_rows(rows)[RECORD_HASH].to_pylist() == expected
    matched = {stored.index(own) for own in set(stored) - waiting}
    assert set(index.unmatched()[RECORD_NUMBER].to_pylist()) == set(range(len(stored))) - matched


def test_hashes_that_crowd_one_bucket_are_all_found():
    records = pa.Table.from_pylist([OLDER | {RECORD_HASH: 2 * n} for n in range(100)])
    new = RecordIndex([records]).new_rows(pa.table({RECORD_HASH: range(200)}))
    assert new[RECORD_HASH].to_pylist() == list(range(1, 200, 2))
