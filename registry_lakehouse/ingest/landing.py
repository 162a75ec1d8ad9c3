"""Land publishers' files as one snapshot, atomically.

    landing/<source>/ingest_date=YYYY-MM-DD/
      _manifest.json                    sizes, hashes and URLs; written last
      <hash>/<file>                     the publisher's bytes
      <earlier hash>/_superseded.json   the manifest that a corrected file replaced

A snapshot exists once its manifest does. Bytes equal to the latest snapshot, or to the snapshot of
that date, land nothing. Archives are stored as they came and never extracted, so a member's name
cannot choose where a file is written.
"""

import datetime as dt
import hashlib
import io
import re
import shutil
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from upath import UPath

from registry_lakehouse.contracts import Contract
from registry_lakehouse.errors import RefusedError
from registry_lakehouse.ingest import archives, formats, storage, validation
from registry_lakehouse.ingest.lake_kind import check_kind
from registry_lakehouse.ingest.limits import MIB
from registry_lakehouse.ingest.snapshots import (
    MANIFEST,
    SUPERSEDED,
    Manifest,
    PublishedFile,
    Snapshot,
    StoredFile,
    has_damaged_manifest,
    list_snapshots,
    snapshot_folder,
)
from registry_lakehouse.lake import locks
from registry_lakehouse.settings import Settings

LOCK_WAIT_SECONDS = 600

# Called with the bytes done and the total, where that is known.
OnProgress = Callable[[int, int | None], None]


@dataclass(frozen=True)
class Landed:
    snapshot: Snapshot
    is_new: bool


@dataclass(frozen=True)
class IncomingFile:
    """A hashed file that has not been checked yet: the user's own, or a staged download."""

    path: UPath
    file: PublishedFile


def land(
    settings: Settings,
    contract: Contract,
    files: Sequence[Path],
    date: dt.date,
    *,
    allow_smaller: bool = False,
    synthetic: bool = False,
    on_progress: OnProgress | None = None,
) -> Landed:
    """Land local files as one snapshot, unless it is there already."""
    today = dt.datetime.now(dt.UTC).date()
    versions = [_size_and_mtime(path) for path in files]
    check_kind(settings.root_path, synthetic=synthetic)
    validation.check_date(settings, date, today, synthetic=synthetic)
    for path in files:
        validation.check_named_date(path.name, date, today)
    validation.check_names(contract, [safe_name(path.name) for path in files])
    total, done = sum(size for size, _ in versions), 0.0

    def advance(size: float) -> None:
        nonlocal done
        done = min(done + size, total)
        if on_progress:
            on_progress(int(done), total)

    with lock_landing(settings, contract, replacing=date) as landing:
        # The files are read twice, and hashing is by far the quicker pass.
        incoming = [_hash(path, lambda size: advance(size * 0.1)) for path in files]
        if same := landing.already_landed(incoming, date):
            advance(total)
            return Landed(same, is_new=False)
        staged = landing.stage(incoming, date, allow_smaller, lambda size: advance(size * 0.85))
        if versions != [_size_and_mtime(path) for path in files]:
            raise RefusedError(
                "A file changed while it was being landed. Land it again once it is complete."
            )
        snapshot = landing.commit(incoming, staged, date, synthetic=synthetic)
    advance(total)
    return Landed(snapshot, is_new=True)


def safe_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9.-]", "_", name)[-120:].lstrip("._-") or "data"


# The lake's locks are re-entrant within a process, so its threads need one of their own.
_thread_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


@contextmanager
def _lock(root: UPath, name: str) -> Iterator[None]:
    with (
        _thread_locks[f"{root}/{name}"],
        locks.hold(root, f"landing-{name}", wait_seconds=LOCK_WAIT_SECONDS),
    ):
        yield


@contextmanager
def lock_landing(
    settings: Settings, contract: Contract, replacing: dt.date | None = None
) -> Iterator["SourceLanding"]:
    """Lock a source's landing, and clear its staging folder before and after.

    A damaged manifest stops it, unless the snapshot of `replacing` is to replace one.
    """
    root, source = settings.root_path, contract.source
    staging = root / "_incoming" / source
    with storage.explaining_faults(root), _lock(root, source):
        storage.clear(staging)
        try:
            replaces_damaged = replacing is not None and has_damaged_manifest(
                root, source, replacing
            )
            yield SourceLanding(
                root, contract, staging, list_snapshots(root, source, skip_damaged=replaces_damaged)
            )
        finally:
            storage.clear(staging)


