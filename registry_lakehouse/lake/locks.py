"""Exclusive locks under the lake's root, which are freed when their holder is killed."""

import datetime as dt
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

from upath import UPath

from registry_lakehouse.errors import LakehouseError

LEASE_SECONDS = 60.0

_WATCH_SECONDS = 0.1


class LockError(LakehouseError):
    """The lock is another process's."""


class _FolderLock:
    """An operating-system lock, which ends with its process."""

    poll_seconds = 0.1

    def __init__(self, path: UPath) -> None:
        import filelock

        self._lock = filelock.FileLock(str(path), thread_local=False)
        self._holder = Path(f"{path}.holder")

    def try_acquire(self) -> bool:
        self._holder.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(blocking=False)
        except TimeoutError:
            return False
        # Only a courtesy: a full disk must not lock out the command that would free it.
        with suppress(OSError):
            self._holder.write_text(_this_process(), encoding="utf-8")
        return True

    def holder(self) -> str:
        with suppress(FileNotFoundError):
            return self._holder.read_text(encoding="utf-8")
        return ""

    def release(self) -> None:
        self._lock.release()


class _S3Lease:
    """An object written by conditional puts, which anyone may take once it stops being renewed."""

    poll_seconds = 1.0

    def __init__(self, path: UPath) -> None:
        self._path = path
        self._holder = ""
        self._mine = ""
        self._etag = ""
        self._renewed_at = _clocks()
        self._has_lapsed = False
        self._is_taken = False
        self._renewing = threading.Lock()
        self._released = threading.Event()
        self._heartbeat = threading.Thread(target=self._beat, daemon=True)

    def try_acquire(self) -> bool:
        self._mine = _this_process()
        if self._put(IfNoneMatch="*") or self._take_over():
            self._heartbeat.start()
            return True
        return False

    def holder(self) -> str:
        return self._holder

    def confirm(self) -> None:
        # S3 itself is asked, which also gives the write that follows a whole lease.
        if not self.is_lost():
            self._renew()
        if self.is_lost():
            raise self._expired()

    def release(self) -> None:
        self._released.set()
        self._heartbeat.join()
        with self._renewing:
            if self._is_taken or self._call("delete_object", IfMatch=self._etag) is None:
                raise self._expired()

    def _expired(self) -> LockError:
        return LockError(
            f"The lock {self._path} expired while this process held it, so it has stopped "
            "writing. Check the connection to S3 and run the command again."
        )

    def is_lost(self) -> bool:
        return self._is_taken or self._has_lapsed or self._is_overdue()

    def _is_overdue(self) -> bool:
        since = zip(_clocks(), self._renewed_at, strict=True)
        return any(now - then > LEASE_SECONDS for now, then in since)

    def _take_over(self) -> bool:
        lease = self._call("head_object")
        if lease is None:
            return False
        self._holder = lease["Metadata"].get("holder", "")
        # Both times are the server's, so our own clock may be wrong.
        now = parsedate_to_datetime(lease["ResponseMetadata"]["HTTPHeaders"]["date"])
        is_expired = (now - lease["LastModified"]).total_seconds() > LEASE_SECONDS
        return is_expired and self._put(IfMatch=lease["ETag"])

    def _beat(self) -> None:
        # After a lapse too, to keep others out until a write that is under way has ended.
        while not self._is_taken and not self._released.wait(LEASE_SECONDS / 6):
            # A fault in the network is tried again at the next beat.
            with suppress(LakehouseError):
                self._renew()

    def _renew(self) -> None:
        with self._renewing:
            if not self._released.is_set():
                self._has_lapsed |= self._is_overdue()
                self._is_taken |= not self._put(IfMatch=self._etag)

    def _put(self, **condition: str) -> bool:
        # A new body gives a new ETag, which defeats a takeover that saw the old one.
        body, sent_at = uuid.uuid4().hex.encode(), _clocks()
        answer = self._call("put_object", Body=body, Metadata={"holder": self._mine}, **condition)
        if answer is not None:
            self._etag, self._renewed_at = answer["ETag"], sent_at
        return answer is not None

    def _call(self, method: str, **arguments: Any) -> Any:
        """S3's answer, or None when the request's condition did not hold."""
        from botocore.exceptions import BotoCoreError

        bucket, _, key = self._path.path.partition("/")
        try:
            return self._path.fs.call_s3(method, Bucket=bucket, Key=key, **arguments)
        except (OSError, BotoCoreError) as error:
            code = getattr(error.__cause__, "response", {}).get("Error", {}).get("Code")
            if code in ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey", "404"):
                return None
            raise LakehouseError(
                f"Cannot use {self._path}: {error}. Check the bucket and the AWS credentials."
            ) from None


_held: dict[str, tuple[_FolderLock | _S3Lease, int]] = {}
_guard = threading.Lock()


@contextmanager
def hold(
    root: UPath, name: str, *, wait_seconds: float, on_wait: Callable[[str], None] | None = None
) -> Iterator[None]:
    """Keep other processes out. `on_wait` is given one sentence if there is a wait."""
    path = root / "_locks" / f"{name}.lock"
    lock = _S3Lease(path) if path.protocol == "s3" else _FolderLock(path)
    deadline = time.monotonic() + wait_seconds
    while not _enter(str(path), lock):
        held_by = f"The {name} lock is held by {lock.holder() or 'another process'}."
        if time.monotonic() >= deadline:
            raise LockError(f"{held_by} Try again when it has finished.")
        if on_wait:
            on_wait(f"{held_by} Waiting for it.")
            on_wait = None
        time.sleep(lock.poll_seconds)
    try:
        yield
    finally:
        _leave(str(path))


def check_held() -> None:
    """Raise if this process has lost a lock that it took. Call it before each write that lasts."""
    for lease in _leases():
        lease.confirm()


@contextmanager
def interrupt_on_lost_lease(stop: Callable[[], object]) -> Iterator[None]:
    """Call `stop` if a lease is lost during a long write that commits by itself."""
    check_held()
    leases, ended = _leases(), threading.Event()

    def watch() -> None:
        while not ended.wait(_WATCH_SECONDS):
            if any(lease.is_lost() for lease in leases):
                stop()

    if leases:
        threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    except Exception:
        # The engine's own word for being stopped names no cause.
        if any(lease.is_lost() for lease in leases):
            check_held()
        raise
    finally:
        ended.set()


def _leases() -> list[_S3Lease]:
    return [lock for lock, _ in list(_held.values()) if isinstance(lock, _S3Lease)]


def _enter(key: str, fresh: _FolderLock | _S3Lease) -> bool:
    with _guard:
        lock, depth = _held.get(key, (fresh, 0))
        try:
            if not depth and not lock.try_acquire():
                return False
        except OSError as error:
            raise LakehouseError(
                f"Cannot create {key}: {error.strerror}. The lake's root must be a writable folder."
            ) from None
        _held[key] = lock, depth + 1
        return True


def _leave(key: str) -> None:
    with _guard:
        # Not popped and put back, since `check_held` looks without the guard.
        lock, depth = _held[key]
        if depth > 1:
            _held[key] = lock, depth - 1
        else:
            del _held[key]
            lock.release()


def _clocks() -> tuple[float, float]:
    """Both clocks, since the monotonic one stops in sleep and the other can be set back."""
    return time.monotonic(), time.time()


def _this_process() -> str:
    since = f"{dt.datetime.now(dt.UTC):%Y-%m-%d %H:%M:%S} UTC"
    return f"process {os.getpid()} on {socket.gethostname()} since {since}"
