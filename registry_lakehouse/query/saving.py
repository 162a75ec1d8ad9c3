"""Saving an answer with its credit and warnings. The file appears whole or not at all."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.query.columns import credit_of, warnings_of
from registry_lakehouse.query.formats import WRITERS

_BATCH_ROWS = 32_768
# These have no place for a credit or a warning, so those go beside them.
_BARE = ("csv", "json")
_BESIDE = {"licence": credit_of, "warnings": warnings_of}


def batched(rows: pa.Table | pa.RecordBatchReader) -> pa.RecordBatchReader:
    return rows.to_reader(_BATCH_ROWS) if isinstance(rows, pa.Table) else rows


def check_target(path: Path, file_format: str | None, inputs: Iterable[Path] = ()) -> str:
    """The format to write in, once it is clear that writing there can work and harms nothing."""
    chosen = file_format or path.suffix.lower().lstrip(".")
    if chosen not in WRITERS:
        raise LakehouseError(
            f"{path} cannot be written as {chosen!r}. End its name in one of: "
            f"{', '.join(f'.{name}' for name in WRITERS)}."
        )
    if path.exists() and not path.is_file():
        raise LakehouseError(f"{path} is not a plain file. Give a file's name.")
    if not path.parent.is_dir():
        raise LakehouseError(f"The folder {path.parent} does not exist. Create it first.")
    targets = [path, *(_beside(path, kind) for kind in _BESIDE)]
    written = [target for target in targets if target.exists()]
    if any(source.exists() and source.samefile(target) for source in inputs for target in written):
        raise LakehouseError(f"Writing {path} would replace your own list. Choose another name.")
    return chosen


def save(rows: pa.Table | pa.RecordBatchReader, path: Path, file_format: str | None) -> int:
    chosen, count = check_target(path, file_format), 0

    def counted() -> Iterator[pa.RecordBatch]:
        nonlocal count
        for batch in batched(rows):
            count += len(batch)
            yield batch

    with _replacing(path) as file:
        WRITERS[chosen](pa.RecordBatchReader.from_batches(rows.schema, counted()), file)
        file.flush()
        for kind, text_of in _BESIDE.items() if chosen in _BARE else ():
            if text := text_of(rows.schema):
                with _replacing(_beside(path, kind)) as side:
                    side.write(f"{text}\n".encode())
            else:
                # It was about the file that this one replaces.
                _beside(path, kind).unlink(missing_ok=True)
    return count


def _beside(path: Path, kind: str) -> Path:
    return path.with_name(f"{path.name}.{kind}.txt")


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    target = path.resolve()
    unfinished = target.with_name(f".{uuid.uuid4().hex}.unfinished")
    try:
        with unfinished.open("wb") as file:
            yield file
        unfinished.replace(target)
    except OSError as error:
        raise LakehouseError(
            f"{path} could not be written: {error.strerror or error}. Check the folder's "
            "permissions and free space, and that no program has the file open."
        ) from None
    finally:
        unfinished.unlink(missing_ok=True)