@dataclass(frozen=True)
class SourceLanding:
    """One source's locked landing, with the steps that local files and downloads share."""

    root: UPath
    contract: Contract
    staging: UPath
    landed: list[Snapshot]

    @property
    def files(self) -> UPath:
        """Where publishers' files wait, apart from any that are made from them."""
        return self.staging / "published"

    def already_landed(self, incoming: Sequence[IncomingFile], date: dt.date) -> Snapshot | None:
        sha256 = _combined_hash(incoming)
        candidates = [*filter(None, [self._snapshot_of(date)]), *self.landed[-1:]]
        return next((s for s in candidates if s.manifest.sha256 == sha256 and s.has_files), None)

    def stage(
        self,
        incoming: Sequence[IncomingFile],
        date: dt.date,
        allow_smaller: bool,
        on_read: Callable[[int], None] = lambda _: None,
    ) -> dict[UPath, StoredFile]:
        """Check each file to its end, and stage what is to be stored."""
        files = [item.file for item in incoming]
        validation.check_distinct(files)
        folder = _combined_hash(incoming)[:12]
        staged = {}
        for item in sorted(incoming, key=lambda item: item.file.name):
            with formats.naming_file(item.file.name):
                paths = self._prepare(item, on_read)
            kept_as = "gzip" if self._is_converted(item) else item.file.format
            for path in paths:
                size = path.stat().st_size
                staged[path] = StoredFile(path=f"{folder}/{path.name}", format=kept_as, size=size)
        # Last, since "cut off" or "an HTML page" says more than "small".
        if not allow_smaller:
            validation.check_size(files, date, self.landed)
        return staged

    def commit(
        self,
        incoming: Sequence[IncomingFile],
        staged: dict[UPath, StoredFile],
        date: dt.date,
        *,
        synthetic: bool = False,
    ) -> Snapshot:
        manifest = Manifest(
            source=self.contract.source,
            date=date,
            sha256=_combined_hash(incoming),
            landed_at=dt.datetime.now(dt.UTC),
            published=tuple(sorted((a.file for a in incoming), key=lambda file: file.name)),
            stored=tuple(staged.values()),
            synthetic=synthetic,
        )
        folder = snapshot_folder(self.root, manifest.source, date)
        moves = {path: folder / stored.path for path, stored in staged.items()}
        if replaced := self._snapshot_of(date):
            earlier = self._stage_manifest(replaced.manifest, SUPERSEDED)
            moves[earlier] = folder / replaced.manifest.sha256[:12] / SUPERSEDED
        moves[self._stage_manifest(manifest, MANIFEST)] = folder / MANIFEST
        # Another source may have been the lake's first while these files were being checked.
        with _lock(self.root, "all-sources"):
            check_kind(self.root, synthetic=synthetic)
            for source, target in moves.items():
                storage.move(source, target)
        (folder / manifest.sha256[:12] / SUPERSEDED).unlink(missing_ok=True)
        return Snapshot(manifest, folder)

    def _snapshot_of(self, date: dt.date) -> Snapshot | None:
        return next((snapshot for snapshot in self.landed if snapshot.date == date), None)

    def _is_converted(self, item: IncomingFile) -> bool:
        return self.contract.file.kind == "json" and item.file.format != "parquet"

    def _prepare(self, item: IncomingFile, on_read: Callable[[int], None]) -> list[UPath]:
        with storage.read(item.path) as file:
            streams = _data_streams(file, item.file.size, self.contract, on_read)
            if self._is_converted(item):
                # Its libraries take longer to import than most files take to land.
                from registry_lakehouse.ingest import json_arrays

                dropped = self.contract.privacy.dropped if self.contract.privacy else ()
                prefix = "" if self.contract.file.count == "one" else f"{item.file.name}-"
                layout = self.contract.layout
                kept = layout.columns if layout.added_columns == "drop" else ()
                with closing(json_arrays.as_ndjson(streams, dropped, kept)) as lines:
                    return json_arrays.write_parts(lines, self.staging, prefix)
            if item.file.format == "parquet":
                formats.check_parquet(file, item.file.size, self.contract)
            else:
                for _ in streams:
                    pass
            target = self.files / item.file.name
            if item.path != target:
                file.seek(0)
                with storage.create(target) as copy:
                    shutil.copyfileobj(file, copy, MIB)
            return [target]

    def _stage_manifest(self, manifest: Manifest, name: str) -> UPath:
        with storage.create(self.staging / name) as file:
            file.write(manifest.model_dump_json(indent=2, exclude_none=True).encode())
        return self.staging / name


def _data_streams(
    file: IO[bytes], size: int, contract: Contract, on_read: Callable[[int], None]
) -> Iterator[IO[bytes]]:
    """Yield the streams that hold records, and read every stream to its end to check its CRC."""
    problems = []
    for member, raw in archives.unpack(file, size, on_read):
        stream = io.BufferedReader(raw, MIB)
        if not archives.is_packaging(member):
            problems.append(formats.content_problem(stream.peek(formats.HEAD_BYTES), contract))
            if problems[-1] is None:
                yield stream
            elif not member:
                break
        while stream.read(MIB):
            pass
    if None not in problems:
        empty = "holds no data. Get it from the publisher again."
        raise formats.UnfitError(problems[0] if problems else empty)


def _combined_hash(incoming: Sequence[IncomingFile]) -> str:
    hashes = sorted(item.file.sha256 for item in incoming)
    return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()


def _size_and_mtime(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
        if not path.is_file():
            kind = "a folder" if path.is_dir() else "a pipe or device"
            raise RefusedError(f"{path} is {kind}. Name the publisher's files themselves.")
        path.open("rb").close()
    except FileNotFoundError:
        raise RefusedError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise RefusedError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    return status.st_size, status.st_mtime_ns


def _hash(path: Path, on_read: Callable[[int], None]) -> IncomingFile:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        wrapper = formats.format_of(file.peek(4))
        while chunk := file.read(MIB):
            digest.update(chunk)
            on_read(len(chunk))
        size = file.tell()
    name = safe_name(path.name)
    published = PublishedFile(name=name, format=wrapper, size=size, sha256=digest.hexdigest())
    return IncomingFile(UPath(path.absolute()), published)
