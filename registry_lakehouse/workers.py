"""Spread work that holds Python's lock, such as parsing JSON, over processes."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import suppress
from typing import Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# The process that reads for them keeps no more busy.
_MOST_WORKERS = 4


class Workers:
    """Processes that start only after `alone` items, so that a small file doesn't wait for them."""

    def __init__(self, alone: int) -> None:
        self._alone = alone
        self._count = _worker_count()
        self._pool: Executor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown()

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """The results in order. Only a few items are taken ahead."""
        coming: deque[Future[Result]] = deque()
        for item in items:
            self._alone -= 1
            if self._alone >= 0 or self._count == 1:
                yield function(item)
                continue
            self._pool = self._pool or _start(self._count)
            coming.append(self._pool.submit(function, item))
            if len(coming) > 2 * self._count:
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()


def _worker_count() -> int:
    # Lambda lacks the shared memory that a pool's queues need.
    if "AWS_LAMBDA_FUNCTION_NAME" in os.environ:
        return 1
    return min(os.cpu_count() or 1, _MOST_WORKERS)


def _start(count: int) -> Executor:
    # Python's own pool would fork beside the engine's threads, or run the caller's script again.
    from loky import ProcessPoolExecutor

    pool: Executor = ProcessPoolExecutor(count, initializer=_end_with, initargs=(os.getpid(),))
    return pool


def _end_with(parent: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""
    import psutil

    def watch() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
