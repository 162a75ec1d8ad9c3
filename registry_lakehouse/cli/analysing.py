"""The analyst's questions: `check`, `show`, `changes`, `search` and `export`."""

import datetime as dt
import json
import sys
from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import Annotated

import typer

from registry_lakehouse.cli.analysing_output import FileFormat, answering, notes
from registry_lakehouse.cli.console import tell
from registry_lakehouse.cli.options import StrictCommand
from registry_lakehouse.cli.output import Format, FormatOption, as_text, print_rows
from registry_lakehouse.errors import LakehouseError

commands = typer.Typer()


def _day(text: str) -> dt.date:
    try:
        return dt.date.fromisoformat(text)
    except ValueError:
        raise LakehouseError(f"{text!r} is not a date. Write it as YYYY-MM-DD.") from None


def _date(flag: str, meaning: str) -> object:
    return typer.Option(flag, parser=_day, metavar="DATE", help=meaning)


def _repeatable(meaning: str) -> object:
    return typer.Option(help=f"{meaning} May be repeated.", show_default=False)


AsOf = Annotated[dt.date | None, _date("--as-of", "Use the last snapshot on or before this day.")]
Countries = Annotated[list[str] | None, _repeatable("A country's code. By default all.")]
IdColumn = Annotated[str | None, typer.Option(help="The column of ids, unless that is obvious.")]
CountryColumn = Annotated[
    str | None, typer.Option(help="The column of countries. By default `country`.")
]
Sheet = Annotated[str | None, typer.Option(help="A workbook's sheet, unless that is obvious.")]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", help="A .csv, .json, .geojson, .parquet or .xlsx file to write."
    ),
]
AnyFormat = Annotated[
    FileFormat | None, typer.Option("--format", help="By default that of the output's name.")
]


@commands.command(cls=StrictCommand)
def check(
    file: Annotated[Path, typer.Argument(help="A CSV or xlsx file with a column of ids.")],
    country: Annotated[str | None, typer.Option(help="The country of rows without one.")] = None,
    column: IdColumn = None,
    country_column: CountryColumn = None,
    sheet: Sheet = None,
    as_of: AsOf = None,
    output: Output = None,
    output_format: AnyFormat = None,
) -> None:
    """Your list of ids, with each one's name, status, address, activity and position added."""
    from registry_lakehouse.api import Registry

    with answering(output, output_format, FileFormat.csv, file) as give:
        give(
            Registry().check(
                file,
                country=country,
                column=column,
                country_column=country_column,
                sheet=sheet,
                as_of=as_of,
            )
        )


@commands.command(cls=StrictCommand)
def show(
    country: Annotated[str, typer.Argument(metavar="CC")],
    business_id: Annotated[str, typer.Argument(metavar="ID")],
    as_of: AsOf = None,
    output_format: FormatOption = Format.table,
) -> None:
    """One company, its links across borders, and what changed when."""
    from registry_lakehouse.api import Event, Link, Registry

    with notes():
        timeline = Registry().show(country, business_id, as_of=as_of)
    company = asdict(timeline.company)
    columns, events = [field.name for field in fields(Event)], map(astuple, timeline.events)
    remarks = list(filter(None, [timeline.note, *timeline.warnings]))
    if output_format is Format.json:
        print(json.dumps(asdict(timeline), ensure_ascii=False, indent=2, default=str))
    elif output_format is Format.csv:
        unit = {name: company[name] for name in ("business_id", "company_name")}
        unit["watched_since"] = timeline.watched_since
        unit |= {"note": timeline.note, "data_warning": " ".join(timeline.warnings)}
        print_rows([*columns, *unit], ((*event, *unit.values()) for event in events), Format.csv)
    else:
        legal = {name: company.pop(name) for name in ("registration_date", "closure_date")}
        if timeline.match == "gone":
            print(f"Gone from the register: last seen on {timeline.last_seen}.\n")
        if remarks:
            print(*remarks, sep="\n", end="\n\n")
        for title, facts in ((f"As of {timeline.last_seen}", company), ("Legal dates", legal)):
            if known := [(name, as_text(v)) for name, v in facts.items() if v is not None]:
                print_rows([title, ""], known, Format.table)
                print()
        if timeline.links:
            print("Links across borders:")
            print_rows([f.name for f in fields(Link)], map(astuple, timeline.links), Format.table)
            print()
        print(f"This lake has watched {company['country_code']} since {timeline.watched_since}.")
        print_rows(columns, events, Format.table)
    sys.stdout.flush()
    for line in [timeline.credit, *([] if output_format is Format.table else remarks)]:
        tell(line)


