"""Save a result atomically, with its credit and warnings."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.query.formats import WRITERS
from registry_lakehouse.query.schemas import credit_of, warnings_of

_BATCH_ROWS = 32_768
# These have no place for a credit or a warning, so those go beside them.
_WITHOUT_METADATA = ("csv", "json")
_SIDECARS = {"licence": credit_of, "warnings": warnings_of}


def batched(rows: pa.Table | pa.RecordBatchReader) -> pa.RecordBatchReader:
    return rows.to_reader(_BATCH_ROWS) if isinstance(rows, pa.Table) else rows


def check_target(path: Path, file_format: str | None, inputs: Iterable[Path] = ()) -> str:
    """Refuse a path that cannot be written or is an input, and give the format to use."""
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
    targets = [path, *(_sidecar(path, kind) for kind in _SIDECARS)]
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

    with _atomic_file(path) as file:
        WRITERS[chosen](pa.RecordBatchReader.from_batches(rows.schema, counted()), file)
        file.flush()
        for kind, text_of in _SIDECARS.items() if chosen in _WITHOUT_METADATA else ():
            if text := text_of(rows.schema):
                with _atomic_file(_sidecar(path, kind)) as side:
                    side.write(f"{text}\n".encode())
            else:
                # It was about the file that this one replaces.
                _sidecar(path, kind).unlink(missing_ok=True)
    return count


def _sidecar(path: Path, kind: str) -> Path:
    return path.with_name(f"{path.name}.{kind}.txt")


@contextmanager
def _atomic_file(path: Path) -> Iterator[BinaryIO]:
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
