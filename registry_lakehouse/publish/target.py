"""The folder or bucket that holds the site, and how it passes from one release to the next."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError
from upath import UPath

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.ingest import storage
from registry_lakehouse.lake.locks import check_held
from registry_lakehouse.settings import ENV_PREFIX, Settings

INDEX = "index.html"
POINTER = "current.json"
# The files outside releases. Each holds the signature, by which it is known as ours.
FRONT = (INDEX, "start.js", POINTER)
SIGNATURE = "registry-lakehouse site"
CATALOG = "catalog.json"
RELEASE = re.compile(r"data/[0-9a-f]{16}")

# Written first and removed last, so that even half a release says which files are ours.
_LISTING = "files.json"
_CONTENT_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".geojson": "application/geo+json",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".txt": "text/plain; charset=utf-8",
}
_UPLOADS_AT_ONCE = 16

Files = Mapping[str, bytes]


def headers(name: str) -> tuple[str, str]:
    """A file's content type and cache control."""
    content_type = _CONTENT_TYPES.get(PurePosixPath(name).suffix, "application/octet-stream")
    return content_type, "no-cache" if name in FRONT else "public, max-age=31536000, immutable"


@dataclass(frozen=True)
class Published:
    release: str
    files_written: int


class Target:
    def __init__(self, settings: Settings) -> None:
        site = settings.site
        if site is None:
            self.path = settings.root_path / "site"
        elif site.startswith("s3://"):
            self.path = UPath(site.rstrip("/"))
        elif "://" in site:
            raise LakehouseError(f"{ENV_PREFIX}SITE must be a folder or start with s3://.")
        else:
            self.path = UPath(Path(site).expanduser().resolve())

    def read(self, name: str) -> bytes | None:
        with self._explaining_faults():
            try:
                content: bytes = self.path.fs.cat_file((self.path / name).path)
            except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
                return None
            return content

    def release(self) -> str | None:
        """The release that readers get, if the site opens at all."""
        release: str | None = self._read_signed(POINTER).get("release")
        needed = (name for name in (*FRONT, f"{release}/{CATALOG}") if name != POINTER)
        return release if release and all(map(self.read, needed)) else None

    def content(self, release: str) -> Files:
        """A release's files, or none unless they are all just as they were published."""
        names = self._read_signed(f"{release}/{_LISTING}").get("files", [])
        with ThreadPoolExecutor(_UPLOADS_AT_ONCE) as pool:
            found = pool.map(self.read, (f"{release}/{name}" for name in names))
            files = {name: data or b"" for name, data in zip(names, found, strict=True)}
        return files if release == f"data/{_hash(files)}" else {}

    def publish(self, front: Files, content: Files) -> Published:
        """Write what is not there yet, switch the pointer last, and then clear old releases."""
        release = f"data/{_hash(content)}"
        stored = {name: self.read(name) for name in FRONT}
        for name, found in stored.items():
            if found and SIGNATURE.encode() not in found:
                raise LakehouseError(
                    f"{self.path / name} is not part of a published site, and would be "
                    f"overwritten. Move it, or set {ENV_PREFIX}SITE to a folder of its own."
                )
        pointer = self._read_signed(POINTER)
        previous = pointer.get("previous" if pointer.get("release") == release else "release")
        switch = {POINTER: _signed(release=release, previous=previous)}
        changed = {name: data for name, data in {**front, **switch}.items() if data != stored[name]}
        with self._explaining_faults():
            check_held()
            written = self._fill(release, content)
            for name, data in changed.items():
                check_held()
                self._write(name, data)
            for old in self._releases() - {release, previous}:
                check_held()
                self._remove(old)
        return Published(release, written + len(changed))

    def _read_signed(self, name: str) -> dict[str, Any]:
        with suppress(ValueError, AttributeError):
            found: dict[str, Any] = json.loads(self.read(name) or b"")
            if found.get("generator") == SIGNATURE:
                return found
        return {}

    def _fill(self, release: str, content: Files) -> int:
        listing = {_LISTING: _signed(files=sorted(content))}
        stored = self._stored(release)
        written = 0
        with ThreadPoolExecutor(_UPLOADS_AT_ONCE) as pool:
            for files in (listing, content):
                missing = [name for name, data in files.items() if stored.get(name) != len(data)]
                paths = (f"{release}/{name}" for name in missing)
                written += len(list(pool.map(self._write, paths, (files[n] for n in missing))))
        return written

    def _stored(self, folder: str) -> dict[str, int]:
        """The size of every file under a folder."""
        self.path.fs.invalidate_cache()
        prefix = (self.path / folder).path
        found = self.path.fs.find(prefix, detail=True)
        return {path[len(prefix) + 1 :]: facts["size"] for path, facts in found.items()}

    def _write(self, name: str, data: bytes) -> None:
        path = self.path / name
        if path.protocol == "s3":
            content_type, cache = headers(name)
            path.fs.pipe_file(path.path, data, ContentType=content_type, CacheControl=cache)
            return
        # Nobody reads a release before it is whole, but the front is being read all the time.
        unfinished = path.with_name(f".{name}.unfinished") if name in FRONT else path
        with storage.create(unfinished) as file:
            file.write(data)
        if unfinished != path:
            storage.move(unfinished, path)

    def _releases(self) -> set[str]:
        self.path.fs.invalidate_cache()
        folders = (f"data/{folder.name}" for folder in (self.path / "data").iterdir())
        return set(filter(RELEASE.fullmatch, folders))

    def _remove(self, release: str) -> None:
        listed = self._read_signed(f"{release}/{_LISTING}").get("files")
        if listed is None:
            return
        folder = self.path / release
        ours = self._stored(release).keys() & listed
        with ThreadPoolExecutor(_UPLOADS_AT_ONCE) as pool:
            list(pool.map(folder.fs.rm_file, ((folder / name).path for name in ours)))
        folder.fs.rm_file((folder / _LISTING).path)
        if folder.protocol != "s3":
            parents = {parent for name in ours for parent in PurePosixPath(name).parents}
            for parent in sorted(parents | {PurePosixPath()}, reverse=True):
                # One that is not empty holds something of somebody else's.
                with suppress(OSError):
                    Path(folder.path, parent).rmdir()

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except (OSError, BotoCoreError, ClientError) as error:
            raise LakehouseError(
                f"The site at {self.path} cannot be used: {error}. Check {ENV_PREFIX}SITE, its "
                "permissions and the free space, and try again."
            ) from None


def _signed(**facts: object) -> bytes:
    return json.dumps({"generator": SIGNATURE, **facts}).encode()


def _hash(files: Files) -> str:
    each = [(name, hashlib.sha256(data).hexdigest()) for name, data in sorted(files.items())]
    return hashlib.sha256(json.dumps(each).encode()).hexdigest()[:16]
