"""What each quality rule found in a load. A rule with nothing to check has not been passed."""

from collections.abc import Mapping, Sequence

from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.publish.disclosure import Disclosure, Row
from registry_lakehouse.publish.json_table import Document, grouped, json_table
from registry_lakehouse.silver.rules import BITS, RULES, WORKPLACE_PREFIX

_DATES = ("registration_date", "closure_date")
# A row that passes one of these rules, with something to check, fills one of its fields.
_FIELDS_CHECKED = {
    "unparseable_date": _DATES,
    "implausible_date": _DATES,
    "unknown_status": ("status_raw",),
    "unknown_activity_scheme": ("activity_code",),
    "invalid_activity_code": ("nace_code",),
    "unknown_headcount": ("employees_min",),
    "unknown_legal_form": ("legal_form_raw",),
    "missing_name": ("company_name",),
    "invalid_postal_code": ("postal_code",),
}
_DESCRIPTIONS = {rule.name: rule.description for rule in RULES} | {
    WORKPLACE_PREFIX + rule.name: f"Of workplaces: {rule.description}" for rule in RULES
}


def results_of(load: Entry, results: Sequence[Row]) -> list[Row]:
    """The load's result for each rule, summed over the years of a file that holds several."""
    of_load = (load.country_code, load.snapshot_date, load.outcome)
    own = (
        r for r in results if (r["country_code"], r["snapshot_date"], r["load_outcome"]) == of_load
    )
    return [
        years[0]
        | {name: sum(row[name] for row in years) for name in ("failed_rows", "checked_rows")}
        | {"aborts": any(row["aborts"] for row in years)}
        for years in grouped(own, "rule").values()
    ]


def rules_with_input(fields: Sequence[Row]) -> dict[str, bool | None]:
    """Whether each rule's field has any value, or None where the field was not counted."""
    filled = {row["field"]: row["filled"] for row in fields}
    of_register = {
        rule: any(filled[name] for name in names) if filled.keys() >= set(names) else None
        for rule, names in _FIELDS_CHECKED.items()
    }
    # Workplaces' fields are not counted.
    return of_register | {WORKPLACE_PREFIX + rule: None for rule in _FIELDS_CHECKED}


def rules(
    results: Sequence[Row], inputs: Mapping[str, bool | None], disclosure: Disclosure
) -> Document:
    """The rules that have a description, and any other whose limit was passed."""
    rows = []
    for result in sorted(results, key=lambda row: (row["level"], row["rule"])):
        if result["rule"] not in _DESCRIPTIONS and not result["aborts"]:
            continue
        outcome = _outcome(result, inputs.get(result["rule"], True))
        exact = 0 if outcome == "nothing_to_check" else result["checked_rows"]
        checked, failed = disclosure.count(exact), disclosure.part(result["failed_rows"], exact)
        share = None if outcome == "not_known" else disclosure.share(failed, checked)
        figures = {"failed_rows": failed, "checked_rows": checked, "share": share}
        about = {"outcome": outcome, "description": _DESCRIPTIONS.get(result["rule"])}
        rows.append(result | figures | about)
    counts = ["failed_rows", "checked_rows", "share"]
    return json_table(
        ["rule", "level", "description", *counts, "abort_rate", "aborts", "outcome"], rows
    )


def _outcome(result: Row, has_input: bool | None) -> str:
    # A file may shrink a little from month to month. That is a fault only past its limit.
    is_of_rows = result["rule"].removeprefix(WORKPLACE_PREFIX) in BITS
    if result["aborts"] or (is_of_rows and result["failed_rows"]):
        return "broken"
    return {True: "passed", False: "nothing_to_check", None: "not_known"}[has_input]
