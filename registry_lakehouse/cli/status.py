"""The `status` command."""

from dataclasses import astuple, fields

from registry_lakehouse.cli.console import SYNTHETIC_NOTICE
from registry_lakehouse.cli.output import Format, FormatOption, print_rows
from registry_lakehouse.settings import load_settings


def command(output_format: FormatOption = Format.table) -> None:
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
