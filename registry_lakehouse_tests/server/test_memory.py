"""What would make Sail keep memory for each request. The benchmark measures the memory itself."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time

import httpx
import pytest
from pyspark.sql.connect.client import SparkConnectClient

from registry_lakehouse.lake.engines import open_lake
from registry_lakehouse_tests.support.registers import siren

LIST = b"Name,Country\nOrmex,GB\nMoulin,FR"
PATHS = (
    "/api/companies/GB/4",
    "/api/companies/GB/100/neighbours",
    "/api/search?q=talvik+bakery",
    f"/api/companies/FR/{siren(4)}",
    "/api/suggest?q=orm",
    '/reconcile?queries={"q":{"query":"Ormex"}}',
    "/api/watch/mine",
    "/api/changes?country=GB",
    "/api/export?country=FR&format=csv",
)


@pytest.mark.xdist_group("screening")
def test_no_request_has_the_engine_parse_sql(serve, suppliers, settings, monkeypatch):
    shutil.copytree(suppliers.settings.root, settings.root)
    client, plans = serve(settings), []
    client.post("/api/watch/mine", content=LIST).raise_for_status()
    fetch = SparkConnectClient._execute_and_fetch_as_iterator

    def noted(self, request, *more, **named):
        plans.append(str(request.plan))
        return fetch(self, request, *more, **named)

    with open_lake(settings).looking_up():
        monkeypatch.setattr(SparkConnectClient, "_execute_and_fetch_as_iterator", noted)
        for path in PATHS:
            client.get(path).raise_for_status()
        client.post("/api/check", content=LIST).raise_for_status()
        monkeypatch.undo()

    assert len(plans) > len(PATHS)
    assert re.findall(r"expression_string \{|sql \{|type_str: .*", "".join(plans)) == []


IMPATIENT_APP = """
import os, signal
from registry_lakehouse.cli import main
from registry_lakehouse.lake.engines import embedded

# A background job inherits an ignored SIGINT. `preexec_fn` is not safe beside gRPC's threads.
signal.signal(signal.SIGINT, signal.default_int_handler)
embedded.SERVER_IDLE_SECONDS = 2
try:
    main()
finally:
    print(os.environ["SAIL_SPARK__SESSION_TIMEOUT_SECS"])
"""


@pytest.mark.faults
def test_its_session_may_idle_only_briefly_yet_it_answers_after_a_pause_or_a_suspension(suppliers):
    with subprocess.Popen(
        [sys.executable, "-c", IMPATIENT_APP, "lookup", "--port", "0", "--no-index"],
        env=os.environ | {"REGISTRY_LAKEHOUSE_ROOT": suppliers.settings.root},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            address = server.stdout.readline().strip() + PATHS[0][1:]
            assert address.startswith("http"), (server.communicate(timeout=60), server.returncode)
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
        idle_seconds, errors = server.communicate()

    assert [answer.status_code for answer in answers] == [200] * 3
    assert answers[1].json() == answers[2].json() == answers[0].json()
    assert (server.returncode, idle_seconds) == (0, "2\n")
    assert "Traceback" not in errors
