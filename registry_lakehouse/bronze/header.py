"""Find a CSV file's header, and from it the separator and the title rows."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass

from registry_lakehouse.bronze import limits
from registry_lakehouse.bronze.columns import column_name
from registry_lakehouse.bronze.drift import Drift, known_names, name_key
from registry_lakehouse.errors import RefusedError

SEARCHED_LINES = 50
_SEPARATORS = ",;\t|"
# Nothing, or what R, readr and pandas call a column without a name.
_UNNAMED = re.compile(r"\s*(X(\.\d+)?|\.\.\.\d+|Unnamed: \d+)?\s*")


@dataclass(frozen=True)
class Dialect:
    """How a file's records are laid out."""

    separator: str
    columns: tuple[str | None, ...]  # None for a column without a name, which is dropped
    quoted: bool = True
    row_names: bool = False  # the one nameless column that may hold values
    padded: bool = False  # with a space after each separator
    lines_above: int = 0  # the header and any titles


def detect_dialect(start: bytes, file: str, drift: Drift) -> Dialect:
    lines = [
        line.decode(errors="replace").rstrip("\r")
        for line in start.split(b"\n", 2 * SEARCHED_LINES)[:-1]
    ]
    if drift.contract.file.kind == "tsv":
        return _headerless_dialect(lines, file, drift)
    known = known_names(drift.contract)
    candidates = _header_candidates(lines, drift.contract.file.delimiter)
    at, separator, names = max(
        candidates,
        key=lambda candidate: sum(name_key(name) in known for name in candidate[2]),
        default=(0, "", []),
    )
    if sum(name_key(name) in known for name in names) < 2:
        _refuse_other_source(lines, file, drift)
        raise RefusedError(
            f"{file} has no header of {drift.contract.source} in its first {SEARCHED_LINES} lines "
            f"(expected {', '.join(drift.contract.layout.columns[:3])}, ...). Land the "
            "publisher's original file, or put the header back."
        )
    names = _fit_to_rows(names, [_split(line, separator) for line in lines[at + 1 :]])
    limits.check_column_names(names, file)
    checked = iter(drift.check_header([n for n in names if not _UNNAMED.fullmatch(n)], file))
    columns = tuple(None if _UNNAMED.fullmatch(name) else next(checked) for name in names)
    if separator != drift.contract.file.delimiter:
        drift.notes.append(f"{file} is separated by {separator!r}.")
    if at:
        drift.notes.append(f"{file} has its header on line {at + 1}; the lines above were skipped.")
    if None in columns:
        drift.notes.append(f"{file} has columns without a name, which were dropped.")
    padded = not re.search(rf'{re.escape(separator)}(?!"? )"?\w', lines[at])
    return Dialect(
        separator, columns, row_names=columns[0] is None, padded=padded, lines_above=at + 1
    )


def _header_candidates(lines: list[str], usual: str) -> list[tuple[int, str, list[str]]]:
    return [
        (at, separator, _split(line, separator))
        for at, line in enumerate(lines[:SEARCHED_LINES])
        for separator in dict.fromkeys(usual + _SEPARATORS)
        if separator in line
    ]


def _split(line: str, separator: str) -> list[str]:
    with suppress(csv.Error):
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        return fields[: limits.COLUMNS + 1]
    return []


def _fit_to_rows(names: list[str], rows: list[list[str]]) -> list[str]:
    """Add or drop nameless columns, if all rows agree on another width than the header's."""
    rows = [row for row in rows if any(row)]
    if len(rows) < 2 or len({len(row) for row in rows}) > 1:
        return names
    width = len(rows[0])
    # R's write.table leaves the row names out of the header.
    numbered = all(row[0] == str(number) for number, row in enumerate(rows, 1))
    if width == len(names) + 1 and numbered:
        # With an empty last column, the extra field may be a separator after each row.
        return ["", *names] if any(row[-1] for row in rows) else names
    if not any(value for row in [names, *rows] for value in row[min(width, len(names)) :]):
        return (names + [""] * width)[:width]
    return names


def _headerless_dialect(lines: list[str], file: str, drift: Drift) -> Dialect:
    contract = drift.contract
    separator, expected = contract.file.delimiter, len(contract.layout.columns)
    columns = tuple(column_name(column) for column in contract.layout.columns)
    rows = [line.split(separator, limits.COLUMNS) for line in lines if line.strip()]
    if rows and all(row[0].startswith('"') for row in rows):
        raise RefusedError(
            f"{file} has its values in quotes, which {contract.source} would read as text. Land "
            "the publisher's original file."
        )
    width = _usual_width(rows) or expected
    surplus = any(any(row[expected:]) for row in rows if len(row) == width)
    if width < expected or surplus:
        _refuse_other_source(lines, file, drift)
        raise RefusedError(
            f"{file} should have {expected} columns separated by tabs, and has {width}. "
            "Land the publisher's original file."
        )
    limits.check_column_names([""] * width, file)
    return Dialect(separator, columns + (None,) * (width - expected), quoted=False)


def _usual_width(rows: list[list[str]]) -> int:
    widths = [len(row) for row in rows]
    return max(widths, key=widths.count, default=0)


def _refuse_other_source(lines: list[str], file: str, drift: Drift) -> None:
    drift.refuse_other_source(
        [n for _, _, names in _header_candidates(lines, ",") for n in names], file
    )
    for other in drift.contracts.values():
        if other.file.kind == "tsv" and other.source != drift.contract.source:
            rows = [line.split(other.file.delimiter, limits.COLUMNS) for line in lines]
            if _usual_width(rows) == len(other.layout.columns):
                raise drift.other_source(other, file)
