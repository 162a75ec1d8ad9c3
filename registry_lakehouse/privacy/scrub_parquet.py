"""Find rows in a Parquet file, and copy it without them, in bounded memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from registry_lakehouse.bronze.read_parquet import column_chunks
from registry_lakehouse.privacy.erased_ids import Mask

_BATCH_ROWS = 128 * 1024
# Compaction and Polars write views, from which Arrow cannot pick rows.
_PLAIN = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}


def find_rows(
    file: IO[bytes], columns: Sequence[str] | None, select: Callable[[pa.Table], Mask]
) -> tuple[list[int], list[pa.Table]]:
    """The numbers of the selected rows, and those rows with the columns that were read."""
    numbers: list[int] = []
    found = []
    first = 0
    for rows in _batches(pq.ParquetFile(file), columns):
        if len(places := np.flatnonzero(select(rows))):
            numbers += (places + first).tolist()
            found.append(rows.take(places))
        first += len(rows)
    return numbers, found


def copy_without(source: IO[bytes], target: IO[bytes], numbers: Sequence[int]) -> pa.Table:
    """Copy with the same schema, compression and statistics. Returns the dropped rows."""
    parquet = pq.ParquetFile(source)
    groups = range(parquet.num_row_groups)
    columns = column_chunks(
        parquet, next(g for g in groups if parquet.metadata.row_group(g).num_rows)
    )
    compression = columns[0].compression.replace("UNCOMPRESSED", "NONE")
    schema = _without_views(parquet.schema_arrow)
    dropped = [schema.empty_table()]
    first, unwanted = 0, np.array(numbers, np.int64)
    with pq.ParquetWriter(
        target,
        schema,
        compression=compression,
        write_statistics=[column.path_in_schema for column in columns if column.is_stats_set],
        dictionary_pagesize_limit=256 * 1024,
    ) as writer:
        for rows in _batches(parquet, None):
            is_dropped = np.isin(np.arange(first, first + len(rows)), unwanted)
            first += len(rows)
            if is_dropped.any():
                dropped.append(rows.filter(is_dropped))
                rows = rows.filter(~is_dropped)
            if len(rows):
                fresh = [_without_unused_values(column) for column in rows.columns]
                writer.write_table(pa.table(fresh, schema=rows.schema))
    return pa.concat_tables(dropped)


def keeps_unused(file: IO[bytes], values: Mapping[str, pa.Array]) -> bool:
    """Whether a dictionary at either end of the file holds one of the values for no row."""
    metadata = pq.read_metadata(file)
    names = [name for name in values if name in metadata.schema.names]
    parquet = pq.ParquetFile(file, metadata=metadata, read_dictionary=names)
    groups = range(metadata.num_row_groups)
    for group in {*groups[:1], *groups[-1:]}:
        rows = parquet.read_row_group(group, names)
        for name in names:
            for chunk in rows[name].chunks:
                stored = pc.is_in(values[name], chunk.dictionary)
                used = pc.is_in(values[name], chunk.dictionary.take(chunk.indices.unique()))
                if stored.true_count > used.true_count:
                    return True
    return False


def _batches(parquet: pq.ParquetFile, columns: Sequence[str] | None) -> Iterator[pa.Table]:
    # One row group at a time, or Arrow reads ahead through the whole file.
    for group in range(parquet.num_row_groups):
        for batch in parquet.iter_batches(_BATCH_ROWS, [group], columns):
            yield pa.Table.from_batches([batch]).cast(_without_views(batch.schema))


def _without_views(schema: pa.Schema) -> pa.Schema:
    fields = [field.with_type(_PLAIN.get(field.type, field.type)) for field in schema]
    return pa.schema(fields, schema.metadata)


def _without_unused_values(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Re-encode a dictionary, which would keep names that no row uses any more."""
    if not pa.types.is_dictionary(column.type):
        return column
    return column.cast(column.type.value_type).dictionary_encode().cast(column.type)
