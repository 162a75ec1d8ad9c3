"""The `erase` command."""

import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated

import typer

from registry_lakehouse.cli.console import progress, tell
from registry_lakehouse.cli.output import Format, print_rows
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.settings import Settings, load_settings

if TYPE_CHECKING:
    from registry_lakehouse.planning.plan import Plan
    from registry_lakehouse.privacy.remove_units import Report


def command(
    country: Annotated[str, typer.Argument(metavar="CC", help="The country.")],
    ids: Annotated[
        list[str],
        typer.Argument(
            metavar="ID...",
            help="The register's ids. A company's id erases all its sites.",
        ),
    ],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Name the units and count their records, only.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask, at a terminal.")] = False,
    lift: Annotated[
        bool,
        typer.Option("--lift", help="Let erased ids be loaded again. It restores no record."),
    ] = False,
) -> None:
    """Remove units from landing and every table for good, and keep them out of later loads."""
    from registry_lakehouse.lake_state import read_plan
    from registry_lakehouse.privacy.scrub_marks import landed_files

    if lift and dry_run:
        raise LakehouseError("--lift removes no data, so it has no --dry-run. Give one of them.")
    settings, country = load_settings(), country.upper()
    plan = read_plan(settings)
    plan.contracts.register(country)
    # With a wrong root, the real lake would keep the person while this reported success.
    if not any(landed_files(settings.root_path, source) for source in plan.contracts):
        raise LakehouseError(
            f"Nothing was erased: nothing has landed in {settings.root}. Check the lake's root."
        )
    if lift:
        _lift(settings, country, ids)
    elif dry_run:
        _dry_run(plan, country, ids)
    else:
        # Without a terminal the output is a log, in which the names would outlive the erasure.
        if sys.stdin and sys.stdin.isatty():
            _confirm(plan, country, ids, ask=not yes)
        _erase(settings, country, ids)


def _confirm(plan: "Plan", country: str, ids: list[str], *, ask: bool) -> None:
    from registry_lakehouse.privacy.erase_preview import Preview, Unit

    with redirect_stdout(sys.stderr):
        print_rows(Unit._fields, Preview(plan, country, ids).units(), Format.table)
    if ask and not typer.confirm("Erase for good? This cannot be undone", err=True):
        raise LakehouseError("Nothing was erased.")


def _dry_run(plan: "Plan", country: str, ids: list[str]) -> None:
    from registry_lakehouse.privacy.erase_preview import Preview, Unit

    with progress(f"searching {country}"):
        preview = Preview(plan, country, ids)
        units, report = preview.units(), preview.removals()
    print_rows(Unit._fields, units, Format.table)
    if report.removed:
        print()
        print_rows(["would remove from", "records"], sorted(report.removed.items()), Format.table)
    print("Nothing was changed.")
    _refuse_unreadable(report)


def _erase(settings: Settings, country: str, ids: list[str]) -> None:
    from registry_lakehouse.cli.run_loop import catch_up
    from registry_lakehouse.lake.writer_lock import writer_lock
    from registry_lakehouse.lake_state import read_plan
    from registry_lakehouse.operations.recovery import writing
    from registry_lakehouse.privacy.erase import erase

    with writer_lock(settings, on_wait=tell):
        with writing(settings) as session, progress(f"erasing from {country}"):
            report = erase(session, country, ids)
        if report.removed:
            print_rows(["removed from", "records"], sorted(report.removed.items()), Format.table)
        for note in report.notes:
            print(note)
        if read_plan(settings).tasks([country]):
            catch_up(settings, [country], mention_blocks=False)
    _refuse_unreadable(report)


def _refuse_unreadable(report: "Report") -> None:
    from registry_lakehouse.privacy.enforce import unreadable

    if report.unreadable:
        raise LakehouseError(" ".join(map(unreadable, report.unreadable)))


def _lift(settings: Settings, country: str, ids: list[str]) -> None:
    from registry_lakehouse.lake.writer_lock import writer_lock
    from registry_lakehouse.operations.recovery import writing
    from registry_lakehouse.privacy.erase import lift

    with writer_lock(settings, on_wait=tell), writing(settings) as session:
        lift(session, country, ids)
    print(
        "The bar is lifted. No record has come back: erasure removed them from the landed files "
        "too. A unit loads from the next file that lands, as a new one. For its past, `withdraw` "
        "each snapshot that held it, `land` the publisher's own file again, and `run`."
    )
