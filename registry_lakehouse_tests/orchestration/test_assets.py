import datetime as dt
import importlib
from pathlib import Path

import dagster as dg
import pytest
import yaml
from pyspark.sql import functions as F

from registry_lakehouse.catalog import model_tables
from registry_lakehouse.geocode.tables import LOCATION
from registry_lakehouse.gold.gold_table import all_gold_tables
from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.orchestration.code_location import build_definitions
from registry_lakehouse.orchestration.partitions import partition_key
from registry_lakehouse.planning.plan import Partition
from registry_lakehouse.silver.tables import company_table
from registry_lakehouse_tests.support.registers import estonian

EE = "ee_companies"
GAZETTEER = ["silver/postcode", "silver/postcode_part", "silver/town", "silver/town_name"]


@pytest.fixture
def materialise(settings):
    definitions = build_definitions(settings)

    def run(job, month, *only):
        return definitions.resolve_job_def(job).execute_in_process(
            partition_key=partition_key(Partition(dt.date(2026, month, 1), "EE")),
            asset_selection=[dg.AssetKey.from_user_string(key) for key in only] or None,
            raise_on_error=False,
        )

    return run


def materialised(result):
    return {event.asset_key.to_user_string() for event in result.get_asset_materialization_events()}


def test_the_asset_graph(settings, contracts):
    graph = build_definitions(settings).resolve_asset_graph()
    parents = {
        node.key.to_user_string(): sorted(key.to_user_string() for key in node.parent_keys)
        for node in graph.asset_nodes
        if node.is_partitioned
    }
    placed = ["silver/company", "silver/location"]
    gold = {key: parents.pop(key) for key in list(parents) if key.startswith("gold/")}
    assert len(gold) == len(all_gold_tables())
    assert all(set(placed) <= set(found) for found in gold.values())
    assert gold["gold/dim_industry"] == ["silver/activity_label", *placed]
    assert gold["gold/operating_companies"] == ["gold/address_hotspots", *placed]
    assert parents == {
        "bronze/registers": [f"landing/{s}" for s, c in contracts.items() if c.country],
        "silver/company": ["bronze/registers"],
        "silver/quarantine": ["bronze/registers"],
        "silver/activity_label": ["bronze/registers"],
        "silver/workplace": ["bronze/registers"],
        "silver/location": sorted(["silver/company", "silver/workplace", *GAZETTEER]),
        "silver/company_link": ["silver/company"],
    }
    for table in model_tables(contracts):
        node = graph.get(dg.AssetKey([table.layer, table.name]))
        columns = node.metadata["dagster/column_schema"].columns
        assert node.description
        assert [column.name for column in columns if column.description] == table.column_names


def test_the_workspace_names_a_loadable_location():
    (entry,) = yaml.safe_load(Path("workspace.yaml").read_text())["load_from"]
    module = importlib.import_module(entry["python_module"]["module_name"])
    dg.Definitions.validate_loadable(module.defs)


def test_a_blocked_load_fails_its_check_and_stops_before_gold(workshop, materialise):
    workshop.load(EE, "2026-01-04", [estonian(number) for number in range(10)])
    workshop.land(EE, "2026-02-04", [estonian(1)])
    result = materialise("load_partition", 2)
    failed = [
        check.check_name for check in result.get_asset_check_evaluations() if not check.passed
    ]
    assert (result.success, failed) == (False, ["snapshot_size"])
    assert materialised(result) == {"bronze/registers"}


def test_a_blocked_snapshot_fails_the_run_although_a_later_one_loads(workshop, materialise):
    ten = [estonian(number) for number in range(10)]
    workshop.load(EE, "2026-01-04", ten)
    workshop.land(EE, "2026-02-04", ten[:1])
    workshop.land(EE, "2026-02-20", ten[:9])

    result = materialise("load_partition", 2)

    assert not result.success and "silver/company" in materialised(result)
    assert workshop.plan.tasks()[-1].stages == ("geocode", "gold")


def test_gold_that_does_not_add_up_fails_its_checks_and_no_table_is_written(workshop, materialise):
    workshop.land(EE, "2026-01-04", [estonian(1), estonian(2)])
    assert materialise("load_partition", 1).success
    gold = [f"gold/{product.table.name}" for product in all_gold_tables()]

    def failed_checks(table, spoil):
        with writing(workshop.settings) as session:
            session.lake.replace(table, spoil(session.lake.read(table)))
        before = workshop.versions()
        result = materialise("load_partition", 1, *gold)
        assert not result.success and not materialised(result)
        assert all(workshop.versions()[key[5:]] == before[key[5:]] for key in gold)
        checks = result.get_asset_check_evaluations()
        return {check.asset_key.path[-1] for check in checks if not check.passed}

    # Two companies under one key leave every total right.
    company = company_table(workshop.plan.contracts.countries)
    assert failed_checks(company, lambda rows: rows.withColumn("company_key", F.lit(1))) == {
        "dim_company"
    }
    # A location that is listed twice doubles its companies.
    assert failed_checks(LOCATION, lambda rows: rows.union(rows)) == {
        "dim_company",
        "map_by_section",
        "map_by_town",
    }
    assert [task.stages for task in workshop.plan.tasks()] == [("gold",)]


def test_an_old_month_rebuilds_its_aggregates_and_never_moves_the_dimension_back(
    workshop, materialise
):
    workshop.land(EE, "2026-01-04", [estonian(1)])
    workshop.land(EE, "2026-02-04", [estonian(1), estonian(2)])
    assert materialise("load_partition", 1).success
    assert materialise("load_partition", 2).success
    before = workshop.versions()

    result = materialise("load_partition", 1)

    assert result.success
    changed = {table for table, version in workshop.versions().items() if version != before[table]}
    assert {"location", "map_by_section", "map_by_town"} <= changed
    assert not changed & {"ee_companies", "company", "dim_company", "dim_industry"}
    assert "gold/dim_company" not in materialised(result)
    months = {str(row["month"]): row["companies"] for row in workshop.rows("gold.map_by_town")}
    assert months == {"2026-01-01": 1, "2026-02-01": 2}
    assert [str(task) for task in workshop.plan.tasks()] == ["site"]

    alone = materialise("aggregate_partition", 2, "gold/map_by_town")
    assert materialised(alone) == {"gold/map_by_town"}


def test_a_month_without_a_snapshot_materialises_nothing(materialise):
    result = materialise("load_partition", 1)
    assert (result.success, materialised(result)) == (True, set())
