"""Turning publishers' files into a snapshot: all of it, or nothing."""

import datetime as dt
import hashlib
import io
import re
import shutil
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from upath import UPath

from registry_lakehouse.contracts import Contract
from registry_lakehouse.errors import RefusedError
from registry_lakehouse.ingest import archives, formats, storage, validation
from registry_lakehouse.ingest.limits import MIB
from registry_lakehouse.ingest.real_data import check_kind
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
class Arrival:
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
    versions = [_version(path) for path in files]
    check_kind(settings.root_path, synthetic=synthetic)
    validation.check_date(settings, date, today, synthetic=synthetic)
    for path in files:
        validation.check_named_date(path.name, date, today)
    validation.check_names(contract, [safe_name(path.name) for path in files])
    progress = _Progress(sum(size for size, _ in versions), on_progress)
    with receiving(settings, contract, mending=date) as intake:
        arrivals = [_hash(path, progress.hashed) for path in files]
        if same := intake.already_landed(arrivals, date):
            progress.finish()
            return Landed(same, is_new=False)
        staged = intake.stage(arrivals, date, allow_smaller, progress.checked)
        if versions != [_version(path) for path in files]:
            raise RefusedError(
                "A file changed while it was being landed. Land it again once it is complete."
            )
        snapshot = intake.commit(arrivals, staged, date, synthetic=synthetic)
    progress.finish()
    return Landed(snapshot, is_new=True)


def safe_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9.-]", "_", name)[-120:].lstrip("._-") or "data"


# The lake's locks are re-entrant within a process, so its threads need one of their own.
_thread_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


@contextmanager
def _alone(root: UPath, name: str) -> Iterator[None]:
    with (
        _thread_locks[f"{root}/{name}"],
        locks.hold(root, f"landing-{name}", wait_seconds=LOCK_WAIT_SECONDS),
    ):
        yield


@contextmanager
def receiving(
    settings: Settings, contract: Contract, mending: dt.date | None = None
) -> Iterator["Intake"]:
    """Sole use of a source's landing, and a staging folder that is empty before and after.

    A damaged manifest stops it, unless the snapshot of `mending` is to replace one.
    """
    root, source = settings.root_path, contract.source
    staging = root / "_incoming" / source
    with storage.explaining_faults(root), _alone(root, source):
        storage.clear(staging)
        try:
            mends = mending is not None and has_damaged_manifest(root, source, mending)
            yield Intake(root, contract, staging, list_snapshots(root, source, skip_damaged=mends))
        finally:
            storage.clear(staging)


