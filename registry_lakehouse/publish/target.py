"""Read and publish the site's releases, in a folder or a bucket."""

import hashlib
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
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
# The connections that a boto3 client keeps.
_REQUESTS_AT_ONCE = 10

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
        """The current release, or None if a file that opens the site is missing."""
        release: str | None = self._read_signed(POINTER).get("release")
        needed = (name for name in (*FRONT, f"{release}/{CATALOG}") if name != POINTER)
        return release if release and all(map(self.read, needed)) else None

    def content(self, release: str) -> Files:
        """A release's files, or none if any has changed since it was published."""
        names = self._read_signed(f"{release}/{_LISTING}").get("files", [])
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            found = pool.map(self.read, (f"{release}/{name}" for name in names))
            files = {name: data or b"" for name, data in zip(names, found, strict=True)}
        return files if release == f"data/{_hash(files)}" else {}

    def publish(self, front: Files, content: Files, s3: Any = None) -> Published:
        """Write what is missing, switch the pointer, and delete older releases.

        A site in a bucket needs `s3`, a boto3 client.
        """
        writer = _Bucket(self.path, s3) if self.path.protocol == "s3" else _Folder(self.path)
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
            sizes = writer.sizes()
            written = _write_release(writer, release, content, sizes)
            for name, data in changed.items():
                check_held()
                writer.write(name, data)
            releases = {name.removesuffix(f"/{_LISTING}") for name in sizes}
            for old in set(filter(RELEASE.fullmatch, releases)) - {release, previous}:
                if (listed := self._read_signed(f"{old}/{_LISTING}").get("files")) is not None:
                    check_held()
                    writer.delete(sizes.keys() & {f"{old}/{name}" for name in listed})
                    writer.delete([f"{old}/{_LISTING}"])
        return Published(release, written + len(changed))

    def _read_signed(self, name: str) -> dict[str, Any]:
        with suppress(ValueError, AttributeError):
            found: dict[str, Any] = json.loads(self.read(name) or b"")
            if found.get("generator") == SIGNATURE:
                return found
        return {}

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except (OSError, BotoCoreError, ClientError) as error:
            raise LakehouseError(
                f"The site at {self.path} cannot be used: {error}. Check {ENV_PREFIX}SITE, its "
                "permissions and the free space, and try again."
            ) from None


class _Folder:
    def __init__(self, path: UPath) -> None:
        self._path = path

    def sizes(self) -> dict[str, int]:
        found = self._path.fs.find((self._path / "data").path, detail=True)
        return {path[len(self._path.path) + 1 :]: facts["size"] for path, facts in found.items()}

    def write(self, name: str, data: bytes) -> None:
        path = self._path / name
        # Nobody reads a release before it is whole, but the front is being read all the time.
        if name in FRONT:
            storage.write_atomically(path, data, path.with_name(f".{name}.unfinished"))
        else:
            with storage.create(path) as file:
                file.write(data)

    def delete(self, names: Collection[str]) -> None:
        for name in names:
            (self._path / name).unlink()
            # Stops at the first folder that is not empty.
            with suppress(OSError):
                os.removedirs((self._path / name).parent.path)


class _Bucket:
    def __init__(self, path: UPath, client: Any) -> None:
        self._client = client
        self._bucket, _, self._prefix = f"{path.path.rstrip('/')}/".partition("/")

    def sizes(self) -> dict[str, int]:
        pages = self._client.get_paginator("list_objects_v2").paginate(
            Bucket=self._bucket, Prefix=f"{self._prefix}data/"
        )
        found = (entry for page in pages for entry in page.get("Contents", []))
        return {entry["Key"].removeprefix(self._prefix): entry["Size"] for entry in found}

    def write(self, name: str, data: bytes) -> None:
        kind, cache = headers(name)
        self._client.put_object(
            Bucket=self._bucket,
            Key=self._prefix + name,
            Body=data,
            ContentType=kind,
            CacheControl=cache,
        )

    def delete(self, names: Collection[str]) -> None:
        def delete_one(name: str) -> None:
            self._client.delete_object(Bucket=self._bucket, Key=self._prefix + name)

        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            list(pool.map(delete_one, names))


def _write_release(
    writer: _Folder | _Bucket, release: str, content: Files, sizes: Mapping[str, int]
) -> int:
    """Write the files that are missing or cut short, and count them."""
    written = 0
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        for files in ({_LISTING: _signed(files=sorted(content))}, content):
            named = {f"{release}/{name}": data for name, data in files.items()}
            missing = {name: data for name, data in named.items() if sizes.get(name) != len(data)}
            written += len(list(pool.map(writer.write, missing, missing.values())))
    return written


def _signed(**facts: object) -> bytes:
    return json.dumps({"generator": SIGNATURE, **facts}).encode()


def _hash(files: Files) -> str:
    each = [(name, hashlib.sha256(data).hexdigest()) for name, data in sorted(files.items())]
    return hashlib.sha256(json.dumps(each).encode()).hexdigest()[:16]
