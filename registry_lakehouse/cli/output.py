"""Print rows to standard output as a table, CSV or JSON."""

import csv
import json
import math
import shutil
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal
from enum import StrEnum
from itertools import islice
from typing import Annotated

import typer

from registry_lakehouse.cli.console import printable, tell

Row = Sequence[object]

_MOST_TABLE_ROWS = 1_000
# Ids and dates are no wider, and are never folded.
_WIDEST_UNFOLDED = 20
_GAP = 2


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]


def print_rows(columns: Sequence[str], rows: Iterable[Row], output_format: Format) -> None:
    {Format.table: _table, Format.csv: _csv, Format.json: _json}[output_format](columns, rows)


def _table(columns: Sequence[str], rows: Iterable[Row]) -> None:
    from rich.cells import cell_len
    from rich.console import Console, Group
    from rich.rule import Rule
    from rich.table import Table
    from rich.text import Text

    shown = list(islice(rows, _MOST_TABLE_ROWS + 1))
    if len(shown) > _MOST_TABLE_ROWS:
        shown.pop()
        tell(f"Showing the first {_MOST_TABLE_ROWS:,} rows. --format csv or json gives them all.")
    lines = [[printable(as_text(value)) for value in row] for row in (columns, *shown)]
    widths = [max(1, *map(cell_len, cells)) for cells in zip(*lines, strict=True)]
    line_width = _line_width(widths)
    fits = line_width >= _full_width(widths)
    table = Table(box=None, padding=(0, _GAP, 0, 0), pad_edge=False)
    for place, (name, width) in enumerate(zip(lines[0], widths, strict=True)):
        table.add_column(
            Group(Text(name), Rule(characters="-")),
            justify="right" if any(_is_number(row[place]) for row in shown) else "left",
            overflow="fold",
            no_wrap=fits,
            width=width if fits or width <= _WIDEST_UNFOLDED else None,
            max_width=width,
        )
    body = lines[1:]
    if body and fits:
        # Rich takes its time for each cell, so where nothing folds a whole column is one cell.
        body = [["\n".join(cells) for cells in zip(*body, strict=True)]]
    for line in body:
        # As `Text`, since Rich reads markup and emoji codes in a string.
        table.add_row(*map(Text, line))
    for segments in Console(width=line_width, height=1).render_lines(table, pad=False):
        print("".join(segment.text for segment in segments).rstrip())


def _line_width(widths: Sequence[int]) -> int:
    """The terminal's width if folding the long columns makes the table fit, or else the table's."""
    narrowest = _full_width([min(width, _WIDEST_UNFOLDED) for width in widths])
    screen = shutil.get_terminal_size().columns if sys.stdout.isatty() else 0
    return screen if narrowest <= screen else _full_width(widths)


def _full_width(widths: Sequence[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)


def _csv(columns: Sequence[str], rows: Iterable[Row]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_not_a_formula, columns))
    writer.writerows([_not_a_formula(value) for value in row] for row in rows)


def _not_a_formula(value: object) -> str:
    """Spreadsheets run a cell that starts like a formula, and company names do."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"
    return as_text(value)


def _json(columns: Sequence[str], rows: Iterable[Row]) -> None:
    keys = [f"{name}_{n}" if name in columns[:n] else name for n, name in enumerate(columns)]
    print("[", end="")
    for number, row in enumerate(rows):
        record = dict(zip(keys, map(_json_value, row), strict=True))
        print(
            "," if number else "",
            json.dumps(record, ensure_ascii=False, default=str),
            sep="\n",
            end="",
        )
    print("\n]")


def _json_value(value: object) -> object:
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
