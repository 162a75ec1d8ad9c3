"""The causes of speed, pinned without timing anything."""

import datetime as dt

from registry_lakehouse.silver import affected
from registry_lakehouse.synthetic import generate
from registry_lakehouse_tests.support.registers import british


def test_a_load_stores_and_cleans_only_what_changed_and_leaves_closed_versions_alone(
    workshop, monkeypatch
):
    monkeypatch.setattr(affected, "FEWEST_ROWS", 0)

    def load(day, **names):
        rows = [british(n, CompanyName=names.get(f"n{n}", f"FIRM {n} LTD")) for n in range(1, 41)]
        entry = workshop.load("gb_companies", day, rows)
        decoded = workshop.plan.ledger.done("bronze", "GB")[-1]
        files = workshop.table("silver.company").file_uris()
        closed = {file for file in files if "is_current=false" in file}
        return (decoded.details["stored"], entry.details["cleaned"], entry.rows), closed

    assert load("2026-01-03")[0] == (40, 40, 40)
    counts, closed = load("2026-01-04", n1="NEW LTD")
    assert counts == (1, 1, 40)
    counts, closed_later = load("2026-01-05", n1="NEW LTD", n2="NEWER LTD")
    assert counts == (1, 1, 40)
    assert closed and closed < closed_later


def test_a_french_month_costs_little_although_it_rewrites_most_records(workshop, monkeypatch):
    monkeypatch.setattr(affected, "FEWEST_ROWS", 0)
    wanted = {"last_month": dt.date(2026, 6, 1), "sources": ["fr_establishments", "fr_legal_units"]}
    for release in generate(workshop.folder / "made", scale=3e-5, months=2, seed=1, **wanted):
        workshop.land_file(release.source, str(release.date), *release.files)
    workshop.load()

    ledger = workshop.plan.ledger
    decoded = [e for e in ledger.done("bronze", "FR") if e.source == "fr_establishments"][-1]
    load = ledger.done("silver", "FR")[-1]
    assert 0 < decoded.details["stored"] < 0.05 * decoded.rows
    assert 0 < load.details["cleaned"] < 0.15 * load.rows