@dataclass(frozen=True)
class Intake:
    """The steps that local files and downloads share."""

    root: UPath
    contract: Contract
    staging: UPath
    landed: list[Snapshot]

    @property
    def files(self) -> UPath:
        """Where publishers' files wait, apart from any that are made from them."""
        return self.staging / "published"

    def already_landed(self, arrivals: Sequence[Arrival], date: dt.date) -> Snapshot | None:
        sha256 = _combined_hash(arrivals)
        candidates = [*filter(None, [self._dated(date)]), *self.landed[-1:]]
        return next((s for s in candidates if s.manifest.sha256 == sha256 and s.has_files), None)

    def stage(
        self,
        arrivals: Sequence[Arrival],
        date: dt.date,
        allow_smaller: bool,
        on_read: Callable[[int], None] = lambda _: None,
    ) -> dict[UPath, StoredFile]:
        """Check the files through to their ends, and put what is to be kept in staging."""
        files = [arrival.file for arrival in arrivals]
        validation.check_distinct(files)
        folder = _combined_hash(arrivals)[:12]
        staged = {}
        for arrival in sorted(arrivals, key=lambda arrival: arrival.file.name):
            with formats.naming_file(arrival.file.name):
                paths = self._prepare(arrival, on_read)
            kept_as = "gzip" if self._is_converted(arrival) else arrival.file.format
            for path in paths:
                size = path.stat().st_size
                staged[path] = StoredFile(path=f"{folder}/{path.name}", format=kept_as, size=size)
        # Last, since "cut off" or "an HTML page" says more than "small".
        if not allow_smaller:
            validation.check_size(files, date, self.landed)
        return staged

    def commit(
        self,
        arrivals: Sequence[Arrival],
        staged: dict[UPath, StoredFile],
        date: dt.date,
        *,
        synthetic: bool = False,
    ) -> Snapshot:
        manifest = Manifest(
            source=self.contract.source,
            date=date,
            sha256=_combined_hash(arrivals),
            landed_at=dt.datetime.now(dt.UTC),
            published=tuple(sorted((a.file for a in arrivals), key=lambda file: file.name)),
            stored=tuple(staged.values()),
            synthetic=synthetic,
        )
        folder = snapshot_folder(self.root, manifest.source, date)
        moves = {path: folder / stored.path for path, stored in staged.items()}
        if replaced := self._dated(date):
            earlier = self._stage_manifest(replaced.manifest, SUPERSEDED)
            moves[earlier] = folder / replaced.manifest.sha256[:12] / SUPERSEDED
        moves[self._stage_manifest(manifest, MANIFEST)] = folder / MANIFEST
        # Another source may have been the lake's first while these files were being checked.
        with _alone(self.root, "all-sources"):
            check_kind(self.root, synthetic=synthetic)
            for source, target in moves.items():
                storage.move(source, target)
        (folder / manifest.sha256[:12] / SUPERSEDED).unlink(missing_ok=True)
        return Snapshot(manifest, folder)

    def _dated(self, date: dt.date) -> Snapshot | None:
        return next((snapshot for snapshot in self.landed if snapshot.date == date), None)

    def _is_converted(self, arrival: Arrival) -> bool:
        return self.contract.file.kind == "json" and arrival.file.format != "parquet"

    def _prepare(self, arrival: Arrival, on_read: Callable[[int], None]) -> list[UPath]:
        with storage.read(arrival.path) as file:
            streams = _data_streams(file, arrival.file.size, self.contract, on_read)
            if self._is_converted(arrival):
                # Its libraries take longer to import than most files take to land.
                from registry_lakehouse.ingest import json_arrays

                dropped = self.contract.privacy.dropped if self.contract.privacy else ()
                prefix = "" if self.contract.file.count == "one" else f"{arrival.file.name}-"
                layout = self.contract.layout
                kept = layout.columns if layout.added_columns == "drop" else ()
                lines = json_arrays.ndjson_lines(streams, dropped, kept)
                return json_arrays.write_parts(lines, self.staging, prefix)
            if arrival.file.format == "parquet":
                formats.check_parquet(file, arrival.file.size, self.contract)
            else:
                for _ in streams:
                    pass
            target = self.files / arrival.file.name
            if arrival.path != target:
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


def _combined_hash(arrivals: Sequence[Arrival]) -> str:
    hashes = sorted(arrival.file.sha256 for arrival in arrivals)
    return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()


def _version(path: Path) -> tuple[int, int]:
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


def _hash(path: Path, on_read: Callable[[int], None]) -> Arrival:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        wrapper = formats.format_of(file.peek(4))
        while chunk := file.read(MIB):
            digest.update(chunk)
            on_read(len(chunk))
        size = file.tell()
    name = safe_name(path.name)
    published = PublishedFile(name=name, format=wrapper, size=size, sha256=digest.hexdigest())
    return Arrival(UPath(path.absolute()), published)


class _Progress:
    """One bar over both readings of the files, of which hashing is by far the quicker."""

    def __init__(self, total: int, on_progress: OnProgress | None) -> None:
        self._total = total
        self._on_progress = on_progress
        self._done = 0.0

    def hashed(self, size: int) -> None:
        self._advance(size * 0.1)

    def checked(self, size: int) -> None:
        self._advance(size * 0.85)

    def finish(self) -> None:
        self._advance(self._total)

    def _advance(self, size: float) -> None:
        self._done = min(self._done + size, self._total)
        if self._on_progress:
            self._on_progress(int(self._done), self._total)
