"""Read-only access to a lake's loaded snapshots and tables."""

import datetime as dt
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from registry_lakehouse import countries as country_folders
from registry_lakehouse.contracts import Contract, load_contracts
from registry_lakehouse.countries import TypedId
from registry_lakehouse.errors import LakehouseError, UnavailableError, describe
from registry_lakehouse.geocode.credits import services_used
from registry_lakehouse.geocode.positions import with_positions
from registry_lakehouse.geocode.tables import LOCATION
from registry_lakehouse.gold.events import dates_described
from registry_lakehouse.gold.tables import address_hotspots, dim_company, field_coverage
from registry_lakehouse.ingest.snapshots import list_snapshots
from registry_lakehouse.lake.engines import open_lake
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.ledger import Entry, Ledger
from registry_lakehouse.lake.metadata import check_format, check_readable, privacy_key
from registry_lakehouse.lake.ops import read_rows
from registry_lakehouse.lake.predicates import Value
from registry_lakehouse.lake.results import stream_result
from registry_lakehouse.lake.tables import Table
from registry_lakehouse.links.tables import COMPANY_LINK
from registry_lakehouse.query.lookup_index import LookupIndex
from registry_lakehouse.query.schemas import CREDIT, schema_of
from registry_lakehouse.settings import ENV_PREFIX, Settings
from registry_lakehouse.silver.id_parsing import id_parser, is_uncovered, parse_id, prefix_pattern
from registry_lakehouse.silver.tables import WORKPLACE, company_table

SYNTHETIC_LABEL = "Synthetic data: these companies do not exist."

_COUNTRY_PARTS = re.compile(r"[^-–(),/ ][^-–(),/]*")
_FOREIGN_VAT = re.compile(
    "(ATU|BE|BG|CHE|CY|CZ|DE|DK|EL|FI|HR|HU|IT|LT|LU|LV|MT|NL|PL|PT|RO|SE|SI|SK)[.-]?[0-9][0-9A-Z.-]{7,15}"
)


def is_listed_on(snapshot: dt.date) -> Column:
    day = F.lit(snapshot)
    return (F.col("valid_from") <= day) & (F.col("is_current") | (F.col("valid_to") > day))


def _having(rows: DataFrame, **values: Value) -> DataFrame:
    # Not as SQL text: Sail's parser leaks 20 to 50 kB for each, and a server would grow by it.
    for name, value in values.items():
        rows = rows.where(F.col(name) == value)
    return rows


