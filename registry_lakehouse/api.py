"""The Python API: read-only queries on a lake.

What `__all__` names is stable, and no other module is. Later releases may add keyword options,
columns, fields and kinds of change, so take them by name. See docs/questions.md.
"""

import datetime as dt
import os
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.query import changes, check, export, result_files, search, show
from registry_lakehouse.query.id_lists import IdSource, read_id_list
from registry_lakehouse.query.links import Link
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.show import Company, Event, Timeline
from registry_lakehouse.settings import load_settings

__all__ = ["Company", "Event", "LakehouseError", "Link", "Registry", "Timeline", "save"]


class Registry:
    """A lake in a folder or on S3. All other settings come from the environment.

    An answer's sources and licences are in its schema's metadata, under `credit`. What it
    lacks, and why it may be out of date, is under `warnings`.
    """

    def __init__(self, root: str | os.PathLike[str] | None = None) -> None:
        self._settings = load_settings() if root is None else load_settings(root=os.fspath(root))

    def check(
        self,
        ids: IdSource,
        *,
        country: str | None = None,
        column: str | None = None,
        country_column: str | None = None,
        sheet: str | None = None,
        as_of: dt.date | None = None,
    ) -> pa.Table:
        """The rows of a file, a frame or a list of ids, with what the register says added."""
        reader = Reader(self._settings)
        listed = read_id_list(
            reader, ids, country=country, column=column, country_column=country_column, sheet=sheet
        )
        return check.check(reader, listed, as_of)

    def show(self, country: str, business_id: str, *, as_of: dt.date | None = None) -> Timeline:
        """One company, its events and links. Raises for an id that the lake has not seen."""
        reader = Reader(self._settings)
        return show.show(reader, reader.country(country), business_id, as_of)

    def changes(
        self,
        country: str,
        *,
        start: dt.date | None = None,
        end: dt.date | None = None,
        change: str | Iterable[str] = (),
        watch: IdSource | None = None,
        column: str | None = None,
        country_column: str | None = None,
        sheet: str | None = None,
    ) -> pa.RecordBatchReader:
        """The events seen after `start` and up to `end`. By default, in the newest snapshot."""
        reader, watched = Reader(self._settings), None
        country = reader.country(country)
        if watch is not None:
            watched = read_id_list(
                reader,
                watch,
                country=country,
                column=column,
                country_column=country_column,
                sheet=sheet,
            )
        return changes.changes(reader, country, start, end, _as_list(change), watched)

    def search(self, text: str, *, country: str | Iterable[str] = (), limit: int = 20) -> pa.Table:
        """The companies whose present or former names are nearest, with their scores."""
        reader = Reader(self._settings)
        countries = [reader.country(name) for name in _as_list(country)]
        return search.search(reader, text, countries or [*reader.dates], limit)

    def export(
        self,
        *,
        country: str | Iterable[str] = (),
        nace: str | Iterable[str] = (),
        nace_revision: str | None = None,
        status: str | Iterable[str] = (),
        town: str | Iterable[str] = (),
        postcode: str | Iterable[str] = (),
        near: tuple[float, float] | None = None,
        radius_km: float | None = None,
        min_employees: int | None = None,
        max_employees: int | None = None,
        as_of: dt.date | None = None,
    ) -> pa.RecordBatchReader:
        """Every company that meets all the filters. `near` is a latitude and a longitude."""
        reader = Reader(self._settings)
        filters = export.Filters(
            nace=_as_list(nace),
            nace_revision=nace_revision,
            status=_as_list(status),
            town=_as_list(town),
            postcode=_as_list(postcode),
            near=near,
            radius_km=radius_km,
            min_employees=min_employees,
            max_employees=max_employees,
        )
        return export.export(reader, [reader.country(c) for c in _as_list(country)], filters, as_of)


def save(rows: pa.Table | pa.RecordBatchReader, path: str | os.PathLike[str]) -> int:
    """Write an answer and its credit as .csv, .json, .geojson, .parquet or .xlsx. Counts rows."""
    return result_files.save(rows, Path(path), None)


def _as_list(values: str | Iterable[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)
