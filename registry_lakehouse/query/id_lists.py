"""Read a user's list, and find its header and its columns of ids and countries."""

import datetime as dt
import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Protocol

import pyarrow as pa

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.query.frames import columns_of
from registry_lakehouse.query.id_columns import (
    SAMPLE_ROWS,
    header_key,
    id_candidates,
    is_id_header,
    may_be_country_header,
)
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import VERBATIM
from registry_lakehouse.query.sheets import read_cells, without_fraction
from registry_lakehouse.query.workbooks import Cells, is_numeral

log = logging.getLogger(__name__)


class Frame(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


IdSource = str | os.PathLike[str] | Frame | Iterable[str | int | None]

_COUNTRY_HEADERS = ("country", "countrycode")
_ROWS_ABOVE_DATA = 20


@dataclass(frozen=True)
class IdList:
    rows: pa.Table
    ids: list[str]
    # For each row, a country's code, or else what the user wrote.
    countries: list[str]


def read_id_list(
    reader: Reader,
    source: IdSource,
    *,
    country: str | None,
    column: str | None = None,
    country_column: str | None = None,
    sheet: str | None = None,
) -> IdList:
    """`country` is for rows without their own. It may also name the column of countries."""
    if isinstance(source, str | os.PathLike):
        name = str(source)
        cells, is_text = read_cells(Path(source), sheet)
        header, columns = _columns(*_split_header(reader, cells, column, name))
    else:
        named = columns_of(source, column or "id")
        name, is_text = "The list", False
        header, columns = [title for title, _ in named], [values for _, values in named]
        if len(set(map(len, columns))) != 1:
            raise LakehouseError("The list needs one or more columns, all of the same length.")

    if country and not reader.country_named(country) and _column_indexes(header, country):
        country, country_column = None, country
    default = reader.country(country) if country else ""
    own = _country_column(reader, header, columns, country_column, default, name)
    written = [""] * len(columns[0]) if own is None else columns[own]
    texts = [_text(cell).strip() for cell in written]
    codes = {text: reader.country_named(text) or text or default for text in set(texts)}
    countries = [codes[text] for text in texts]

    if column is None:
        place = _id_column(reader, header, columns, countries, name)
    else:
        place = _column_index(header, column, name)
    ids = [_text(cell) for cell in columns[place]]
    arrays = [_array(ids if at == place else values) for at, values in enumerate(columns)]
    marks = {VERBATIM: b""} if is_text else None
    fields = (pa.field(n, a.type, metadata=marks) for n, a in zip(header, arrays, strict=True))
    return IdList(pa.table(arrays, schema=pa.schema(fields)), ids, countries)


def ids_of_country(listed: IdList, country: str) -> list[str]:
    own = [typed for typed, its in zip(listed.ids, listed.countries, strict=True) if its == country]
    if len(own) < len(listed.ids):
        log.info("Rows of other countries are left out: %d.", len(listed.ids) - len(own))
    return own


def _columns(header: list[str], body: list[Cells]) -> tuple[list[str], list[list[object]]]:
    """Turn rows into columns, and name those that the header lacks."""
    columns = [list(values) for values in zip_longest(*body, fillvalue="")]
    while len(columns) > len(header) and not any(map(_text, columns[-1])):
        columns.pop()
    columns += [[""] * len(body) for _ in header[len(columns) :]]
    return header + [f"column_{at + 1}" for at in range(len(header), len(columns))], columns


def _split_header(
    reader: Reader, cells: list[Cells], column: str | None, name: str
) -> tuple[list[str], list[Cells]]:
    """The header, empty if there is none, and the rows. A title above them is left out."""
    filled = [place for place, row in enumerate(cells) if "".join(map(str, row)).strip()]
    if not filled:
        raise LakehouseError(f"{name} is empty. Give a CSV or xlsx file with a column of ids.")
    start = {place: [_text(cell) for cell in cells[place]] for place in filled[:_ROWS_ABOVE_DATA]}
    wanted = {header_key(column)} if column else {"id"}
    named = [
        place
        for place, row in start.items()
        if any(header_key(cell) in wanted or is_id_header(reader, cell) for cell in row)
    ]
    first_data = next((p for p, row in start.items() if any(map(is_numeral, row))), len(cells))
    widths = {place: sum(map(bool, row)) for place, row in start.items()}
    # A title or a header may hold numbers too, but a cell of the data may just say `VAT`.
    named = [
        place
        for place in named
        if not any(map(is_numeral, start[place]))
        or all(widths[earlier] < widths[place] for earlier in start if earlier < place)
    ]
    above = [place for place in start if place < first_data or place in named[:1]]
    top = max(above, key=lambda place: (place in named, widths[place]), default=None)
    header = [] if top is None else start[top]
    if top is not None and top != filled[0]:
        log.info("Taking row %d as the header, and leaving out what is above it.", top + 1)
    first = filled[0] if top is None else top + 1
    # In a list of one column, an empty line is a blank id. Elsewhere it is no row.
    if max(len(cells[place]) for place in filled) == 1:
        return header, [row or [""] for row in cells[first : filled[-1] + 1]]
    return header, [cells[place] for place in filled if place >= first]


def _id_column(
    reader: Reader, header: list[str], columns: list[list[object]], countries: list[str], name: str
) -> int:
    if len(header) == 1:
        return 0
    samples = [[_text(cell) for cell in values[:SAMPLE_ROWS]] for values in columns]
    places = id_candidates(reader, header, samples, countries)
    candidates = [header[place] for place in places]
    if len(candidates) != 1:
        raise LakehouseError(
            f"{name} has {'several columns' if candidates else 'no column'} that could hold the "
            f"ids. Name it with --column: {_quoted(candidates or header)}."
        )
    log.info("Taking the ids from the column %r.", candidates[0])
    return places[0]


def _country_column(
    reader: Reader,
    header: list[str],
    columns: list[list[object]],
    column: str | None,
    default: str,
    name: str,
) -> int | None:
    if column:
        return _column_index(header, column, name)
    if column == "" and default:
        return None
    sure = _COUNTRY_HEADERS if default else (*_COUNTRY_HEADERS, "cc")
    places = [place for place, title in enumerate(header) if header_key(title) in sure]
    if len(places) == 1:
        return places[0]
    if not default:
        raise LakehouseError(
            "Give the country with --country, or name its column with --country-column: "
            f"{_quoted(header)}."
        )
    # `Ship-to country` need not be the register's, and `Country of registration` is.
    dissenting = [
        title
        for title, values in zip(header, columns, strict=True)
        if may_be_country_header(title)
        and any(t.strip() and reader.country_named(t) != default for t in set(map(_text, values)))
    ]
    if dissenting:
        raise LakehouseError(
            f"{name} may give other countries than {default}, in {_quoted(dissenting)}. Name the "
            f"column of the registers' countries with --country-column, or give "
            f"--country-column '' if all ids are of {default}."
        )
    return None


def _column_index(header: list[str], column: str, name: str) -> int:
    places = _column_indexes(header, column)
    if len(places) > 1:
        raise LakehouseError(f"{name} has several columns called {column!r}. Rename all but one.")
    if not places:
        raise LakehouseError(f"{name} has no column {column!r}. Choose from: {_quoted(header)}.")
    return places[0]


def _column_indexes(header: list[str], column: str) -> list[int]:
    exact = [place for place, title in enumerate(header) if title == column]
    return exact or [p for p, title in enumerate(header) if header_key(title) == header_key(column)]


def _quoted(header: Sequence[str]) -> str:
    return ", ".join(map(repr, header))


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).upper()
    return "" if cell is None else str(without_fraction(cell))


def _array(cells: Sequence[object]) -> pa.Array:
    """A column keeps its numbers or dates, unless it mixes them with text."""
    kinds = {type(cell) for cell in cells if cell is not None and cell != ""}
    if kinds in ({int}, {float}, {int, float}, {bool}, {dt.date}, {dt.datetime}):
        return pa.array([None if cell == "" else cell for cell in cells])
    texts = cells if kinds == {str} else [None if c is None else _text(c) for c in cells]
    return pa.array(texts, pa.string())
