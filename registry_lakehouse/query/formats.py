"""Write a stream of rows in each file format, a batch at a time."""

import datetime as dt
import tempfile
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, BinaryIO

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.query.schemas import VERBATIM, credit_of, warnings_of

SHEET_ROWS = 1_048_576
_FIRST_SHEET_YEAR = 1900
_POINT = ("longitude", "latitude")


def write_csv(rows: pa.RecordBatchReader, file: BinaryIO) -> None:
    """Arrow's own writer would quote every text."""
    is_own = [VERBATIM in (field.metadata or {}) for field in rows.schema]

    def write(columns: list[pa.Array]) -> None:
        cells = [_csv_cells(values, own) for values, own in zip(columns, is_own, strict=True)]
        lines = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
        file.write("\n".join([*lines.to_pylist(), ""]).encode())

    batches = iter(rows)
    # A query that fails should not have printed a header.
    first = next(batches, None)
    write([pa.array([name]) for name in rows.schema.names])
    for batch in chain([first] if first else [], batches):
        write(batch.columns)


def _csv_cells(values: pa.Array, is_verbatim: bool) -> pa.Array:
    if not pa.types.is_string(values.type):
        return pc.cast(values, pa.string())
    if not is_verbatim:
        # Spreadsheets run a cell that starts like a formula, and company names do.
        values = _wrap_matches(values, r"^[=+\-@\t\r]", "'", "")
    return _wrap_matches(pc.replace_substring(values, '"', '""'), '[",\r\n]', '"', '"')


def _wrap_matches(values: pa.Array, pattern: str, before: str, after: str) -> pa.Array:
    matches = pc.match_substring_regex(values, pattern)
    if not matches.true_count:
        return values
    return pc.if_else(matches, pc.binary_join_element_wise(before, values, after, ""), values)


def write_json(rows: pa.RecordBatchReader, file: BinaryIO) -> None:
    _write_array(_records(rows), file)
    file.write(b"\n")


def write_geojson(rows: pa.RecordBatchReader, file: BinaryIO) -> None:
    # `check` puts its own after any that the user's file has.
    point = [[n for n in rows.schema.names if n.split("register_")[-1] == axis] for axis in _POINT]
    if not all(point):
        raise LakehouseError("These rows have no positions, so GeoJSON does not fit. Choose CSV.")

    def feature(record: dict[str, Any]) -> dict[str, Any]:
        place = [record.pop(names[-1]) for names in point]
        geometry = None if None in place else {"type": "Point", "coordinates": place}
        return {"type": "Feature", "geometry": geometry, "properties": record}

    about = (
        orjson.dumps(credit_of(rows.schema)),
        orjson.dumps(warnings_of(rows.schema).splitlines()),
    )
    file.write(b'{"type":"FeatureCollection","attribution":%s,"warnings":%s,"features":' % about)
    _write_array(map(feature, _records(rows)), file)
    file.write(b"}\n")


def _records(rows: pa.RecordBatchReader) -> Iterator[dict[str, Any]]:
    names = _unique_names(rows.schema.names)
    return (dict(zip(names, row, strict=True)) for row in tuples(rows))


def _write_array(items: Iterator[dict[str, Any]], file: BinaryIO) -> None:
    file.write(b"[")
    for number, item in enumerate(items):
        file.write((b",\n" if number else b"\n") + orjson.dumps(item))
    file.write(b"\n]")


def write_parquet(rows: pa.RecordBatchReader, file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    names = _unique_names(rows.schema.names)
    schema = pa.schema(zip(names, rows.schema.types, strict=True), rows.schema.metadata)
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in rows:
            writer.write_batch(batch.rename_columns(names))


def write_xlsx(rows: pa.RecordBatchReader, file: BinaryIO) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with tempfile.TemporaryDirectory() as folder:
        book = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        write_cell, bold = _cell_writer(book), book.add_format({"bold": True})

        def new_sheet() -> Any:
            number = len(book.worksheets()) + 1
            sheet = book.add_worksheet("Rows" if number == 1 else f"Rows {number}")
            sheet.freeze_panes(1, 0)
            for place, name in enumerate(rows.schema.names):
                sheet.set_column(place, place, 36 if name.endswith(("name", "line")) else 17)
                _write_text(sheet, 0, place, name, bold)
            return sheet

        sheet, line = new_sheet(), 1
        for row in tuples(rows):
            if line == SHEET_ROWS:
                sheet, line = new_sheet(), 1
            for place, value in enumerate(row):
                if value is not None and value != "":
                    write_cell(sheet, line, place, value)
            line += 1
        about = {"Licence": credit_of(rows.schema), "Warnings": warnings_of(rows.schema)}
        for title in filter(about.get, about):
            sheet = book.add_worksheet(title)
            for line, sentence in enumerate(about[title].splitlines()):
                write_cell(sheet, line, 0, sentence)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _cell_writer(book: Any) -> Callable[[Any, int, int, Any], None]:
    text, day, moment = (
        book.add_format({"num_format": code}) for code in ("@", "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss")
    )

    def write(sheet: Any, line: int, place: int, value: Any) -> None:
        if isinstance(value, bool):
            sheet.write_boolean(line, place, value)
        elif isinstance(value, int | float):
            sheet.write_number(line, place, value)
        elif isinstance(value, dt.date) and value.year >= _FIRST_SHEET_YEAR:
            sheet.write_datetime(line, place, value, day if type(value) is dt.date else moment)
        else:
            _write_text(sheet, line, place, str(value), text)

    return write


def _write_text(sheet: Any, line: int, place: int, value: str, style: Any) -> None:
    if value.startswith("<r>") and value.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and copy it unescaped.
        sheet.write_rich_string(line, place, value[0], value[1], value[2:], style)
    else:
        sheet.write_string(line, place, value, style)


def tuples(rows: pa.RecordBatchReader) -> Iterator[tuple[Any, ...]]:
    for batch in rows:
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _unique_names(names: list[str]) -> list[str]:
    return [f"{name}_{n}" if name in names[:n] else name for n, name in enumerate(names)]


WRITERS: dict[str, Callable[[pa.RecordBatchReader, BinaryIO], None]] = {
    "csv": write_csv,
    "json": write_json,
    "geojson": write_geojson,
    "parquet": write_parquet,
    "xlsx": write_xlsx,
}
