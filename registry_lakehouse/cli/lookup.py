"""The `lookup` command."""

import sys
from contextlib import nullcontext, suppress
from typing import Annotated

import typer

from registry_lakehouse.cli.console import tell
from registry_lakehouse.settings import load_settings


def command(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8080,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs a token.")
    ] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="On a terminal, open a browser too.")] = True,
    index: Annotated[
        bool, typer.Option(help="Keep an index of the companies, in memory and in temporary files.")
    ] = True,
) -> None:
    """Look companies up in a browser, and over an HTTP API."""
    from registry_lakehouse.lake.engines import start_for_server
    from registry_lakehouse.lake.metadata import check_format
    from registry_lakehouse.publish.server import address_of, http_server, listen
    from registry_lakehouse.server import limits
    from registry_lakehouse.server.access import token_for
    from registry_lakehouse.server.app import lookup_app
    from registry_lakehouse.server.indexer import Indexer

    settings = load_settings()
    indexer = Indexer(settings) if index else None
    app = lookup_app(settings, token_for(settings, host), indexer)
    check_format(settings.root_path)
    with (
        listen(host, port) as listener,
        suppress(KeyboardInterrupt),
        indexer.kept_fresh() if indexer else nullcontext(),
    ):
        # The engine starts here, where it can give Ctrl-C back.
        start_for_server(settings)
        address = address_of(listener, host)
        print(address, flush=True)
        tell(f"Answering from {settings.root}. Stop with Ctrl+C.")
        if browser and sys.stdout.isatty():
            typer.launch(address)
        http_server(app, limits.CONNECTIONS).run([listener])
