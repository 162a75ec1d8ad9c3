"""Limit progress reports to one every few seconds."""

import time
from collections.abc import Callable
from typing import ParamSpec

_SECONDS_BETWEEN_REPORTS = 3

P = ParamSpec("P")


def throttled(report: Callable[P, None]) -> Callable[P, None]:
    last = time.monotonic()

    def sometimes(*args: P.args, **kwargs: P.kwargs) -> None:
        nonlocal last
        if time.monotonic() - last > _SECONDS_BETWEEN_REPORTS:
            last = time.monotonic()
            report(*args, **kwargs)

    return sometimes
