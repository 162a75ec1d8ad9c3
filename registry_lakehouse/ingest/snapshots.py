"""List the snapshots in landing. A snapshot exists once its manifest does."""

import datetime as dt
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ValidationError
from upath import UPath

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.ingest import storage

MANIFEST = "_manifest.json"
# The manifest of a snapshot that a corrected file replaced, kept in the folder of its bytes.
SUPERSEDED = "_superseded.json"

Format = Literal["text", "zip", "gzip", "parquet"]


class DamagedManifestError(LakehouseError):
    """A manifest cannot be parsed."""


class PublishedFile(BaseModel, frozen=True):
    """A file as the publisher sent it."""

    name: str
    format: Format
    size: int
    sha256: str
    url: str | None = None
    # What lets the next fetch skip an unchanged file.
    etag: str | None = None
    last_modified: str | None = None
    checksum: str | None = None  # the publisher's own, as `sha1:<hex>`


class StoredFile(BaseModel, frozen=True):
    """A file in landing. JSON arrays are kept as gzipped NDJSON, all else byte for byte."""

    path: str  # relative to the manifest's folder
    format: Format
    size: int


class Manifest(BaseModel, frozen=True):
    source: str
    date: dt.date
    sha256: str  # of the one published file, or of the sorted hashes of several
    landed_at: dt.datetime
    published: tuple[PublishedFile, ...]
    stored: tuple[StoredFile, ...]
    synthetic: bool = False
    # The list of erased units that the stored files were last searched for. Erasure changes
    # those files and their sizes, and never what identifies the snapshot.
    scrubbed_for: str | None = None


@dataclass(frozen=True)
class Snapshot:
    manifest: Manifest
    folder: UPath

    @property
    def source(self) -> str:
        return self.manifest.source

    @property
    def date(self) -> dt.date:
        return self.manifest.date

    @property
    def month(self) -> dt.date:
        return self.date.replace(day=1)

    @property
    def id(self) -> str:
        return f"{self.date}_{self.manifest.sha256[:12]}"

    @property
    def size(self) -> int:
        """In bytes, as published."""
        return sum(file.size for file in self.manifest.published)

    @property
    def has_files(self) -> bool:
        """Retention removes a snapshot's files and leaves its manifest."""
        self.folder.fs.invalidate_cache()
        return all((self.folder / stored.path).exists() for stored in self.manifest.stored)


def date_of(snapshot_id: str) -> dt.date:
    return dt.date.fromisoformat(snapshot_id.partition("_")[0])


def snapshot_folder(root: UPath, source: str, date: dt.date) -> UPath:
    return root / "landing" / source / f"ingest_date={date}"


def list_snapshots(root: UPath, source: str, *, skip_damaged: bool = False) -> list[Snapshot]:
    """The source's snapshots, oldest first."""
    folder, pattern = root / "landing" / source, f"ingest_date=*/{MANIFEST}"
    if folder.protocol != "s3":
        return _parse_all({path: path.read_bytes() for path in folder.glob(pattern)}, skip_damaged)
    folder.fs.invalidate_cache()
    listing = folder.fs.glob(f"{folder.path}/{pattern}", detail=True)
    etags = {key: details["ETag"] for key, details in listing.items()}
    return _parse_all(_download_manifests(root, etags), skip_damaged)


def snapshots_from_listing(
    root: UPath, sources: Iterable[str], etags: Mapping[str, str]
) -> dict[str, list[Snapshot]]:
    """Each source's snapshots, given the ETag of every `bucket/key` in landing."""
    snapshots = {}
    for source in sources:
        folder = re.escape((root / "landing" / source).path)
        own = filter(re.compile(f"{folder}/ingest_date=[^/]*/{MANIFEST}").fullmatch, etags)
        snapshots[source] = _parse_all(_download_manifests(root, {key: etags[key] for key in own}))
    return snapshots


def all_snapshots(root: UPath) -> list[Snapshot]:
    """The readable snapshots of every source, whether or not it has a contract."""
    sources = storage.list_names(root / "landing")
    return [s for source in sources for s in list_snapshots(root, source, skip_damaged=True)]


def has_damaged_manifest(root: UPath, source: str, date: dt.date) -> bool:
    path = snapshot_folder(root, source, date) / MANIFEST
    try:
        parse_manifest(path, path.fs.cat_file(path.path))
    except DamagedManifestError:
        return True
    except FileNotFoundError:
        pass
    return False


# Each manifest's content, by its key and ETag.
_downloaded: dict[tuple[str, str], bytes] = {}


def _download_manifests(root: UPath, etags: Mapping[str, str]) -> dict[UPath, bytes]:
    new = [version for version in etags.items() if version not in _downloaded]
    _downloaded.update(zip(new, storage.read_all(root, [key for key, _ in new]), strict=True))
    return {root.with_segments(f"s3://{key}"): _downloaded[key, etags[key]] for key in etags}


def _parse_all(manifests: Mapping[UPath, bytes], skip_damaged: bool = False) -> list[Snapshot]:
    snapshots = []
    for path, content in manifests.items():
        try:
            snapshots.append(parse_manifest(path, content))
        except DamagedManifestError:
            if not skip_damaged:
                raise
    return sorted(snapshots, key=lambda snapshot: snapshot.date)


def parse_manifest(path: UPath, content: bytes) -> Snapshot:
    try:
        return Snapshot(Manifest.model_validate_json(content), path.parent)
    except ValidationError:
        raise DamagedManifestError(
            f"The manifest {path} is damaged. Restore it from a backup, or `land` that "
            "snapshot's files again under the same date, which writes it anew."
        ) from None
