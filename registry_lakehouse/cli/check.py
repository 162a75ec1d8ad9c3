"""The `check` command."""

from pathlib import Path
from typing import Annotated

import typer

from registry_lakehouse.cli.options import AnyFormat, AsOf, CountryColumn, IdColumn, Output, Sheet
from registry_lakehouse.cli.results import FileFormat, result_writer


def command(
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

    with result_writer(output, output_format, FileFormat.csv, file) as write:
        write(
            Registry().check(
                file,
                country=country,
                column=column,
                country_column=country_column,
                sheet=sheet,
                as_of=as_of,
            )
        )
