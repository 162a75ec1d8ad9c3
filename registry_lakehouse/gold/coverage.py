"""What each insight and each field can say of a country in one month, and why."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from registry_lakehouse.contracts import Contract
from registry_lakehouse.geocode.tables import POSITION_COLUMNS
from registry_lakehouse.gold.signals import Signals, Topic

# The insights that count workplaces in place of their owners.
BY_WORKPLACE = ("industry_hubs", "employment")

_AT_HEAD_OFFICE = "at its registered address, wherever the work is done."
_AT_EACH_SITE = (
    "Each workplace counts at its own address, and a company that has none at its registered one."
)

_TOPIC_OF_FIELD: dict[str, Topic] = {
    "registration_date": "legal_dates",
    "closure_date": "closure_dates",
    "is_dormant": "dormancy",
    "is_facing_strike_off": "strike_off",
    "nace_code": "activity",
    "nace_revision": "activity",
    "nace_section": "activity",
    "employees_min": "headcount",
    "employees_max": "headcount",
}
# These can be filled where their topic is of no use: with codes older than NACE, say.
_TOPIC_OF_EMPTY_FIELD: dict[str, Topic] = {
    "activity_code": "activity",
    "activity_scheme": "activity",
}
_FROM_OWNERS = ("company_name", "is_natural_person", "legal_form", "legal_form_raw")
_FIELD_WORDS = {
    "is_head_office": "marks for head offices",
    "company_name": "names",
    "previous_names": "previous names",
    "is_natural_person": "marks for natural persons",
    "is_opted_out": "marks for opt-outs",
    "legal_form": "known legal forms",
    "municipality_code": "municipality codes",
    "home_register_id": "home register ids of foreign firms",
    "legal_entity_status": "statuses of sites' owners",
    "legal_form_raw": "legal forms",
    "status": "known statuses",
    "status_raw": "statuses",
    "vat_number": "VAT numbers",
    "address_line": "street addresses",
    "locality": "localities",
    "postal_code": "postcodes",
    "city": "town names",
    "county": "counties",
    "is_foreign_address": "addresses",
    "address_country": "addresses abroad",
    "home_country": "home countries of foreign firms",
    "town_population": "towns with a known population",
    "region": "addresses that could be placed in a region",
}


@dataclass(frozen=True)
class Coverage:
    level: Literal["included", "partly", "excluded"]
    reason: str


def coverage(insight: str, contract: Contract) -> Coverage:
    """The most that a register allows, whatever its file holds. `insight` is a table's name."""
    return INSIGHTS[insight](Signals.promised(contract))


def unit_of(table: str, contract: Contract) -> str:
    """What the gold table of this name counts."""
    if table in BY_WORKPLACE and "workplaces" in contract.publishes:
        return "workplace"
    return "site" if contract.grain == "site" else "company"


def is_excluded(insight: str, signals: Signals) -> bool:
    return INSIGHTS[insight](signals).level == "excluded"


def why_unusable(field: str, signals: Signals) -> str | None:
    """`field` is a column of `gold.dim_company`."""
    if field in _TOPIC_OF_FIELD:
        return signals.why_not(_TOPIC_OF_FIELD[field])
    if field == "address_line" and signals.contract.house_number:
        return signals.why_not("addresses")
    if signals.counts[field]:
        return None
    if field in _TOPIC_OF_EMPTY_FIELD:
        return signals.why_not(_TOPIC_OF_EMPTY_FIELD[field])
    if field in _FROM_OWNERS and (missing := signals.why_no_owners()):
        return missing
    is_position = any(column.name == field for column in POSITION_COLUMNS)
    words = "addresses that could be placed" if is_position else f"value for `{field}`"
    return f"This file has no {_FIELD_WORDS.get(field, words)}."


def _address_hotspots(signals: Signals) -> Coverage:
    if unknown := signals.why_not("addresses"):
        return Coverage("excluded", unknown)
    return _covered(
        "The register gives street addresses.",
        signals.why_thin("addresses"),
        signals.contract.privacy is not None
        and "Natural persons' addresses are not kept, so they are not counted.",
    )


def _operating_companies(signals: Signals) -> Coverage:
    topics: tuple[Topic, ...] = ("dormancy", "strike_off", "addresses")
    unknown = _why_not(signals, *topics)
    if not any(map(signals.tells, topics)):
        return Coverage("excluded", unknown)
    return _covered(
        "The register tells which companies are dormant or facing strike-off, and gives addresses.",
        unknown and f"{unknown} A company counts as operating unless another sign says otherwise.",
        signals.why_thin("addresses"),
        _lacks_sections(signals),
    )


