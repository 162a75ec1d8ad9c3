"""What would make Sail keep memory for each request. The benchmark measures the memory itself."""

import os
import signal
import subprocess
import sys
import time

import httpx
import pytest
from pyspark.sql.connect.client import SparkConnectClient

from registry_lakehouse.lake.engines import open_lake

PATHS = (
    "/api/companies/GB/4",
    "/api/companies/GB/100/neighbours",
    "/api/search?q=talvik+bakery",
    "/api/changes?country=GB",
    "/api/export?country=FR&format=csv",
)


@pytest.mark.xdist_group("screening")
def test_no_request_has_the_engine_parse_sql(serve, suppliers, monkeypatch):
    client, plans = serve(suppliers.settings), []
    fetch = SparkConnectClient._execute_and_fetch_as_iterator

    def noted(self, request, *more, **named):
        plans.append(str(request.plan))
        return fetch(self, request, *more, **named)

    with open_lake(suppliers.settings).looking_up():
        monkeypatch.setattr(SparkConnectClient, "_execute_and_fetch_as_iterator", noted)
        for path in PATHS:
            client.get(path).raise_for_status()
        client.post("/api/check", content=b"Name,Country\nOrmex,GB\nMoulin,FR").raise_for_status()
        monkeypatch.undo()

    assert len(plans) > len(PATHS)
    assert not [plan for plan in plans if "expression_string {" in plan or " sql {" in plan]


@pytest.mark.faults
def test_it_answers_after_idling_and_after_a_suspension(suppliers):
    settings = {
        "REGISTRY_LAKEHOUSE_ROOT": suppliers.settings.root,
        "SAIL_SPARK__SESSION_TIMEOUT_SECS": "2",
    }
    with subprocess.Popen(
        [sys.executable, "-m", "registry_lakehouse.cli", "lookup", "--port", "0", "--no-index"],
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        try:
            address = server.stdout.readline().strip() + PATHS[0][1:]
            answers = [httpx.get(address, timeout=None, trust_env=False)]
            server.send_signal(signal.SIGSTOP)
            time.sleep(3)
            server.send_signal(signal.SIGCONT)
            for pause in (0, 3):
                time.sleep(pause)
                answers.append(httpx.get(address, timeout=None, trust_env=False))
        finally:
            server.send_signal(signal.SIGCONT)
            server.send_signal(signal.SIGINT)
        _, errors = server.communicate()

    assert [answer.status_code for answer in answers] == [200] * 3
    assert answers[1].json() == answers[2].json() == answers[0].json()
    assert server.returncode == 0
    assert "Traceback" not in errors
