"""Industry hubs, employment and distress."""

from dataclasses import replace

from registry_lakehouse.gold.tables import distress, employment, industry_hubs
from registry_lakehouse_tests.gold.months import built, contract_of, month_of, units

PEOPLE = {"port": 2_000, "hamlet": 30}


def firms(count, town, code, revision="2", **fields):
    place = {"town_id": town, "town_population": PEOPLE.get(town)}
    return units(count, nace_code=code, nace_revision=code and revision, **place, **fields)


def test_a_quotient_compares_a_town_with_its_country_and_a_hamlet_has_none(spark):
    rows = [
        *firms(15, "port", "03.11"),
        *firms(4, "port", "03.21"),
        *firms(1, "port", "03"),
        *firms(30, "port", "47.11"),
        *firms(3, "city", "03.11"),
        *firms(45, "city", "47.11"),
        *firms(100, "city", "47.91", is_dormant=True),
        *firms(2, "hamlet", "03.11"),
        # None of these is in any total.
        *firms(9, "port", "03.11", status="liquidation"),
        *firms(9, "port", None),
        *firms(9, None, "03.11"),
    ]
    columns = (
        *("nace_level", "active_companies", "active_in_town", "active_in_industry"),
        *("active_in_country", "location_quotient", "operating_location_quotient"),
        "per_1000_inhabitants",
    )
    found = built(industry_hubs, month_of(spark, "GB", rows), "town_id nace_code", *columns)
    assert {key: row for key, row in found.items() if key[1] != "47"} == {
        ("port", "03"): ("division", 20, 50, 25, 200, 3.2, 1.6, 10.0),
        ("port", "03.11"): ("class", 15, 50, 20, 200, 3.0, 1.5, 7.5),
        ("port", "03.21"): ("class", 4, 50, 4, 200, 4.0, 2.0, 2.0),
        ("city", "03"): ("division", 3, 148, 25, 200, 24 / 148, 0.25, None),
        ("city", "03.11"): ("class", 3, 148, 20, 200, 30 / 148, 0.3125, None),
        ("hamlet", "03"): ("division", 2, 2, 25, 200, None, None, None),
        ("hamlet", "03.11"): ("class", 2, 2, 20, 200, None, None, None),
    }
    assert set(found) - {key for key in found if "03" in key[1]} == {("port", "47"), ("city", "47")}


def test_a_division_is_compared_only_within_its_revision(spark):
    # Rev. 2.1 moved car dealers into retail, so a town that has converted would look like a hub.
    rows = [
        *firms(25, "port", "47.11"),
        *firms(25, "port", "45.11"),
        *firms(25, "city", "47.11", "2.1"),
        *firms(25, "city", "47.81", "2.1"),
    ]
    month = month_of(spark, contract_of("NO", house_number=None), rows)
    columns = "location_quotient", "operating_companies"
    assert built(industry_hubs, month, "town_id nace_revision nace_code", *columns) == {
        ("port", "2", "45"): (1.0, None),
        ("port", "2", "47"): (1.0, None),
        ("city", "2.1", "47"): (1.0, None),
    }


def test_jobs_have_a_low_and_a_high_and_an_unknown_is_not_zero(spark):
    def sites(count, region, low, high, **fields):
        return units(count, region=region, employees_min=low, employees_max=high, **fields)

    rows = [
        *sites(2, "banded", 3, 5),
        *sites(1, "banded", 10, 19),
        *sites(1, "banded", 0, 0),
        *sites(4, "banded", None, None),
        *sites(1, "banded", 50, 99, status="closed"),
        *sites(1, "open", 10_000, None),
        *sites(1, "open", 1, 2),
        *sites(3, "unknown", None, None),
    ]
    columns = "active_companies", "with_headcount", "employers", "open_ended"
    month = month_of(spark, "FR", rows)
    assert built(employment, month, "region", *columns, "jobs_low", "jobs_high") == {
        "banded": (8, 4, 3, 0, 16, 29),
        "open": (2, 2, 2, 1, 10_001, None),
        "unknown": (3, 0, 0, 0, None, None),
    }


def test_jobs_count_once_among_a_public_body_its_subordinates_and_their_workplaces(spark):
    def unit(name, staff, form="public_body", grain="legal_entity", owner=None):
        ids = {"business_id": name, "legal_entity_id": owner or name}
        return units(**ids, legal_form=form, grain=grain, employees_min=staff, employees_max=staff)

    bodies = unit("town", 100) + unit("schools", 60) + unit("care", 40)
    month = month_of(spark, "NO", bodies + unit("shop", 7, "private_limited"))
    sites = unit("a", 60, grain="site", owner="schools") + unit("b", 40, grain="site", owner="care")
    with_sites = replace(month, workplaces=month_of(spark, "NO", sites).companies)

    columns = "with_headcount", "jobs_low", "jobs_high"
    assert built(employment, with_sites, "region", *columns) == {None: (3, 107, 107)}
    assert built(employment, month, "region", *columns) == {None: (1, 7, 7)}


def test_distress_is_a_share_of_the_living_and_only_what_the_register_tells(spark):
    rows = [
        *units(4),
        *units(3, is_facing_strike_off=True),
        *units(2, status="liquidation"),
        *units(1, status="insolvency"),
        *units(20, status="closed", is_facing_strike_off=True),
        *units(5, status="unknown"),
    ]
    columns = "facing_strike_off", "liquidation_rate", "insolvency_rate", "strike_off_rate"
    for country, expected in {"IE": (3, 0.2, 0.1, 0.3), "NO": (None, 0.2, 0.1, None)}.items():
        month = month_of(spark, country, rows)
        assert built(distress, month, "live_companies", *columns) == {10: expected}
