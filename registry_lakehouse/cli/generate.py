"""The `generate` command."""

import datetime as dt
from pathlib import Path
from typing import Annotated

import typer

from registry_lakehouse.cli.console import progress
from registry_lakehouse.cli.demo import DEMO_MONTHS, DEMO_SCALE, DEMO_SEED


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", file_okay=False)],
    scale: Annotated[float, typer.Option(help="1 is production size.")] = DEMO_SCALE,
    months: Annotated[int, typer.Option(min=1, help="How many, up to the last.")] = DEMO_MONTHS,
    last_month: Annotated[
        dt.datetime | None, typer.Option(formats=["%Y-%m"], help="By default this one.")
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, help="The same seed gives the same files.")
    ] = DEMO_SEED,
    source: Annotated[
        list[str] | None, typer.Option(help="Only this source. Repeat it for more.")
    ] = None,
) -> None:
    """Write synthetic publisher files as DIR/<source>/<date>/.

    Landed from there, they are labelled synthetic. A copy elsewhere counts as
    real.
    """
    from registry_lakehouse import synthetic

    with progress("generate") as bar:
        releases = synthetic.generate(
            folder,
            scale=scale,
            months=months,
            seed=seed,
            last_month=last_month.date() if last_month else None,
            sources=source or (),
            on_file=lambda path: bar.show_step(str(path)),
        )
    print(f"Wrote {len(releases)} synthetic releases to {folder}.")
