from registry_lakehouse.gold.gold_table import all_gold_tables
from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.pipeline import derive
from registry_lakehouse.pipeline.gazetteer import gazetteer
from registry_lakehouse_tests.support.registers import british

FISHING = {"SICCode.SicText_1": "03110 - Sea fishing", "RegAddress.PostCode": "AB42 1AA"}
HIGH_STREET = {"RegAddress.AddressLine1": "1 High Street", **FISHING}


def land_gazetteer(workshop, date, latitude):
    path = workshop.folder / "GB.txt"
    path.write_text(f"GB\tAB42\tPeterhead\tScotland\tSCT\t\t\t\t\t{latitude}\t-1.78\t4\n")
    workshop.land_file("geonames_postal", date, path)


def catch_up(workshop):
    with writing(workshop.settings) as session:
        while tasks := [task for task in session.plan.tasks() if task.stages != ("site",)]:
            if partition := tasks[0].partition:
                derive.geocode(session, partition)
                derive.gold(session, partition, {g.table.full_name for g in all_gold_tables()})
            else:
                gazetteer(session)


def table(workshop, name, *columns):
    return {tuple(row[column] for column in columns) for row in workshop.rows(f"gold.{name}")}


def test_gold_of_four_companies(workshop):
    land_gazetteer(workshop, "2026-01-01", 57.5)
    rows = [
        british(1, **FISHING),
        british(2, **FISHING, CompanyStatus="Liquidation"),
        british(3, **{"SICCode.SicText_1": "5010 - Cars"}),
        british(4),
    ]
    workshop.load("gb_companies", "2026-01-03", rows)
    catch_up(workshop)

    assert table(workshop, "dim_company", "business_id", "geo_precision", "latitude") == {
        ("00000001", "district", 57.5),
        ("00000002", "district", 57.5),
        ("00000003", "none", None),
        ("00000004", "none", None),
    }
    industry = "activity_code", "activity_label", "nace_code", "division_label", "companies"
    assert table(workshop, "dim_industry", *industry) == {
        ("03110", "Sea fishing", "03.11", "Fishing and fish farming", 2),
        ("5010", "Cars", None, None, 1),
    }
    counts = "companies", "active_companies"
    assert table(workshop, "map_by_town", "town_name", *counts) == {
        ("Peterhead", 2, 1),
        (None, 2, 2),
    }
    assert table(workshop, "map_by_section", "nace_section", *counts, "active_placed") == {
        ("A", 2, 1, 1),
        (None, 2, 2, 0),
    }


def test_a_new_gazetteer_redoes_only_the_newest_months_geocode_and_gold(workshop):
    land_gazetteer(workshop, "2026-01-01", 57.4)
    workshop.land("gb_companies", "2026-01-03", [british(1, **HIGH_STREET)])
    workshop.load("gb_companies", "2026-02-03", [british(2, **HIGH_STREET)])
    catch_up(workshop)
    # A register of one company has its insights.
    assert table(workshop, "operating_companies", "at_hotspot", "operating_companies") == {(0, 1)}

    land_gazetteer(workshop, "2026-03-01", 57.5)
    with writing(workshop.settings) as session:
        gazetteer(session)
    assert [(str(task), task.stages) for task in workshop.plan.tasks()] == [
        ("GB 2026-02", ("geocode", "gold")),
        ("site", ("site",)),
    ]


def test_fifty_at_one_address_are_placed_and_a_hotspot_until_a_correction_removes_one(workshop):
    land_gazetteer(workshop, "2026-01-01", 57.5)
    rows = [british(n, **HIGH_STREET) for n in range(50)]
    workshop.load("gb_companies", "2026-01-03", rows)
    catch_up(workshop)
    assert table(workshop, "address_hotspots", "active_companies") == {(50,)}
    assert table(workshop, "map_by_town", "town_name", "companies", "unit") == {
        ("Peterhead", 50, "company")
    }

    workshop.load("gb_companies", "2026-01-20", rows[:49])
    catch_up(workshop)
    assert workshop.rows("gold.address_hotspots") == []
    assert table(workshop, "operating_companies", "at_hotspot", "active_companies") == {(0, 49)}
