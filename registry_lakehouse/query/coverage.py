"""Explain which fields a snapshot lacks."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.geocode.tables import POSITION_COLUMNS
from registry_lakehouse.gold.availability import Availability, Topic
from registry_lakehouse.gold.coverage import why_unusable
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import schema_of

_POSITIONS = {column.name for column in POSITION_COLUMNS}
_TOPIC_OF_STATUS: dict[str, Topic] = {
    "closed": "closed_units",
    "liquidation": "liquidation",
    "insolvency": "insolvency",
}
_AMPLE_SHARE = 0.5


class Coverage:
    """From `gold.field_coverage`, or from the rows where gold has not counted this snapshot."""

    def __init__(self, reader: Reader, country: str, snapshot: dt.date) -> None:
        self.country, self.snapshot, self._reader = country, snapshot, reader
        sides = reader.load_of(country, snapshot).side_snapshots
        self.contract = reader.contracts.as_loaded(country, sides)
        self._found: dict[str, bool] = {}
        self._statuses: dict[str, str | None] = {}

    def why_unknown(self, *fields: str) -> str | None:
        """The first field's reason, if no company has a value in any of them."""
        if any(map(self._is_filled, fields)):
            return None
        field = fields[0]
        if field in _POSITIONS and not self._reader.ledger.done("gazetteer", None):
            return "The gazetteer is not loaded: `fetch` it and `run`."
        if field in _POSITIONS and not self._reader.ledger.done("geocode", self.country):
            return "The lake has not placed these addresses yet: `run` does."
        if reason := self._counted.get(field, {}).get("reason"):
            return str(reason)
        has_older_codes = field.startswith("nace") and self._is_filled("activity_code")
        return why_unusable(
            field, Availability(self.contract, Counter(activity_code=has_older_codes))
        )

    def why_sparse(self, *fields: str) -> str | None:
        """A warning if fewer than half of the companies have a value."""
        counts = [self._counted[field] for field in fields if field in self._counted]
        best = max(counts, key=lambda row: row["filled"], default=None)
        if best is None or best["filled"] >= _AMPLE_SHARE * best["companies"]:
            return None
        return f"Only {best['filled']:,} of {best['companies']:,} have a value in {best['field']}."

    def why_no_status(self, status: str) -> str | None:
        """None if the status occurs, or if its absence is a true zero."""
        if status not in _TOPIC_OF_STATUS:
            return None
        if status not in self._statuses:
            self._statuses[status] = self._why_no_status(status)
        return self._statuses[status]

    def _why_no_status(self, status: str) -> str | None:
        if self._any(self._listed.where(F.col("status") == status)):
            return None
        distress = F.col("status").isin("liquidation", "insolvency") | F.col("is_facing_strike_off")
        availability = Availability(
            self.contract, Counter(distressed=self._any(self._listed.where(distress)))
        )
        return availability.why_missing(_TOPIC_OF_STATUS[status])

    def explain_empty(self, fields: Iterable[str]) -> list[str]:
        """Why some of these columns are empty for every company: a sentence for each reason."""
        by_reason: dict[str, list[str]] = {}
        for field in fields:
            if reason := self.why_unknown(field):
                by_reason.setdefault(reason, []).append(field)
        return [
            f"Not known for {self.country}: {', '.join(names)}. {reason}"
            for reason, names in by_reason.items()
        ]

    def _is_filled(self, field: str) -> bool:
        if field in self._counted:
            return bool(self._counted[field]["filled"])
        if field not in self._found:
            self._found[field] = self._any(self._with_value(field))
        return self._found[field]

    def _with_value(self, field: str) -> DataFrame:
        if field not in _POSITIONS:
            return self._listed.where(F.col(field).isNotNull())
        # No filter is pushed through `explode`. Pushed into the projection of a national grid, this
        # one would grow until Sail never finished planning.
        placed = self._reader.companies(self.country, self.snapshot)
        values = placed.select("business_id", F.explode(F.array(field)).alias("value"))
        return values.where(F.col("value").isNotNull())

    def _any(self, rows: DataFrame) -> bool:
        return bool(self._reader.fetch(rows.limit(1), schema_of("business_id")))

    @cached_property
    def _listed(self) -> DataFrame:
        return self._reader.listed(self.country, self.snapshot)

    @cached_property
    def _counted(self) -> Mapping[str, Mapping[str, Any]]:
        return self._reader.field_coverage(self.country, self.snapshot)
