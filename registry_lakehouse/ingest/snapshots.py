"""What has landed. A snapshot exists once its manifest does."""

import datetime as dt
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ValidationError
from upath import UPath

from registry_lakehouse.errors import LakehouseError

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
    folder = root / "landing" / source
    if folder.protocol == "s3":
        manifests = _download_manifests(folder)
    else:
        manifests = {path: path.read_bytes() for path in folder.glob(f"ingest_date=*/{MANIFEST}")}
    snapshots = []
    for path, content in manifests.items():
        try:
            snapshots.append(parse_manifest(path, content))
        except DamagedManifestError:
            if not skip_damaged:
                raise
    return sorted(snapshots, key=lambda snapshot: snapshot.date)


def all_snapshots(root: UPath) -> list[Snapshot]:
    """Of every source, with a contract or not. A damaged manifest stops only its own source."""
    root.fs.invalidate_cache()
    try:
        folders = root.fs.ls((root / "landing").path, detail=False)
    except FileNotFoundError:
        return []
    sources = sorted(folder.rpartition("/")[2] for folder in folders)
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


# Each manifest's ETag and content, by its key.
_downloaded: dict[str, tuple[str, bytes]] = {}


def _download_manifests(folder: UPath) -> dict[UPath, bytes]:
    """One listing, never a cached one, then all new or changed manifests at once."""
    folder.fs.invalidate_cache()
    listing = folder.fs.glob(f"{folder.path}/ingest_date=*/{MANIFEST}", detail=True)
    etags = {key: details["ETag"] for key, details in listing.items()}
    if keys := [
        key for key in etags if key not in _downloaded or _downloaded[key][0] != etags[key]
    ]:
        contents = folder.fs.cat_ranges(keys, None, None, on_error="raise")
        for key, content in zip(keys, contents, strict=True):
            _downloaded[key] = etags[key], content
    return {folder / key.split("/")[-2] / MANIFEST: _downloaded[key][1] for key in etags}


def parse_manifest(path: UPath, content: bytes) -> Snapshot:
    try:
        return Snapshot(Manifest.model_validate_json(content), path.parent)
    except ValidationError:
        raise DamagedManifestError(
            f"The manifest {path} is damaged. Restore it from a backup, or `land` that "
            "snapshot's files again under the same date, which writes it anew."
        ) from None
