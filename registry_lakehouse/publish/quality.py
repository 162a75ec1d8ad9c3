"""Build `quality.json`. The ledger's messages stay out of it, since they hold exact counts.

A rule whose field is empty, or that had no side file or earlier snapshot to compare with, had
nothing to check and does not count as passed. Nor does one whose field was not counted, which is so
for all fields of workplaces. A guard is listed only if its limit was passed.
"""

from collections.abc import Sequence

from registry_lakehouse.contracts import Contracts
from registry_lakehouse.geocode.tables import PRECISIONS
from registry_lakehouse.gold.availability import FIELDS
from registry_lakehouse.gold.events import dates_described
from registry_lakehouse.lake.ledger import Entry, LedgerEntries
from registry_lakehouse.publish.disclosure import Disclosure, Figure, Row
from registry_lakehouse.publish.gold_reader import ABROAD, Aggregates
from registry_lakehouse.publish.json_table import Document, json_table
from registry_lakehouse.publish.rule_results import results_of, rules, rules_with_input
from registry_lakehouse.silver.rules import RULES, SNAPSHOT_SIZE

# Always filled, or filled exactly when `geo_precision` or `town_id` is.
_IMPLIED_FIELDS = {"grain", "latitude", "longitude", "town_name", "town_latitude", "town_longitude"}
_PRECISION_COLUMNS = ["geo_precision", "active_companies", "share"]
NO_PRECISIONS: Document = {"precisions": json_table(_PRECISION_COLUMNS, []), "placed": None}


def quality(
    gold: Aggregates,
    disclosure: Disclosure,
    active: Figure,
    contracts: Contracts,
    ledger: LedgerEntries,
    results: Sequence[Row],
) -> Document:
    load = gold.edition.load
    own = results_of(load, results)
    loaded = load.side_snapshots
    sides = contracts.side_files(gold.edition.country)
    seen = dates_described(ledger.done("silver", gold.edition.country))
    inputs = rules_with_input(gold.rows("field_coverage")) | {
        "missing_owner": any(c.source in loaded and not c.has_own_table for c in sides),
        SNAPSHOT_SIZE.name: any(day < gold.edition.as_of for day in seen),
    }
    return {
        "stages": _stages(gold, disclosure, active, _bronze_rows(ledger, load), own),
        "rules": rules(own, inputs, disclosure),
        "fields": _fields(gold, disclosure),
        "missing_side_files": [
            {"source": side.source, "title": side.title}
            for side in sides
            if side.source not in loaded
        ],
        **_precisions(gold, disclosure),
    }


def _bronze_rows(ledger: LedgerEntries, load: Entry) -> int | None:
    decoded = (
        entry.rows
        for entry in reversed(ledger.entries)
        if (entry.stage, entry.outcome) == ("bronze", "done")
        and (entry.source, entry.snapshot) == (load.source, load.snapshot)
    )
    return next(decoded, None)


def _stages(
    gold: Aggregates, disclosure: Disclosure, active: Figure, bronze: int | None, own: list[Row]
) -> Document:
    load = gold.edition.load
    rejecting = {rule.name for rule in RULES if rule.level == "error" and rule != SNAPSHOT_SIZE}
    errors = [row["failed_rows"] for row in own if row["rule"] in rejecting]
    quarantined = load.details["quarantined"]
    stages = {
        "bronze": disclosure.total(bronze, [load.rows, quarantined]),
        "quarantine": disclosure.total(quarantined, errors),
        "silver": disclosure.count(load.rows),
        "gold": disclosure.count(sum(row["companies"] for row in gold.rows("map_by_town"))),
        "active": active,
    }
    return json_table(["stage", "rows"], ({"stage": s, "rows": n} for s, n in stages.items()))


def _fields(gold: Aggregates, disclosure: Disclosure) -> Document:
    """How full each field is. There are no rows for a month built before fields were counted."""
    by_field = {row["field"]: row for row in gold.rows("field_coverage")}
    rows = []
    for row in (by_field[n] for n in FIELDS if n in by_field and n not in _IMPLIED_FIELDS):
        whole = disclosure.count(row["companies"])
        filled = disclosure.part(row["filled"], row["companies"])
        # Of a withheld group, a reason would tell the zero that its count hides.
        reason = row["reason"] if disclosure.shows(row["companies"]) else None
        share = disclosure.share(filled, whole)
        rows.append(row | {"filled": filled, "companies": whole, "share": share, "reason": reason})
    return json_table(["field", "filled", "companies", "share", "reason"], rows)


def _precisions(gold: Aggregates, disclosure: Disclosure) -> Document:
    """How precisely the active domestic companies are placed, with an address or without.

    Only a country's newest snapshot has figures, since only it is kept company by company.
    """
    exact = {
        row["geo_precision"]: row["active_companies"]
        for row in gold.rows("precisions")
        if row["snapshot_date"] == gold.edition.snapshot_date and row["geo_precision"] != ABROAD
    }
    if not exact:
        return NO_PRECISIONS
    everyone = sum(exact.values())
    located = [count for precision, count in exact.items() if precision != "none"]
    whole = disclosure.total(everyone, list(exact.values()), [sum(located), exact.get("none")])
    placed = disclosure.total(sum(located), located) if disclosure.shows(everyone) else whole
    counts = {
        precision: disclosure.part(exact.get(precision, 0), everyone) for precision in PRECISIONS
    }
    rows = (
        {"geo_precision": precision, "active_companies": n, "share": disclosure.share(n, whole)}
        for precision, n in counts.items()
    )
    return {
        "precisions": json_table(_PRECISION_COLUMNS, rows),
        "placed": {"placed": placed, "domestic": whole, "share": disclosure.share(placed, whole)},
    }
