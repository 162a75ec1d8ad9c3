"""Commands that materialise: `run`, `rebuild` and `ui`."""

import datetime as dt
import os
import signal
import sys
from typing import Annotated

import typer

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.settings import ENV_PREFIX, load_settings

commands = typer.Typer()


@commands.command()
def run(
    country: Annotated[
        list[str] | None, typer.Option(metavar="CC", help="Only this country. May be repeated.")
    ] = None,
    accept: Annotated[
        dt.datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"],
            metavar="DATE",
            help="Load the country's snapshot of this date although quality rules or a "
            "restore's hold block it.",
        ),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(metavar="ID", help="With --accept: a gazetteer file, in place of a country."),
    ] = None,
) -> None:
    """Materialise what is out of date, oldest first."""
    from registry_lakehouse.cli.run_loop import catch_up
    from registry_lakehouse.pipeline.approval import approve

    settings = load_settings()
    countries = [code.upper() for code in country or []]
    if source and not accept:
        raise LakehouseError("--source goes with --accept. To load one register, use --country.")
    if accept:
        named = [*countries, *([source.lower()] if source else [])]
        if len(named) != 1:
            raise LakehouseError("--accept needs one --country, or one --source.")
        approve(settings, named[0], accept.date())
    catch_up(settings, countries)


@commands.command()
def rebuild(country: Annotated[str, typer.Option(metavar="CC", help="The country.")]) -> None:
    """Replay a country's snapshots in order, after a parser fix or a late file."""
    from registry_lakehouse.cli.run_loop import catch_up

    catch_up(load_settings(), [country.upper()], rebuild=True)


@commands.command()
def ui(port: Annotated[int, typer.Option(help="The port on 127.0.0.1.")] = 3000) -> None:
    """Open Dagster on this lake and its run history."""
    from registry_lakehouse.lake.identity import check_format
    from registry_lakehouse.orchestration.home import dagster_home

    settings = load_settings()
    check_format(settings.root_path)
    os.environ["DAGSTER_HOME"] = str(dagster_home(settings))
    os.environ[f"{ENV_PREFIX}ROOT"] = settings.root
    arguments = ["dev", "--module-name", "registry_lakehouse.definitions", "--port", str(port)]
    # A background job inherits an ignored SIGINT, and Dagster would then ignore SIGTERM too.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execv(sys.executable, [sys.executable, "-m", "dagster", *arguments])
