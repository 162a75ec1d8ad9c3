"""Commands that look after a lake: `restore` and `maintain`."""

from __future__ import annotations

import datetime as dt
from dataclasses import astuple, fields
from typing import TYPE_CHECKING, Annotated

import typer

from registry_lakehouse.cli.console import progress, tell
from registry_lakehouse.cli.output import Format, FormatOption, print_rows
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.settings import ENV_PREFIX, Settings, load_settings

if TYPE_CHECKING:
    from registry_lakehouse.planning.plan import Partition, Plan

commands = typer.Typer()


@commands.command()
def restore(
    country: Annotated[str, typer.Option(metavar="CC", help="The country.")],
    to: Annotated[
        dt.datetime,
        typer.Option(
            formats=["%Y-%m-%d"],
            metavar="DATE",
            help="Go back to the last accepted snapshot on or before this date.",
        ),
    ],
    hold: Annotated[
        bool,
        typer.Option(
            "--hold", help="Keep the later snapshots out until they are corrected or accepted."
        ),
    ] = False,
) -> None:
    """Take one country back to an earlier snapshot. No other country is touched."""
    from registry_lakehouse.lake.writer_lock import writer_lock
    from registry_lakehouse.operations import restore as restoring
    from registry_lakehouse.operations.recovery import writing

    settings, country = load_settings(), country.upper()
    plan_of_a_lake(settings)
    # Held to the end, or a sensor would load the later snapshots halfway through.
    with writer_lock(settings, on_wait=tell):
        with progress("restore"), writing(settings) as session:
            restored = restoring.restore(session, country, to.date(), hold=hold)
        if not restored.later:
            print(f"Nothing to restore: {country} has no snapshot after {restored.date}.")
            return
        _derive(settings, restored.partition)
    later = ", ".join(map(str, restored.later))
    print(f"{country} is back at its snapshot of {restored.date}.")
    if hold:
        print(
            f"Held back: {later}. Land a corrected file under the same date, or load one as it is "
            f"with `registry-lakehouse run --country {country} --accept DATE`."
        )
    else:
        print(
            f"The next `run`, or Dagster's sensor, loads {later} again. To prevent that, repeat "
            "this command with --hold."
        )


def _derive(settings: Settings, partition: Partition) -> None:
    """The month's locations, gold and links, and the site. Catching up would load later ones."""
    from registry_lakehouse.lake_state import read_plan
    from registry_lakehouse.orchestration.runner import open_runner
    from registry_lakehouse.planning.plan import LINKS, SITE, Task

    plan = read_plan(settings)
    tasks = [Task(partition, ("geocode", "gold"), "restore")]
    if partition.country in plan.linked_countries(plan.newest_loads()):
        tasks.append(Task(partition, (LINKS,), "restore"))
    tasks.append(Task(None, (SITE,), "restore"))
    with open_runner(settings) as runner:
        for task in tasks:
            with progress(str(task)):
                end = runner.run(task)
            if end.failure:
                raise LakehouseError(
                    f"History is restored, but {task} failed in run {end.run_id[:8]}. "
                    f"{end.failure} When that is mended, repeat this command."
                )


@commands.command()
def maintain(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what would be done.")
    ] = False,
    output_format: FormatOption = Format.table,
) -> None:
    """Compact and vacuum the tables, and apply the retention settings."""
    from registry_lakehouse.lake.engines import open_lake
    from registry_lakehouse.lake.writer_lock import writer_lock
    from registry_lakehouse.operations import maintain as upkeep
    from registry_lakehouse.operations.recovery import writing

    settings, today = load_settings(), dt.datetime.now(dt.UTC).date()
    plan = plan_of_a_lake(settings)
    with progress("maintain"):
        if dry_run:
            actions = upkeep.maintain(plan, open_lake(settings), today, dry_run=True)
        else:
            with writer_lock(settings, on_wait=tell), writing(settings) as session:
                actions = upkeep.maintain(session.plan, session.lake, today)
    if actions or output_format is not Format.table:
        print_rows([f.name for f in fields(upkeep.Action)], map(astuple, actions), output_format)
    else:
        print("Nothing to do.")
    if dry_run:
        tell("This was a dry run: nothing was changed.")


def plan_of_a_lake(settings: Settings) -> Plan:
    """A mistyped root must not become a new lake."""
    from registry_lakehouse.lake.identity import table_layout
    from registry_lakehouse.lake_state import read_plan

    table_layout(settings)
    plan = read_plan(settings)
    if not (plan.ledger.entries or any(plan.landed.values())):
        raise LakehouseError(
            f"The lake at {settings.root} is empty. Check {ENV_PREFIX}ROOT, or start with `fetch`, "
            "`land` or `demo`."
        )
    return plan
