"""Read a stream a few items ahead, on another thread."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")

# Arrow decodes several batches of a Parquet file in one go, so one ahead would leave a core idle.
_AHEAD = 3


def prefetch(items: Iterator[Item]) -> Generator[Item]:
    """Yield each item while a thread makes the next ones; closing waits for that thread."""
    reader = ThreadPoolExecutor(1, "read-prefetch")
    try:
        coming = deque(reader.submit(next, items, None) for _ in range(_AHEAD))
        while (item := coming.popleft().result()) is not None:
            coming.append(reader.submit(next, items, None))
            yield item
    finally:
        reader.shutdown(cancel_futures=True)