def _demography(signals: Signals) -> Coverage:
    if undated := signals.why_not("legal_dates"):
        limit = (
            f"{undated} There are no births or deaths: only units that entered or left the file."
        )
    elif only_live := signals.why_not("closed_units"):
        limit = (
            f"{only_live} With only live units, past years lack the births of those that have "
            "closed since. There are no dated deaths, only units that left the file."
        )
    else:
        unknown = signals.why_not("closure_dates")
        limit = f"{unknown} Deaths are not counted." if unknown else ""
    return _covered(
        "The register keeps closed units, and dates registrations and closures.",
        limit,
        signals.why_thin("legal_dates"),
        _counts_sites(signals),
        _lacks_sections(signals),
    )


def _cohort_survival(signals: Signals) -> Coverage:
    if undated := signals.why_not("legal_dates"):
        return Coverage("excluded", undated)
    if only_live := signals.why_not("closed_units"):
        return Coverage("excluded", f"{only_live} With only live units, all would seem to last.")
    if undated := signals.why_not("closure_dates"):
        return Coverage("excluded", undated)
    return _covered(
        "The register keeps closed units, and dates registrations and closures.",
        signals.why_thin("legal_dates"),
        signals.why_thin("closure_dates"),
        _counts_sites(signals),
        _lacks_sections(signals),
    )


def _industry_hubs(signals: Signals) -> Coverage:
    if unknown := signals.why_not("activity") or signals.why_not("towns"):
        return Coverage("excluded", unknown)
    contract = signals.contract
    where = "each site's own address" if contract.grain == "site" else "the registered address"
    town = _AT_EACH_SITE if "workplaces" in contract.publishes else f"The town is that of {where}."
    return _covered(
        f"The register gives activity codes. {town}",
        signals.why_thin("activity"),
        signals.why_thin("towns"),
        _lacks_workplaces(signals, "A company counts"),
    )


def _employment(signals: Signals) -> Coverage:
    if unknown := signals.why_not("headcount"):
        return Coverage("excluded", unknown)
    has_workplaces = "workplaces" in signals.contract.publishes
    is_by_company = unit_of("employment", signals.contract) == "company"
    return _covered(
        f"The register gives headcounts. {_AT_EACH_SITE}"
        if has_workplaces
        else "The register gives headcounts for each site.",
        signals.why_thin("headcount"),
        _lacks_workplaces(signals, "All of a company's jobs count")
        or (is_by_company and f"All of a company's jobs count {_AT_HEAD_OFFICE}"),
        is_by_company
        and "Public bodies add no jobs, since one's headcount may include those of others.",
        _lacks_sections(signals),
    )


def _distress(signals: Signals) -> Coverage:
    topics: tuple[Topic, ...] = ("liquidation", "insolvency", "strike_off")
    unknown = _why_not(signals, *topics)
    if not any(map(signals.tells, topics)):
        return Coverage("excluded", unknown)
    return _covered(
        "The register tells which companies are in liquidation, insolvent or facing strike-off.",
        unknown,
        _lacks_sections(signals),
    )


def _covered(in_full: str, *limits: str | Literal[False] | None) -> Coverage:
    """Partly, if any limit applies."""
    reason = " ".join(limit for limit in limits if limit)
    return Coverage("partly", reason) if reason else Coverage("included", in_full)


def _why_not(signals: Signals, *topics: Topic) -> str:
    """The topics' reasons, with those that differ only in the state that they name made one."""
    endings: dict[str, list[str]] = defaultdict(list)
    for reason in filter(None, map(signals.why_not, topics)):
        start, are, state = reason.partition(" are ")
        endings[start + are].append(state.removesuffix("."))
    sentences = []
    for start, (*others, last) in endings.items():
        states = f"{', '.join(others)} or {last}" if others else last
        sentences.append(f"{start}{states}." if states else start)
    return " ".join(sentences)


def _counts_sites(signals: Signals) -> str | Literal[False]:
    return signals.contract.grain == "site" and (
        "It counts sites, not firms: a firm that moves closes one site and opens another."
    )


def _lacks_sections(signals: Signals) -> str | None:
    unknown = signals.why_not("activity")
    return unknown and f"{unknown} There is no split by section."


def _lacks_workplaces(signals: Signals, what_counts: str) -> str | None:
    missing = signals.why_no_side_file("workplaces", "workplaces")
    return missing and f"{missing} {what_counts} {_AT_HEAD_OFFICE}"


INSIGHTS: dict[str, Callable[[Signals], Coverage]] = {
    "address_hotspots": _address_hotspots,
    "operating_companies": _operating_companies,
    "demography": _demography,
    "cohort_survival": _cohort_survival,
    "industry_hubs": _industry_hubs,
    "employment": _employment,
    "distress": _distress,
}
