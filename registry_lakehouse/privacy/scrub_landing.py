"""A source's landing without the erased units. Each file changes at once or not at all."""

import datetime as dt
import gzip
import logging
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field

import pyarrow as pa
from upath import UPath

from registry_lakehouse.contracts import Contract, Contracts
from registry_lakehouse.errors import RefusedError
from registry_lakehouse.ingest import storage
from registry_lakehouse.ingest.landing import receiving
from registry_lakehouse.ingest.snapshots import has_damaged_manifest
from registry_lakehouse.privacy import scrub_marks
from registry_lakehouse.privacy.detect_source import Recogniser
from registry_lakehouse.privacy.erased_ids import Erased
from registry_lakehouse.privacy.erased_records import Records
from registry_lakehouse.privacy.scrub_file import scrub_file
from registry_lakehouse.settings import Settings

log = logging.getLogger(__name__)

_DAMAGE = (
    RefusedError,
    UnicodeError,
    EOFError,
    zlib.error,
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    pa.ArrowInvalid,
    pa.ArrowNotImplementedError,
)


@dataclass
class Scrubbed:
    records: int = 0
    unreadable: list[UPath] = field(default_factory=list)


def scrub_landing(
    settings: Settings,
    contracts: Contracts,
    source: Contract,
    erased: Erased,
    on_misfiled: Callable[[Records, str], None],
) -> Scrubbed:
    """`on_misfiled` is told of each snapshot that holds the file of another source."""
    root = settings.root_path
    mark = scrub_marks.scrub_mark(erased.country, erased.erasures, contracts)
    result = Scrubbed()
    # Before the lock, which a download holds for as long as it takes.
    if not (due := scrub_marks.unscrubbed_files(root, source.source, mark)):
        return result
    with receiving(settings, source, mending=_damaged_date(root, source, due)) as intake:
        due = scrub_marks.unscrubbed_files(root, source.source, mark)
        for folder in dict.fromkeys(path.parent for path in due):
            log.info("searching landing/%s/%s", source.source, folder.parent.name)
            recogniser = Recogniser(contracts, source, erased)
            for path in (path for path in due if path.parent == folder):
                copy = intake.staging / "scrubbed"
                if (removed := count_or_copy(path, recogniser, copy)) is None:
                    result.unreadable.append(path)
                elif removed:
                    storage.move(copy, path)
                    result.records += removed
            for records in recogniser.misfiled.values():
                on_misfiled(records, scrub_marks.snapshot_id(folder))
            if not any(path.parent == folder for path in result.unreadable):
                _vouch_for(folder, mark, intake.staging)
    return result


def count_in_landing(
    settings: Settings, contracts: Contracts, source: Contract, erased: Erased
) -> Scrubbed:
    """What `scrub_landing` would do."""
    result, recogniser = Scrubbed(), Recogniser(contracts, source, erased)
    for path in scrub_marks.data_files(scrub_marks.landed_files(settings.root_path, source.source)):
        log.info("searching landing/%s/%s", source.source, path.parent.parent.name)
        if (count := count_or_copy(path, recogniser)) is None:
            result.unreadable.append(path)
        else:
            result.records += count
    return result


def _damaged_date(root: UPath, source: Contract, files: list[UPath]) -> dt.date | None:
    """A damaged manifest must not keep its source's files from being searched."""
    dates = {dt.date.fromisoformat(scrub_marks.snapshot_id(file.parent)[:10]) for file in files}
    return next((date for date in dates if has_damaged_manifest(root, source.source, date)), None)


def count_or_copy(path: UPath, recogniser: Recogniser, copy: UPath | None = None) -> int | None:
    """None if it cannot be searched. The fault itself is dropped, since it may quote a record."""
    try:
        return scrub_file(path, recogniser, copy)
    except _DAMAGE:
        return None
    except OSError as error:
        # Arrow reports damage as a bare OSError; the system's and S3's own have a number.
        if error.errno or type(error) is not OSError:
            raise
        return None


def _vouch_for(folder: UPath, mark: str, staging: UPath) -> None:
    folder.fs.invalidate_cache()
    beside = [*folder.iterdir(), *folder.parent.iterdir()]
    for path, manifest in scrub_marks.manifests_among(beside).items():
        files = scrub_marks.stored_paths(path, manifest)
        if all(file.parent == folder for file in files):
            stored = tuple(
                entry.model_copy(update={"size": file.stat().st_size}) if file.exists() else entry
                for file, entry in zip(files, manifest.stored, strict=True)
            )
            marks = scrub_marks.with_mark(manifest, mark)
            scrubbed = manifest.model_copy(update={"stored": stored, "scrubbed_for": marks})
            with storage.create(staging / path.name) as file:
                file.write(scrubbed.model_dump_json(indent=2, exclude_none=True).encode())
            storage.move(staging / path.name, path)
