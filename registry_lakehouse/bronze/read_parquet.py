"""Read typed Parquet as the text that the same release's CSV holds."""

from collections.abc import Iterator
from itertools import islice
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from upath import UPath

from registry_lakehouse.bronze import limits
from registry_lakehouse.bronze.arrays import map_values, null_if
from registry_lakehouse.bronze.batch import Batch
from registry_lakehouse.bronze.drift import Drift
from registry_lakehouse.bronze.parts import ROW_GROUP_ROWS
from registry_lakehouse.errors import RefusedError
from registry_lakehouse.ingest.archives import check_expansion
from registry_lakehouse.ingest.formats import naming_file
from registry_lakehouse.ingest.snapshots import StoredFile

# Below this many bytes a row, a column repeats itself enough to stay a dictionary throughout.
_DICTIONARY_BYTES_A_ROW = 4
_TRIAL_ROWS = 64
_SAMPLED_GROUPS = 16
_SHORT_BYTES = 128
_BOOLEANS = pa.array(["false", "true"])


def read_parquet(path: UPath, stored: StoredFile, drift: Drift) -> Iterator[Batch]:
    file = stored.path
    with path.open("rb") as raw, naming_file(file):
        try:
            metadata = pq.read_metadata(raw)
            schema = metadata.schema.to_arrow_schema()
            names = drift.check_header(schema.names, file)
            if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
                raise RefusedError(
                    f"{file} has lists or structs in {', '.join(nested)}, which bronze cannot "
                    "hold as text. Land the publisher's CSV instead."
                )
            groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
            # Empty values take no room at all in Parquet, and a separator each in text.
            least = metadata.num_rows * metadata.num_columns
            declared = sum(group.total_byte_size for group in groups)
            check_expansion(max(declared, least), stored.size)
            parquet = pq.ParquetFile(
                raw,
                metadata=metadata,
                read_dictionary=_dictionary_columns(raw, metadata),
                buffer_size=1024 * 1024,
                pre_buffer=False,
            )
            expanded = 0
            # Arrow expands the other columns as it reads, so a few rows foretell a batch's size.
            for batch in islice(parquet.iter_batches(_TRIAL_ROWS, use_threads=False), 1):
                limits.check_field_lengths(pa.table(_texts(batch), names=names), file)
                rows_a_batch = min(ROW_GROUP_ROWS, metadata.num_rows)
                limits.check_batch_size(_text_size(batch) * rows_a_batch // len(batch), file)
            for batch in parquet.iter_batches(ROW_GROUP_ROWS, use_threads=False):
                size = _text_size(batch)
                expanded += size
                limits.check_batch_size(size, file)
                check_expansion(expanded, stored.size)
                rows = pa.table(_texts(batch), names=names)
                limits.check_field_lengths(rows, file)
                yield Batch(rows)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError, UnicodeDecodeError, OSError) as error:
            # Arrow reports damage as a bare OSError; the system's and S3's own have a number.
            if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
                raise
            raise RefusedError(f"{file} is not readable Parquet. Land the file again.") from error


def column_chunks(parquet: pq.ParquetFile, group: int) -> list[pq.ColumnChunkMetaData]:
    """The column metadata of a row group that has rows."""
    # On damaged metadata `column` aborts the whole process, where reading raises an error.
    next(parquet.iter_batches(1, [group], use_threads=False), None)
    described = parquet.metadata.row_group(group)
    return [described.column(at) for at in range(parquet.metadata.num_columns)]


def _dictionary_columns(raw: IO[bytes], metadata: pq.FileMetaData) -> list[str]:
    """The columns to keep as dictionaries, judged by row groups from all over the file."""
    filled = [at for at in range(metadata.num_row_groups) if metadata.row_group(at).num_rows > 0]
    sampled = filled[:: len(filled) // _SAMPLED_GROUPS + 1]
    parquet = pq.ParquetFile(raw, metadata=metadata, buffer_size=64 * 1024, pre_buffer=False)
    groups = [column_chunks(parquet, at) for at in sampled]
    most = _DICTIONARY_BYTES_A_ROW * sum(metadata.row_group(at).num_rows for at in sampled)
    return [
        name
        for at, name in enumerate(metadata.schema.names)
        if sum(chunks[at].total_uncompressed_size for chunks in groups) < most
    ]


def _text_size(batch: pa.RecordBatch) -> int:
    """Estimate the batch's size in bytes with its dictionaries expanded."""
    size = 0
    for column in batch.columns:
        if not pa.types.is_dictionary(column.type):
            size += column.nbytes
        elif column.dictionary.nbytes > _SHORT_BYTES:
            lengths = pc.binary_length(column.dictionary)
            if (pc.max(lengths).as_py() or 0) > _SHORT_BYTES:
                size += pc.sum(lengths.take(column.indices)).as_py() or 0
    return size


def _texts(batch: pa.RecordBatch) -> list[pa.Array]:
    return [_as_text(column) for column in batch.columns]


def _as_text(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_boolean(kind):
        return pa.DictionaryArray.from_arrays(column.cast(pa.int32()), _BOOLEANS, safe=False)
    if pa.types.is_date32(kind) or pa.types.is_integer(kind):
        encoded = column.dictionary_encode()  # so that each distinct value is formatted once
        texts = encoded.dictionary.cast(pa.string())
        return pa.DictionaryArray.from_arrays(encoded.indices, texts, safe=False)
    if pa.types.is_dictionary(kind):
        column = column.cast(pa.dictionary(pa.int32(), kind.value_type))
    return map_values(column, _format)


def _format(values: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(values.type):
        seconds = values.cast(pa.timestamp("s"), safe=False)
        return pc.binary_replace_slice(seconds.cast(pa.string()), 10, 11, "T")
    if pa.types.is_floating(values.type):
        return null_if(values.cast(pa.string()), "nan")
    if values.type != pa.string():
        return null_if(values.cast(pa.string()), "")
    values.validate(full=True)  # the reader takes it on trust that text is UTF-8
    return null_if(values, "")
