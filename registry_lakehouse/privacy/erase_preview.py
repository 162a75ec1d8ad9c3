"""Preview whom an erasure would remove, and from where, without writing to the lake."""

import secrets
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from registry_lakehouse.lake.engines import open_lake
from registry_lakehouse.lake.metadata import privacy_key
from registry_lakehouse.lake.tables import Table
from registry_lakehouse.planning.plan import Plan
from registry_lakehouse.privacy import table_searches
from registry_lakehouse.privacy.delete_rows import find
from registry_lakehouse.privacy.erase import add_siteless_owners, read_ids
from registry_lakehouse.privacy.erase_requests import ordinal
from registry_lakehouse.privacy.erased_ids import Erased
from registry_lakehouse.privacy.erasure_list import read_erasures
from registry_lakehouse.privacy.remove_units import Report, find_in_tables
from registry_lakehouse.privacy.scrub_landing import count_in_landing
from registry_lakehouse.silver.tables import WORKPLACE
from registry_lakehouse.write_session import WriteSession

_DATES = ("valid_from", "snapshot_date")
_SHOWN = ("company_name", "is_natural_person", "is_head_office", "city", "status", "is_current")


class Unit(NamedTuple):
    given: str
    name: str
    town: str | None
    status: str | None
    # The unit, and the sites or workplaces that go with it.
    units: int


class Preview:
    def __init__(self, plan: Plan, country: str, typed: Sequence[str]) -> None:
        self._session = WriteSession(plan, None)
        # A writer's own would create the tables that are missing.
        self._session.lake = open_lake(plan.settings)
        self._country = country
        self._listed = read_erasures(plan.settings.root_path).get(country, set())
        privacy = plan.contracts.register(country).privacy
        has_pseudonyms = privacy and privacy.pseudonymises and plan.ledger.done("bronze", country)
        # Asking for the lake's key would make one. Any will do until something is stored under it.
        is_needed = self._listed or has_pseudonyms
        self._key = privacy_key(plan.settings) if is_needed else secrets.token_bytes(32)
        self._requests = read_ids(self._session, country, typed, self._key)

    def units(self) -> list[Unit]:
        """The unit behind each id, from silver, which holds no person's name."""
        asked = [self._erased().erasure(r.scope, r.unit_id) for r in self._requests]
        every = Erased(self._country, self._key, asked)
        companies = self._rows(self._session.history(self._country).table, every)
        rows = companies + self._rows(WORKPLACE, every)
        found = []
        for place, erasure in enumerate(asked, 1):
            own = table_searches.rows_of(rows, Erased(self._country, self._key, [erasure]))
            given = ordinal(place, len(asked))
            if own:
                count = len({row["business_id"] for row in own})
                row = max(own, key=_prominence)
                found.append(Unit(given, _name(row), row["city"], row["status"], count))
            else:
                state = "erased before" if erasure in self._listed else "not a loaded unit"
                found.append(Unit(given, f"({state})", None, None, 0))
        return found

    def removals(self) -> Report:
        """Count the rows to be removed. Like the erasure, it reads all landed files."""
        plan, erased = self._session.plan, self._erased()
        erased.erasures.update(erased.erasure(r.scope, r.unit_id) for r in self._requests)
        add_siteless_owners(self._session, erased, self._requests)
        report = Report()
        for contract in plan.contracts.values():
            counted = count_in_landing(plan.settings, plan.contracts, contract, erased)
            report.add_landing(contract, counted)
        found = find_in_tables(self._session, erased)
        report.removed += Counter({each.table.full_name: each.count for each in found})
        return report

    def _erased(self) -> Erased:
        return Erased(self._country, self._key, self._listed)

    def _rows(self, table: Table, erased: Erased) -> list[dict[str, Any]]:
        search = table_searches.in_model(table, erased, (), (*_SHOWN, *_DATES))
        assert search
        return [
            row for piece in find(self._session.lake, search).pieces for row in piece.to_pylist()
        ]


def _prominence(row: dict[str, Any]) -> tuple[object, ...]:
    """Rank a company before its workplaces, a head office before other sites, then by date."""
    date = row.get("valid_from") or row["snapshot_date"]
    return "valid_from" in row, bool(row.get("is_current")), bool(row["is_head_office"]), date


def _name(row: dict[str, Any]) -> str:
    if row["is_natural_person"]:
        return "(a natural person)"
    return row["company_name"] or "(no name shown)"
