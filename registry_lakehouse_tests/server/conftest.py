import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from registry_lakehouse.publish.server import address_of, http_server, listen
from registry_lakehouse.server import limits
from registry_lakehouse.server.app import lookup_app
from registry_lakehouse.server.indexer import Indexer


@contextmanager
def _client(settings, token=None, indexer=None):
    server = http_server(lookup_app(settings, token, indexer), limits.CONNECTIONS)
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        address = address_of(listener, "127.0.0.1")
        thread.start()
        try:
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def client(suppliers):
    indexer = Indexer(suppliers.settings)
    indexer.refresh()
    with _client(suppliers.settings, indexer=indexer) as client:
        yield client


@pytest.fixture
def serve():
    """Gives a client of a new server."""
    with ExitStack() as stack:
        yield lambda *given, **named: stack.enter_context(_client(*given, **named))
