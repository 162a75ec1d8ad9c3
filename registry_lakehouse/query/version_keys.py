"""The hashes by which a `RowStore` finds versions of `silver.company`: of ids, and of addresses."""

from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from registry_lakehouse.bronze.arrays import column_of, map_values, text_bytes
from registry_lakehouse.bronze.record_hash import Hashes, mixed, record_hashes
from registry_lakehouse.contracts import NoChange
from registry_lakehouse.query.row_store import Numbers

_IDS = ("company_key", "business_id", "legal_entity_id", "vat_number")
_TOWN, _LINE = "municipality_code", "address_line"
_AREAS = (_TOWN, "city", "postal_code")


def keyed(rows: pa.Table) -> tuple[pa.Table, list[tuple[Hashes, Numbers]]]:
    """The rows in the order to store them in, and their keys."""
    in_order = rows.take(_order(rows)).combine_chunks()
    return in_order, list(_keys(in_order))


def address_hashes(areas: Mapping[str, str], line: str, is_verbatim: bool) -> Hashes:
    """Of at least the versions in one of the areas whose address has a number of `line`.

    If it has none, of all that are there, or with `is_verbatim` of those with that very line.
    """
    hashes = {column: value_hashes(column, pa.array([area])) for column, area in areas.items()}
    endings, _ = _number_endings(pa.array([line]))
    if _TOWN in hashes and len(endings):
        hashes[_TOWN] = mixed(hashes[_TOWN] + endings)
    elif _TOWN in hashes and is_verbatim:
        hashes[_TOWN] = mixed(hashes[_TOWN] + value_hashes(_LINE, pa.array([line])))
    return np.concatenate([*hashes.values()])


def _order(rows: pa.Table) -> Numbers:
    """By town and house number, so that the companies of one address share few blocks."""
    towns = value_hashes(
        _TOWN, pc.coalesce(rows[_TOWN], rows["city"]).combine_chunks()
    ) << np.uint64(8)
    endings, lines = _number_endings(column_of(rows, _LINE))
    towns[lines] += endings
    return towns.argsort()


def _keys(rows: pa.Table) -> Iterator[tuple[Hashes, Numbers]]:
    hashes = {column: value_hashes(column, column_of(rows, column)) for column in (*_IDS, *_AREAS)}
    for column, own in hashes.items():
        known = np.flatnonzero(rows[column].is_valid())
        yield own[known], known
    endings, lines = _number_endings(column_of(rows, _LINE))
    has_town = rows[_TOWN].is_valid().to_numpy()
    yield mixed(hashes[_TOWN][lines] + endings)[has_town[lines]], lines[has_town[lines]]
    lacks_number = has_town & rows[_LINE].is_valid().to_numpy()
    lacks_number[lines] = False
    others = np.flatnonzero(lacks_number)
    whole = value_hashes(_LINE, column_of(rows, _LINE).take(others))
    yield mixed(hashes[_TOWN][others] + whole), others


def value_hashes(column: str, values: pa.Array) -> Hashes:
    if column == "company_key":
        hashes: Hashes = values.to_numpy().view(np.uint64)
        return hashes
    if column not in _IDS:
        values = map_values(values.dictionary_encode(), pc.utf8_upper)
    return record_hashes(pa.table({column: values}), NoChange()).view(np.uint64)


def _number_endings(lines: pa.Array) -> tuple[Hashes, Numbers]:
    """Of each number in the lines, one more than its last two digits, and its line."""
    # A regular expression would take longer than all the rest of the index.
    padded = pc.binary_join_element_wise("", lines.fill_null(""), "", " ")
    offsets = np.frombuffer(padded.buffers()[1], np.int32, len(padded) + 1)
    digits = text_bytes(padded)[: offsets[-1]] - np.uint8(ord("0"))
    is_digit = digits < 10
    ends = np.flatnonzero(is_digit[:-1] & ~is_digit[1:])
    endings = 1 + digits[ends] + 10 * np.where(is_digit[ends - 1], digits[ends - 1], 0)
    return endings.astype(np.uint64), offsets.searchsorted(ends, "right") - 1
