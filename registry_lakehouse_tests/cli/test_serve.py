import os
import signal
import subprocess
import sys

import httpx

from registry_lakehouse.publish.pages import front_files
from registry_lakehouse.publish.target import Target

# A background job inherits an ignored SIGINT. `preexec_fn` is not safe beside gRPC's threads.
INTERRUPTIBLE = """
import signal
from registry_lakehouse.cli import main

signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""


def test_it_takes_a_free_loopback_port_and_stops_quietly_on_ctrl_c(settings):
    front = front_files(settings)
    Target(settings).publish(front, {"catalog.json": b"[]"})
    with subprocess.Popen(
        [sys.executable, "-c", INTERRUPTIBLE, "serve", "--port", "0"],
        env=os.environ | {"REGISTRY_LAKEHOUSE_ROOT": settings.root},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            assert httpx.get(address, timeout=None, trust_env=False).content == front["index.html"]
        finally:
            server.send_signal(signal.SIGINT)
        output, errors = server.communicate()

    assert (server.returncode, output) == (0, "")
    assert errors == f"Serving {settings.root}/site. Stop with Ctrl+C.\n"
