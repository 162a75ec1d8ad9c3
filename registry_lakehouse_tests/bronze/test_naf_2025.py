"""January 2027: INSEE recodes every active site to NAF 2025 and drops the NAF25 columns."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import csv

from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.pipeline import derive
from registry_lakehouse.planning.plan import Partition
from registry_lakehouse_tests.bronze.decoding import columns_of
from registry_lakehouse_tests.support.registers import french_owner, french_site, siret

# NAF Rev. 2, NAF 2025, and the section that both must have.
ACTIVE = [
    ("03.11Z", "03.11Y", "A"),
    ("62.01Z", "62.10Y", "K"),
    ("45.20A", "95.31G", "T"),
    ("45.11Z", "47.81Y", "G"),
    ("41.10A", "68.12Y", "M"),
    ("63.91Z", "60.31Y", "J"),
]
CLOSED = len(ACTIVE)


def activity(suffix, old, new, is_recoded):
    return {
        f"activitePrincipale{suffix}": new if is_recoded else old,
        f"nomenclatureActivitePrincipale{suffix}": "NAF2025" if is_recoded else "NAFRev2",
        f"activitePrincipaleNAF25{suffix}": new,
    }


def load(workshop, date, write, is_recoded):
    workshop.synthetic = True
    owners, sites = [], []
    for n, (old, new, _) in enumerate(ACTIVE):
        owners.append(french_owner(n, **activity("UniteLegale", old, new, is_recoded)))
        sites.append(french_site(n, **activity("Etablissement", old, new, is_recoded)))
    # A closed site keeps the scheme that it closed under.
    closed = activity("Etablissement", "45.20A", None, is_recoded=False)
    owners.append(french_owner(CLOSED))
    sites.append(french_site(CLOSED, etatAdministratifEtablissement="F", **closed))
    for source, rows in (("fr_legal_units", owners), ("fr_establishments", sites)):
        names = [name for name in columns_of(source) if not (is_recoded and "NAF25" in name)]
        path = workshop.folder / source
        write(pa.Table.from_pylist(rows, pa.schema(dict.fromkeys(names, pa.string()))), path)
        workshop.land_file(source, date, path)
    return workshop.load()


def test_the_recoded_release_loads_and_every_site_keeps_its_section(workshop):
    load(workshop, "2026-12-02", pq.write_table, is_recoded=False)
    assert load(workshop, "2027-01-02", pq.write_table, is_recoded=True).outcome == "done"

    expected = [(siret(CLOSED), "2026-12-02", None, "45.20", "2", "T", f"SOCIETE {CLOSED}")]
    for n, (old, new, section) in enumerate(ACTIVE):
        expected += [
            (siret(n), "2026-12-02", "2027-01-02", old[:5], "2", section, f"SOCIETE {n}"),
            (siret(n), "2027-01-02", None, new[:5], "2.1", section, f"SOCIETE {n}"),
        ]
    columns = ("nace_code", "nace_revision", "nace_section", "company_name")
    assert workshop.history(*columns) == sorted(expected)
    assert workshop.rows("silver.quarantine") == []


@pytest.mark.faults
def test_industry_figures_stay_the_same_and_no_site_seems_to_change_its_activity(workshop):
    load(workshop, "2026-12-02", csv.write_csv, is_recoded=False)
    load(workshop, "2027-01-02", csv.write_csv, is_recoded=True)
    with writing(workshop.settings) as session:
        for entry in session.plan.accepted("FR"):
            month = Partition(entry.month, "FR")
            derive.geocode(session, month)
            derive.gold(session, month, ["gold.map_by_section", "gold.company_change"])

    for month in ("2026-12-01", "2027-01-01"):
        rows = workshop.rows("gold.map_by_section", f"month = DATE '{month}'")
        active = {row["nace_section"]: row["active_companies"] for row in rows}
        assert active == {section: 1 for _, _, section in ACTIVE}
    changes = [row["change"] for row in workshop.rows("gold.company_change")]
    assert changes == ["reclassified"] * len(ACTIVE)
