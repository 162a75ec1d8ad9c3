"""Remove erased units from a source's landed files. Each file is replaced atomically."""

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
from registry_lakehouse.ingest.landing import lock_landing
from registry_lakehouse.privacy import scrub_marks
from registry_lakehouse.privacy.detect_source import SourceDetector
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
    """Scrub the files that are due, and call `on_misfiled` for any of another source."""
    root = settings.root_path
    mark = scrub_marks.scrub_mark(erased.country, erased.erasures, contracts)
    result = Scrubbed()
    # Before the lock, which a download holds for as long as it takes.
    if not scrub_marks.unscrubbed_files(root, source.source, mark):
        return result
    with lock_landing(settings, source) as intake:
        due = scrub_marks.unscrubbed_files(root, source.source, mark)
        for folder in dict.fromkeys(path.parent for path in due):
            log.info("searching landing/%s/%s", source.source, folder.parent.name)
            detector = SourceDetector(contracts, source, erased)
            for path in (path for path in due if path.parent == folder):
                copy = intake.staging / "scrubbed"
                if (removed := try_scrub_file(path, detector, copy)) is None:
                    result.unreadable.append(path)
                elif removed:
                    storage.move(copy, path)
                    result.records += removed
            for records in detector.misfiled.values():
                on_misfiled(records, scrub_marks.snapshot_id(folder))
            if not any(path.parent == folder for path in result.unreadable):
                _mark_scrubbed(folder, mark, intake.staging)
    return result


def count_in_landing(
    settings: Settings, contracts: Contracts, source: Contract, erased: Erased
) -> Scrubbed:
    """Count what `scrub_landing` would remove."""
    result, detector = Scrubbed(), SourceDetector(contracts, source, erased)
    for path in scrub_marks.data_files(scrub_marks.landed_files(settings.root_path, source.source)):
        log.info("searching landing/%s/%s", source.source, path.parent.parent.name)
        if (count := try_scrub_file(path, detector)) is None:
            result.unreadable.append(path)
        else:
            result.records += count
    return result


def try_scrub_file(path: UPath, detector: SourceDetector, copy: UPath | None = None) -> int | None:
    """`scrub_file`, or None for a damaged file. The error is dropped: it may quote a record."""
    try:
        return scrub_file(path, detector, copy)
    except _DAMAGE:
        return None
    except OSError as error:
        # Arrow reports damage as a bare OSError; the system's and S3's own have a number.
        if error.errno or type(error) is not OSError:
            raise
        return None


def _mark_scrubbed(folder: UPath, mark: str, staging: UPath) -> None:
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
