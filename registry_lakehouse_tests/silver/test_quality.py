import datetime as dt
import json

import pytest

from registry_lakehouse.pipeline.approval import approve
from registry_lakehouse.silver.rules import BITS, ROW_RULES, evaluate_rules
from registry_lakehouse_tests.support.registers import british, estonian, estonian_code

EE = "ee_companies"
JAN, FEB, MAR = "2026-01-04", "2026-02-04", "2026-03-04"
DAY = dt.date(2026, 1, 4)


def firms(count, **fields):
    return [estonian(number, **fields) for number in range(count)]


def aborting(contract, tally, duplicates=0):
    return [r.rule for r in evaluate_rules(contract, {DAY: tally}, {DAY: duplicates}) if r.aborts]


@pytest.mark.parametrize("rule", ROW_RULES, ids=lambda rule: rule.name)
def test_every_rule_aborts_above_its_rate_once_twenty_rows_break_it(contracts, rule):
    contract, bit = contracts["gb_companies"], BITS[rule.name]
    most = round(10_000 * rule.abort_rate)
    assert aborting(contract, {0: 10_000 - most, bit: most}) == []
    assert aborting(contract, {0: 9_999 - most, bit: most + 1}) == [rule.name]
    assert aborting(contract, {bit: 19}) == []
    assert aborting(contract, {bit: 20}) == [rule.name]


def test_a_snapshot_must_reach_80_percent_without_counting_duplicates(workshop):
    workshop.load(EE, JAN, firms(10))
    blocked = workshop.load(EE, FEB, [*firms(7), *firms(3)])
    assert "snapshot_size: 7 rows for 2026-02-04, against 10" in blocked.message
    assert workshop.load(EE, FEB, firms(8)).outcome == "done"


def test_errors_go_to_quarantine_and_warnings_load_and_are_tallied(workshop):
    workshop.load(
        EE,
        JAN,
        [
            estonian(1),
            estonian(2, ettevotja_staatus="Z", ettevotja_esmakande_kpv="31.02.2014"),
            estonian(3, ariregistri_kood="10000039", ettevotja_staatus="Z"),
        ],
    )
    assert workshop.history("status", "status_raw") == [
        (estonian_code(1), JAN, None, "active", "R"),
        (estonian_code(2), JAN, None, "unknown", "Z"),
    ]
    (held,) = workshop.rows("silver.quarantine")
    assert (held["broken_rules"], held["record_number"]) == ("invalid_id,unknown_status", 3)
    assert json.loads(held["row_json"])["company_name"] == "Firma 3 OÜ"
    tallies = {r["rule"]: r["failed_rows"] for r in workshop.rows("ops.quality_results")}
    assert {rule: count for rule, count in tallies.items() if count} == {
        "invalid_id": 1,
        "unknown_status": 2,
        "unparseable_date": 1,
    }


def test_a_format_change_stops_the_load_before_the_merge_and_no_other_country(workshop):
    workshop.load(EE, JAN, firms(1000))
    workshop.land("gb_companies", MAR, [british(1)])
    workshop.load(EE, FEB, firms(1000, ettevotja_staatus="registered"))

    (blocked,) = workshop.rows("ops.ledger", "outcome = 'blocked'")
    assert "unknown_status: 1,000 of 1,000 rows" in blocked["message"]
    assert workshop.history(where=f"valid_from > '{JAN}' OR NOT is_current") == [
        ("00000001", MAR, None)
    ]


def test_a_short_file_is_measured_against_the_last_load_and_accepted_for_its_bytes_only(workshop):
    workshop.load(EE, JAN, firms(100))
    assert workshop.load(EE, FEB, firms(70)).outcome == "blocked"
    blocked = workshop.load(EE, MAR, firms(69))
    assert "69 rows for 2026-03-04, against 100" in blocked.message
    assert "--accept 2026-03-04" in blocked.message

    approve(workshop.settings, "EE", dt.date(2026, 3, 4))
    assert workshop.load().rows == 69
    assert len(workshop.rows("ops.ledger", "stage = 'approval'")) == 1
    assert workshop.load(EE, MAR, firms(10)).outcome == "blocked"


def test_a_file_without_one_usable_row_is_refused(workshop):
    entry = workshop.load(EE, JAN, [estonian(1, ariregistri_kood="none")])
    assert (entry.outcome, workshop.history()) == ("blocked", [])


def test_duplicates_resolve_the_same_in_any_order_and_the_losers_are_kept(workshop):
    copies = [
        estonian(1, nimi="Kustutatud", ettevotja_staatus="K"),
        estonian(1, nimi="Üks"),
        estonian(1, nimi="Teine"),
    ]
    workshop.load(EE, JAN, copies)
    workshop.load(EE, FEB, copies[::-1])
    ((*_, winner),) = workshop.history("company_name")
    lost = workshop.rows("silver.quarantine", f"snapshot_date = '{FEB}'")
    assert {row["broken_rules"] for row in lost} == {"duplicate_id"}
    losers = {json.loads(row["row_json"])["company_name"] for row in lost}
    assert winner != "Kustutatud"
    assert losers == {"Kustutatud", "Üks", "Teine"} - {winner}


def test_a_blocked_correction_leaves_the_evidence_of_the_load_that_stands(workshop):
    workshop.load(EE, JAN, [*firms(10), "first;fault"])
    workshop.load(EE, JAN, [*firms(2), "second;fault"])
    workshop.load(EE, JAN, [*firms(3), "third;fault"])
    held = [
        (row["load_outcome"], row["record_number"]) for row in workshop.rows("silver.quarantine")
    ]
    assert sorted(held) == [("blocked", 4), ("done", 11)]
