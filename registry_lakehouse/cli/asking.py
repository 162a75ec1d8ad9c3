"""Commands that only read: `status` and `sql`."""

from dataclasses import astuple, fields
from itertools import chain
from typing import Annotated

import typer

from registry_lakehouse.cli.console import SYNTHETIC_NOTICE, tell
from registry_lakehouse.cli.options import StrictCommand
from registry_lakehouse.cli.output import Format, FormatOption, print_rows
from registry_lakehouse.settings import Settings, load_settings

commands = typer.Typer()


@commands.command()
def status(output_format: FormatOption = Format.table) -> None:
    """For each source: what has landed, what is processed, what is blocked and why."""
    from registry_lakehouse.lake_state import read_plan
    from registry_lakehouse.operations.status import (
        SourceStatus,
        missing_gazetteer,
        source_statuses,
    )

    plan = read_plan(load_settings())
    statuses = source_statuses(plan)
    columns = [column.name for column in fields(SourceStatus)]
    if output_format is not Format.table:
        print_rows(
            columns, ((*astuple(s)[:-1], " ".join(s.notes)) for s in statuses), output_format
        )
        return
    print_rows(columns[:-2], (astuple(s)[:-2] for s in statuses), output_format)
    notes = [f"{s.source}: {note}" for s in statuses for note in s.notes]
    if not any(plan.landed.values()):
        notes.append(f"The lake at {plan.settings.root} is empty. Start with `fetch` or `land`.")
    elif advice := missing_gazetteer(plan):
        notes.append(advice)
    if plan.is_synthetic:
        notes.append(SYNTHETIC_NOTICE)
    for note in notes:
        print(f"\n{note}")


@commands.command(cls=StrictCommand)
def sql(
    query: Annotated[str, typer.Argument(help="One SELECT, SHOW or DESCRIBE statement.")],
    output_format: FormatOption = Format.table,
) -> None:
    """Read-only Spark SQL over bronze.*, silver.*, gold.* and ops.*."""
    from registry_lakehouse.query.sql import run_sql

    settings = load_settings()
    pieces = run_sql(settings, query)
    first = next(pieces)
    rows = (
        row
        for piece in chain([first], pieces)
        for row in zip(*(column.to_pylist() for column in piece.columns), strict=True)
    )
    print_rows(first.column_names, rows, output_format)
    note_synthetic(settings)


def note_synthetic(settings: Settings) -> None:
    from registry_lakehouse.contracts import load_contracts
    from registry_lakehouse.ingest.snapshots import list_snapshots

    landed = (list_snapshots(settings.root_path, s) for s in load_contracts(settings.contracts))
    if any(snapshot.manifest.synthetic for snapshots in landed for snapshot in snapshots):
        tell(SYNTHETIC_NOTICE)