class Reader:
    """It reads the ledger only once, so make a new one after the lake has changed."""

    def __init__(self, settings: Settings, index: Callable[[], LookupIndex] = LookupIndex) -> None:
        check_format(settings.root_path)
        check_readable(settings)
        self.settings = settings
        self.contracts = load_contracts(settings.contracts)
        self.ledger = Ledger(settings.root_path)
        # After the ledger, so that it has the files of every step that the ledger shows.
        self.index = index()
        # For each loaded country, the days on which the lake saw its register.
        self.dates = {
            country: dates_described(loads)
            for country in self.contracts.countries
            if (loads := self.ledger.done("silver", country))
        }
        self._hotspots: dict[tuple[str, dt.date], pa.Table] = {}
        if not self.dates:
            raise UnavailableError(
                f"The lake at {settings.root} is empty. `fetch` or `land` a register and `run`, "
                f"try `demo`, or point {ENV_PREFIX}ROOT at another lake."
            )

    def country_named(self, typed: str) -> str | None:
        """Also as in "GB - United Kingdom", if every part names the same one."""
        names, text = (
            self._country_names,
            unicodedata.normalize("NFKC", typed).strip(" \t.").casefold(),
        )
        if text in names or len(parts := _COUNTRY_PARTS.findall(text)) < 2:
            return names.get(text)
        named = {names.get(part.strip()) for part in parts}
        return named.pop() if len(named) == 1 else None

    def country_of_id(self, typed: str) -> str | None:
        """The country that an id's own prefix or hyphen names. It may have no register here."""
        if typed.isdigit():
            return None
        start = typed.strip().upper()[:2]
        for country, register in self._registers.items():
            assert register.identifier
            # Without its hyphen, a Finnish id would pass for a British one.
            is_spelled_so = "-" in typed and re.fullmatch(
                register.identifier.pattern, typed.strip()
            )
            prefixes = prefix_pattern(country)
            is_named = self.country_named(start) == country or (prefixes and prefixes.match(typed))
            if (is_named or is_spelled_so) and (
                self.could_be_id(typed, country) or is_uncovered(typed, country)
            ):
                return country
        # British company numbers start with two letters too, but are shorter.
        is_foreign = start not in self._registers and _FOREIGN_VAT.fullmatch(
            typed.replace(" ", "").upper()
        )
        return start if is_foreign else None

    def country(self, typed: str) -> str:
        """The code of a country that the lake holds."""
        country = self.country_named(typed) or typed
        source = self.contracts.register(country).source
        if country not in self.dates:
            raise LakehouseError(
                f"The lake holds nothing for {country}, only for {', '.join(self.dates)}. "
                f"`fetch {source}` and `run` first."
            )
        return country

    def is_watched(self, country: str, as_of: dt.date | None) -> bool:
        return country in self.dates and (as_of is None or as_of >= self.dates[country][0])

    def snapshot_date(self, country: str, as_of: dt.date | None) -> dt.date:
        """The last snapshot on or before the day."""
        dates = self.dates[country]
        if not self.is_watched(country, as_of):
            raise LakehouseError(
                f"The lake has watched {country} only since {dates[0]}, so it cannot tell how "
                f"things stood on {as_of}. Ask for that date or a later one."
            )
        return dates[bisect_right(dates, as_of) - 1] if as_of else dates[-1]

    def newest(self, countries: Iterable[str]) -> dict[str, dt.date]:
        return {country: self.dates[country][-1] for country in countries}

    def load_of(self, country: str, snapshot: dt.date) -> Entry:
        """The last load that described the day."""
        loads = self.ledger.done("silver", country)
        return next(load for load in reversed(loads) if str(snapshot) in load.details["sizes"])

    def last_seen(self, country: str, valid_to: dt.date | None, snapshot: dt.date) -> dt.date:
        """The last snapshot that showed a version, up to this one."""
        if valid_to is None or valid_to > snapshot:
            return snapshot
        dates = self.dates[country]
        return dates[max(bisect_left(dates, valid_to) - 1, 0)]

    def parse_id(self, typed: str, country: str) -> TypedId | None:
        return self.id_parser(country)(typed)

    def id_parser(self, country: str) -> Callable[[str], TypedId | None]:
        return id_parser(self._registers[country], lambda: self._key(country))

    def could_be_id(self, typed: str, country: str) -> bool:
        return parse_id(typed, self._registers[country], bytes) is not None

    @cached_property
    def lake(self) -> Lake:
        return open_lake(self.settings)

    def stored(self, table: Table, **values: Value) -> DataFrame:
        """The table's rows, or those with these values."""
        return _having(self.lake.read_stored(table), **values)

    def versions(self, *countries: str) -> DataFrame:
        return self._companies.where(F.col("country_code").isin(*countries))

    def with_positions(self, versions: DataFrame, country: str) -> DataFrame:
        """Each version at its own address, which may have been placed only in an earlier month."""
        locations = self.lake.empty(LOCATION)
        if self.ledger.done("geocode", country):
            placed = self.stored(LOCATION, country_code=country)
            latest = placed.groupBy("location_key").agg(F.max("month").alias("month"))
            locations = placed.join(latest, ["location_key", "month"], "left_semi")
        has_hits = bool(services_used(self.ledger.done("geocode", country)))
        return with_positions(versions, locations, self._registers[country], has_hits=has_hits)

    def companies(self, country: str, snapshot: dt.date) -> DataFrame:
        """The companies of one snapshot, with their positions."""
        if snapshot == self.dates[country][-1] and self.gold_month(country, snapshot):
            return _having(self.lake.read_as_declared(dim_company.TABLE), country_code=country)
        return self.with_positions(self.listed(country, snapshot), country)

    def listed(self, country: str, snapshot: dt.date) -> DataFrame:
        """The versions that one snapshot showed."""
        return self.versions(country).where(is_listed_on(snapshot))

    def field_coverage(self, country: str, snapshot: dt.date) -> dict[str, dict[str, Any]]:
        """The rows of `gold.field_coverage` by field, or none if gold lacks this snapshot."""
        subject = (country, self.gold_month(country, snapshot))
        return {r["field"]: r for r in self._counts if (r["country_code"], r["month"]) == subject}

    def hotspots(self, country: str, snapshot: dt.date) -> pa.Table | None:
        """The shared addresses of the snapshot's month, or None if gold has not sought them."""
        month = self.load_of(country, snapshot).month
        built = [entry for entry in self.ledger.done("gold", country) if entry.month == month]
        if not (month and built):
            return None
        if (country, month) not in self._hotspots:
            self._hotspots[country, month] = self.fetch(
                self.stored(address_hotspots.TABLE, country_code=country, month=month),
                schema_of(("spelling_keys", pa.string()), ("active_companies", pa.int64())),
            )
        return self._hotspots[country, month]

    def workplaces(self, country: str, snapshot: dt.date) -> DataFrame | None:
        """Those of the snapshot's month, or None if it has no file of them."""
        load, side = (
            self.load_of(country, snapshot),
            self.contracts.side_file(country, "workplaces"),
        )
        if not (side and load.month and side.source in load.side_snapshots):
            return None
        return self.stored(WORKPLACE, country_code=country, month=load.month)

    def links(self) -> DataFrame | None:
        """The table of links, or None before the first run of links has created it."""
        is_made = any(self.ledger.done("links", country) for country in self.dates)
        return self.stored(COMPANY_LINK) if is_made else None

    @cached_property
    def groups(self) -> Entry | None:
        """The step that last built the tables of LEIs, if it had a file of them."""
        return next((e for e in self.ledger.done("groups", None) if e.details["entities"]), None)

    def stream(self, rows: DataFrame, schema: pa.Schema) -> Iterator[pa.Table]:
        """Fetch the schema's columns in pieces, with the same types on every engine."""
        try:
            for piece in stream_result(rows.select(*schema.names)):
                yield pa.table(piece.columns, schema=schema)
        except PySparkException as error:
            raise UnavailableError(
                f"The lake could not be read: {describe(error).rstrip('.')}. If it was made by an "
                "earlier release, `run` brings it up to date."
            ) from None

    def fetch(self, rows: DataFrame, schema: pa.Schema) -> pa.Table:
        return pa.concat_tables(self.stream(rows, schema))

    def credit(
        self, snapshots: Mapping[str, dt.date], *, places: bool = False, leis: bool = False
    ) -> dict[str, str]:
        """Schema metadata that names the sources of an answer, one a line."""
        registers = {self._registers[country].source: date for country, date in snapshots.items()}
        sources = [*registers, *(c.source for c in self.contracts.references if places)]
        lines = [SYNTHETIC_LABEL] if self._is_synthetic(registers) else []
        for source in sources:
            licence = self.contracts[source].licence
            dated = f", as of {registers[source]}" if source in registers else ""
            lines.append(f"{licence.credit}{dated}. {licence.name}, {licence.url}")
        if leis and self.groups:
            licence = self.contracts.lei_file("leis").licence
            dated = f"{licence.credit}, as of {self.groups.details['entities']}"
            lines.append(f"{dated}. {licence.name}, {licence.url}")
        placings = (e for c in snapshots if places for e in self.ledger.done("geocode", c))
        for licence in (service.licence for service in services_used(placings)):
            lines.append(f"{licence.credit}. {licence.name}, {licence.url}")
        return {CREDIT: "\n".join(dict.fromkeys(lines))}

    def gold_month(self, country: str, snapshot: dt.date) -> dt.date | None:
        """The month whose gold shows this snapshot, if one does."""
        load = self.load_of(country, snapshot)
        loads = [e for e in self.ledger.done("silver", country) if e.month == load.month]
        built = [e for e in self.ledger.done("gold", country) if e.month == load.month]
        is_built = bool(built) and built[0].sequence > load.sequence
        return load.month if is_built and snapshot == dates_described(loads)[-1] else None

    @cached_property
    def _counts(self) -> list[dict[str, Any]]:
        return read_rows(self.settings.root_path, field_coverage.TABLE)

    def _is_synthetic(self, sources: Iterable[str]) -> bool:
        landed = (list_snapshots(self.settings.root_path, source) for source in sources)
        return any(snapshot.manifest.synthetic for snapshots in landed for snapshot in snapshots)

    @cached_property
    def _registers(self) -> dict[str, Contract]:
        return {country: self.contracts.register(country) for country in self.contracts.countries}

    @cached_property
    def _country_names(self) -> dict[str, str]:
        names: dict[str, str] = {}
        for country, contract in self._registers.items():
            name = contract.country_name or country
            others = contract.links.known_as if contract.links else ()
            spellings = (
                country,
                name,
                name.partition(" (")[0],
                *others,
                *country_folders.country(country).known_as,
            )
            names |= {spelling.rstrip(".").casefold(): country for spelling in spellings}
        return names

    def _key(self, country: str) -> bytes:
        # Asking for the key of a lake that has stored no pseudonym would make one.
        return self._privacy_key if country in self.dates else b""

    @cached_property
    def _privacy_key(self) -> bytes:
        return privacy_key(self.settings)

    @cached_property
    def _companies(self) -> DataFrame:
        return self.lake.read_as_declared(company_table(self.contracts.countries))