@commands.command(cls=StrictCommand)
def changes(
    country: Annotated[str, typer.Option(help="A country's code.")],
    start: Annotated[
        dt.date | None,
        _date("--from", "Start from this day's state. By default one snapshot back."),
    ] = None,
    end: Annotated[dt.date | None, _date("--to", "By default the newest snapshot.")] = None,
    change: Annotated[list[str] | None, _repeatable("Only this kind, such as `left`.")] = None,
    watch: Annotated[Path | None, typer.Option(help="Only the ids in this CSV or xlsx.")] = None,
    column: IdColumn = None,
    country_column: CountryColumn = None,
    sheet: Sheet = None,
    output: Output = None,
    output_format: AnyFormat = None,
) -> None:
    """Who appeared, left, returned, was renamed, moved, or changed status, activity or form."""
    from registry_lakehouse.api import Registry

    with answering(output, output_format, FileFormat.table, watch) as give:
        give(
            Registry().changes(
                country,
                start=start,
                end=end,
                change=_split(change),
                watch=watch,
                column=column,
                country_column=country_column,
                sheet=sheet,
            )
        )


@commands.command(cls=StrictCommand)
def search(
    text: Annotated[str, typer.Argument(help="A name, or some of its words.")],
    country: Countries = None,
    limit: Annotated[int, typer.Option(min=1, help="How many companies to list.")] = 20,
    output: Output = None,
    output_format: AnyFormat = None,
) -> None:
    """Companies by present or former name, with a score from 0 to 100."""
    from registry_lakehouse.api import Registry

    with answering(output, output_format, FileFormat.table) as give:
        give(Registry().search(text, country=_split(country), limit=limit))


@commands.command(cls=StrictCommand)
def export(
    country: Countries = None,
    nace: Annotated[list[str] | None, _repeatable("Such as A, 03, 03.1 or 03.11.")] = None,
    nace_revision: Annotated[str | None, typer.Option(help="2 or 2.1. By default both.")] = None,
    status: Annotated[
        list[str] | None, _repeatable("active, liquidation, insolvency, closed or unknown.")
    ] = None,
    town: Annotated[list[str] | None, _repeatable("A town's name.")] = None,
    postcode: Annotated[list[str] | None, _repeatable("A postcode, or its start.")] = None,
    near: Annotated[str | None, typer.Option(metavar="LAT,LON", help="A point.")] = None,
    radius_km: Annotated[float | None, typer.Option(help="The distance from that point.")] = None,
    min_employees: Annotated[int | None, typer.Option(min=0, max=10**9, metavar="N")] = None,
    max_employees: Annotated[int | None, typer.Option(min=0, max=10**9, metavar="N")] = None,
    as_of: AsOf = None,
    output: Output = None,
    output_format: AnyFormat = None,
) -> None:
    """Every company that meets the filters, as CSV, Parquet, GeoJSON or xlsx."""
    from registry_lakehouse.api import Registry

    with answering(output, output_format, FileFormat.csv) as give:
        give(
            Registry().export(
                country=_split(country),
                nace=_split(nace),
                nace_revision=nace_revision,
                status=_split(status),
                town=town or (),
                postcode=_split(postcode),
                near=None if near is None else _point(near),
                radius_km=radius_km,
                min_employees=min_employees,
                max_employees=max_employees,
                as_of=as_of,
            )
        )


def _split(values: list[str] | None) -> list[str]:
    return [part.strip() for value in values or () for part in value.split(",")]


def _point(text: str) -> tuple[float, float]:
    try:
        latitude, longitude = map(float, text.split(","))
    except ValueError:
        raise LakehouseError(f"{text!r} is not a point. Write it like 59.44,24.75.") from None
    return latitude, longitude
