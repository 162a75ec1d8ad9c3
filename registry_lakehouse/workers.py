"""Spread work that holds Python's lock, such as parsing JSON, over processes.

Each has its own pipes, so either side learns at once that the other has died. The pools of Python
and loky share one, and wait for ever if a worker is killed halfway through an answer. Python's
would also fork beside the engine's threads or run the caller's script again, and fails in Lambda.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Self, TypeVar

from registry_lakehouse.errors import LakehouseError

Item = TypeVar("Item")
Result = TypeVar("Result")

# The process that reads for them keeps no more busy.
_MOST_WORKERS = 4


class Workers:
    """Processes that start only after `alone` items, so that a small file doesn't wait for them."""

    def __init__(self, alone: int) -> None:
        self._alone = alone
        self._count = min(os.cpu_count() or 1, _MOST_WORKERS)
        self._threads = ThreadPoolExecutor(self._count, "worker")
        self._processes: list[subprocess.Popen[bytes]] = []
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes:
            with suppress(OSError), process:
                pass

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """The results in order. Only a few items are taken ahead."""
        coming: deque[Future[Result]] = deque()
        for item in items:
            self._alone -= 1
            if self._alone >= 0 or self._count == 1:
                yield function(item)
                continue
            if len(self._processes) < self._count:
                self._processes.append(_start())
                self._idle.put(self._processes[-1])
            coming.append(self._threads.submit(self._call, function, item))
            if len(coming) > 2 * self._count:
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()

    def _call(self, function: Callable[[Item], Result], item: Item) -> Result:
        process = self._idle.get()
        assert process.stdin and process.stdout
        try:
            pickle.dump((function, item), process.stdin, pickle.HIGHEST_PROTOCOL)
            process.stdin.flush()
            answer: Result | Exception = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise LakehouseError(
                "A process that was reading the file has ended, as it does when the system runs "
                "out of memory. Free some, and try again."
            ) from None
        finally:
            self._idle.put(process)
        if isinstance(answer, Exception):
            raise answer
        return answer


def _start() -> subprocess.Popen[bytes]:
    """A worker that finds the modules that this process does, and leaves Ctrl-C to it."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,
    )


def _serve() -> None:
    # Searching parsed records for garbage would take a fifth of the time.
    gc.set_threshold(100_000)
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        while True:
            function, item = pickle.load(sys.stdin.buffer)
            try:
                answer = function(item)
            except Exception as error:
                answer = error
            pickle.dump(answer, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
            sys.stdout.buffer.flush()
    # Python would complain of the closed pipe as it ends.
    os._exit(0)


if __name__ == "__main__":
    _serve()
