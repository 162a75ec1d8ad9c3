"""Which topics a month has data for, by its contract and by what its file really holds."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.contracts import Contract
from registry_lakehouse.geocode.tables import POSITION_COLUMNS
from registry_lakehouse.gold.columns import count_where, is_active
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.silver.tables import ATTRIBUTES

FIELDS = tuple(c.name for c in (*ATTRIBUTES, *POSITION_COLUMNS) if not c.name.startswith("grid_"))

# Below this share, the few rows with a value are strays and say nothing of the rest.
USABLE_SHARE = 0.01
# Below this share, an insight says that most have no value.
_AMPLE_SHARE = 0.5

Topic = Literal[
    "closed_units",
    "legal_dates",
    "closure_dates",
    "activity",
    "headcount",
    "addresses",
    "towns",
    "dormancy",
    "strike_off",
    "liquidation",
    "insolvency",
]


@dataclass(frozen=True)
class _Evidence:
    what: str
    # Two of `count_file`'s counts: the rows that show it, and those that could.
    part: str
    whole: str = "companies"


_EVIDENCE: dict[Topic, _Evidence] = {
    "closed_units": _Evidence("closed units", "closed"),
    "legal_dates": _Evidence("registration dates", "registration_date"),
    "closure_dates": _Evidence("closure dates", "closure_date", "closed"),
    "activity": _Evidence("activity codes", "active_coded", "active"),
    "headcount": _Evidence("headcounts", "active_staffed", "active"),
    "addresses": _Evidence("street addresses", "address_line", "entities"),
    "towns": _Evidence("addresses that could be placed in a town", "town_id"),
}

# States that are rare even in a whole register, so one row is evidence enough. A file that shows
# any kind of distress has not been filtered by status, and its other kinds are true zeros.
STATES: dict[Topic, tuple[str, str]] = {
    "dormancy": ("dormant", "dormant"),
    "liquidation": ("in liquidation", "distressed"),
    "insolvency": ("insolvent", "distressed"),
    "strike_off": ("facing strike-off", "distressed"),
}


def count_file(companies: DataFrame) -> dict[str, int]:
    """Count the rows that fill each of `FIELDS` and that show each topic."""
    status = F.col("status")
    conditions = {
        "status": status != "unknown",
        "geo_precision": F.col("geo_precision") != "none",
        "active": is_active(),
        "closed": status == "closed",
        "distressed": status.isin("liquidation", "insolvency") | F.col("is_facing_strike_off"),
        "dormant": F.col("is_dormant"),
        "entities": ~F.col("is_natural_person").eqNullSafe(True),
        "active_coded": is_active() & F.col("nace_code").isNotNull(),
        "active_staffed": is_active() & F.col("employees_min").isNotNull(),
    }
    # Apart, since Sail then takes the plain counts from the files' statistics.
    plain = F.count("*").alias("companies"), *(F.count(field).alias(field) for field in FIELDS)
    met = (count_where(condition).alias(name) for name, condition in conditions.items())
    return small_result(companies.agg(*plain))[0] | small_result(companies.agg(*met))[0]


@dataclass(frozen=True)
class Availability:
    """A register's contract, with its loaded side files, and the counts from `count_file`."""

    contract: Contract
    counts: Mapping[str, int]

    @classmethod
    def from_contract(cls, contract: Contract) -> Self:
        """Assume that the file has everything that the contract lists."""
        return cls(contract, defaultdict(lambda: 1))

    def has(self, *topics: Topic) -> bool:
        return not any(map(self.why_missing, topics))

    def why_missing(self, topic: Topic) -> str | None:
        """Say whether the register, a side file or this file lacks the topic. None if none does."""
        if topic == "closure_dates":
            unknown = self.why_missing("closed_units") or self._unpublished("legal_dates")
            return unknown or self._absent(topic)
        return self._unpublished(topic) or self._absent(topic)

    def why_thin(self, topic: Topic) -> str | None:
        """A sentence, if the topic is known for only a minority.

        It gives no share: the site prints it as it is, beside counts that it withholds.
        """
        evidence = _EVIDENCE[topic]
        if self.has(topic) and self._share(evidence) < _AMPLE_SHARE:
            return f"This file has {evidence.what} for under half of the units concerned."
        return None

    def why_no_side_file(self, signal: str, what: str) -> str | None:
        lacks = {str(name): source for name, source in self.contract.lacks.items()}
        if signal not in lacks:
            return None
        return f"The side file {lacks[signal]}, which gives {what}, was not loaded for this month."

    def why_no_owners(self) -> str | None:
        return self.why_no_side_file("owners", "the sites' owners")

    def _unpublished(self, topic: Topic) -> str | None:
        if topic == "addresses":
            if missing := self.why_no_owners():
                return f"{missing} Any site may be a person's home, so no address is kept."
            if self.contract.house_number is None:
                return "No street addresses are read from this register."
            return None
        if topic == "towns" or topic in self.contract.publishes:
            return None
        what = (
            f"which companies are {STATES[topic][0]}" if topic in STATES else _EVIDENCE[topic].what
        )
        return self.why_no_side_file(topic, what) or f"The register does not publish {what}."

    def _absent(self, topic: Topic) -> str | None:
        if topic in STATES:
            state, count = STATES[topic]
            return None if self.counts[count] else f"This file has no companies that are {state}."
        evidence = _EVIDENCE[topic]
        if (share := self._share(evidence)) >= USABLE_SHARE:
            return None
        if topic == "activity" and not share and self.counts["activity_code"]:
            return "This file has no NACE codes for active companies."
        return f"This file has {'almost no' if share else 'no'} {evidence.what}."

    def _share(self, evidence: _Evidence) -> float:
        return self.counts[evidence.part] / max(self.counts[evidence.whole], 1)
