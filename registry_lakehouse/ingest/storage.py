"""Durable writes to a folder or to S3."""

import errno
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from botocore.exceptions import BotoCoreError, ClientError
from upath import UPath

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.ingest.limits import MIB
from registry_lakehouse.lake.locks import check_held

S3_BLOCK_BYTES = 16 * MIB


@contextmanager
def explaining_faults(root: UPath) -> Iterator[None]:
    """Turn a storage error during landing into one message."""
    try:
        yield
    except (OSError, BotoCoreError, ClientError) as error:
        is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        advice = "Free some space" if is_full else "Check that it can be reached and written to,"
        raise LakehouseError(f"Cannot land in {root}: {error}. {advice} and try again.") from None


@contextmanager
def create(path: UPath) -> Iterator[IO[bytes]]:
    check_held()
    if path.protocol == "s3":
        with path.fs.open(path.path, "wb", block_size=S3_BLOCK_BYTES) as upload:
            yield upload
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def read(path: UPath) -> IO[bytes]:
    if path.protocol == "s3":
        file: IO[bytes] = path.fs.open(path.path, "rb", block_size=S3_BLOCK_BYTES)
        return file
    return path.open("rb")


def read_all(folder: UPath, paths: Sequence[str]) -> list[bytes]:
    """The content of small files, which S3 is asked for concurrently."""
    # Not `cat`, which would take a `*` or `?` in the lake's path for a pattern.
    return folder.fs.cat_ranges(list(paths), None, None, on_error="raise") if paths else []


def list_names(folder: UPath) -> list[str]:
    """The sorted names in a folder, never from a cached listing."""
    folder.fs.invalidate_cache()
    try:
        return sorted(path.rpartition("/")[2] for path in folder.fs.ls(folder.path, detail=False))
    except FileNotFoundError:
        return []


def write_atomically(path: UPath, content: bytes, draft: UPath) -> None:
    """Write a small file. In a folder it is written as `draft` and then renamed."""
    if path.protocol == "s3":
        check_held()
        path.fs.pipe_file(path.path, content)
        return
    with create(draft) as file:
        file.write(content)
    move(draft, path)


def move(source: UPath, target: UPath) -> None:
    """Move a file atomically and durably."""
    check_held()
    if target.protocol == "s3":
        target.fs.cp_file(source.path, target.path)
        target.fs.rm_file(source.path)
        return
    new_folders = [folder for folder in target.parents if not folder.exists()]
    target.parent.mkdir(parents=True, exist_ok=True)
    Path(source.path).replace(target.path)
    if os.name == "posix":
        for folder in {target.parent, *(folder.parent for folder in new_folders)}:
            descriptor = os.open(folder.path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def clear(folder: UPath) -> None:
    """Remove a folder, with any upload into it that was never finished."""
    check_held()
    if folder.protocol != "s3":
        with suppress(FileNotFoundError):
            shutil.rmtree(folder.path)
        return
    bucket, _, prefix = folder.path.partition("/")
    listing = folder.fs.call_s3("list_multipart_uploads", Bucket=bucket, Prefix=f"{prefix}/")
    for upload in listing.get("Uploads", []):
        folder.fs.call_s3(
            "abort_multipart_upload", Bucket=bucket, Key=upload["Key"], UploadId=upload["UploadId"]
        )
    folder.fs.invalidate_cache()
    for key in folder.fs.find(folder.path):
        folder.fs.rm_file(key)
    folder.fs.invalidate_cache()
