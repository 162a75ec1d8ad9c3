"""The lookup app's answers to one client, and to eight at once."""

from __future__ import annotations

import os
import random
import subprocess
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import quantiles
from typing import TYPE_CHECKING
from urllib.parse import urlencode

import httpx
import psutil

from benchmarks.measure import PRODUCT, Usage
from benchmarks.results import Sample
from registry_lakehouse.settings import ENV_PREFIX

if TYPE_CHECKING:
    from benchmarks.scenarios import Trial

_WARMING = 2
_CLIENTS = 8
CLIENT_MINUTES = 5


def requests(trial: Trial, companies: Sequence[str], names: Sequence[str]) -> Iterator[Sample]:
    """Each sample's seconds are the 95th percentile, and its memory is that at its end."""
    paths = {
        "page": [f"/api/companies/{company}?neighbours=false" for company in companies],
        "neighbours": [f"/api/companies/{company}/neighbours" for company in companies],
        "search": [f"/api/search?{urlencode({'q': name})}" for name in names],
    }
    environment = os.environ | {f"{ENV_PREFIX}ROOT": str(trial.root)}
    command = [*PRODUCT, "lookup", "--port", "0"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        client = httpx.Client(base_url=server.stdout.readline().strip(), timeout=300)

        def timed(path: str) -> float:
            started = time.perf_counter()
            client.get(path).raise_for_status()
            return time.perf_counter() - started

        def browse(until: float) -> list[float]:
            every, seconds = [path for own in paths.values() for path in own], []
            while time.monotonic() < until:
                seconds.append(timed(random.choice(every)))
            return seconds

        def sample(name: str, seconds: list[float]) -> Sample:
            used = psutil.Process(server.pid).memory_info()
            # Without the pages of mapped files, which are the system's cache.
            memory = used.rss - getattr(used, "shared", 0)
            usage = Usage(quantiles(seconds, n=20)[-1], memory, 0, 0, "")
            return trial.sample(f"lookup {name}", [usage], rows={"requests": len(seconds)})

        try:
            started = time.perf_counter()
            while client.get("/api/lake").json()["is_indexing"]:
                time.sleep(1)
            yield sample("index", [time.perf_counter() - started] * 2)
            for name, own in paths.items():
                yield sample(name, list(map(timed, own))[_WARMING:])
            with ThreadPoolExecutor(_CLIENTS) as pool:
                for minute in range(1, CLIENT_MINUTES + 1):
                    times = pool.map(browse, [time.monotonic() + 60] * _CLIENTS)
                    yield sample(f"clients {minute}", [t for own in times for t in own])
        finally:
            server.terminate()
