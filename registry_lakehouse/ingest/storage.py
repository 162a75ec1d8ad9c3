"""Durable writes to a folder or to S3."""

import errno
import os
import shutil
from collections.abc import Iterator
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


def move(source: UPath, target: UPath) -> None:
    """Readers see the whole of the target or none of it, after a power cut too."""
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
