"""The `export` command."""

from typing import Annotated

import typer

from registry_lakehouse.cli.options import (
    AnyFormat,
    AsOf,
    Countries,
    Output,
    repeatable_option,
    split_commas,
)
from registry_lakehouse.cli.results import FileFormat, result_writer
from registry_lakehouse.errors import LakehouseError


def command(
    country: Countries = None,
    nace: Annotated[list[str] | None, repeatable_option("Such as A, 03, 03.1 or 03.11.")] = None,
    nace_revision: Annotated[str | None, typer.Option(help="2 or 2.1. By default both.")] = None,
    status: Annotated[
        list[str] | None, repeatable_option("active, liquidation, insolvency, closed or unknown.")
    ] = None,
    town: Annotated[list[str] | None, repeatable_option("A town's name.")] = None,
    postcode: Annotated[list[str] | None, repeatable_option("A postcode, or its start.")] = None,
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

    with result_writer(output, output_format, FileFormat.csv) as write:
        write(
            Registry().export(
                country=split_commas(country),
                nace=split_commas(nace),
                nace_revision=nace_revision,
                status=split_commas(status),
                town=town or (),
                postcode=split_commas(postcode),
                near=None if near is None else _point(near),
                radius_km=radius_km,
                min_employees=min_employees,
                max_employees=max_employees,
                as_of=as_of,
            )
        )


def _point(text: str) -> tuple[float, float]:
    try:
        latitude, longitude = map(float, text.split(","))
    except ValueError:
        raise LakehouseError(
            f"{text!r} is not a point. Write it as LAT,LON, like 50.5,10.25."
        ) from None
    return latitude, longitude
