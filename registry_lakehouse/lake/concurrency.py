"""Run independent queries at once, since planning a small one leaves the engine idle."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

# Queries share the engine's memory, so a few at a time.
_EXTRA_THREADS = 2


def run_concurrently(first: Callable[[], Any], *others: Callable[[], Any]) -> list[Any]:
    """The actions' results, in order. No two may write one table.

    The first runs in this thread, where a timeout or Ctrl-C can stop it: make it the longest.
    """
    pool = ThreadPoolExecutor(_EXTRA_THREADS)
    try:
        futures = [pool.submit(action) for action in others]
        return [first(), *(future.result() for future in futures)]
    finally:
        # Those under way are waited for, so that none writes after the lock is released.
        pool.shutdown(cancel_futures=True)
