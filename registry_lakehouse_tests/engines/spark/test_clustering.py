import datetime as dt
import shutil

import pytest
from deltalake import DeltaTable
from pyspark.sql import functions as F

from registry_lakehouse.gold.tables import dim_company
from registry_lakehouse.lake.drafts import draft
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.operations.maintain import maintain
from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.operations.restore import restore
from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.support.registers import estonian, estonian_code
from registry_lakehouse_tests.support.workshop import Workshop


@pytest.fixture(scope="module")
def two_months(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clustered")
    chosen = {"root": str(folder / "lake"), "engine": "spark", "spark_remote": server.url}
    first = Workshop(Settings(**chosen, clustering=True), folder)
    first.load("ee_companies", "2026-01-04", [estonian(1), estonian(2)])
    # From here on the lake itself remembers.
    second = Workshop(Settings(**chosen), folder)
    second.load("ee_companies", "2026-02-04", [estonian(1, nimi="Uus OÜ"), estonian(2)])
    return folder / "lake"


def test_the_setting_clusters_companies_and_feeds_their_changes(two_months, on_server):
    shutil.copytree(two_months, on_server.root.path)

    def ask(query):
        return small_result(on_server.spark.sql(on_server.resolve_names(query)))

    with writing(on_server.settings) as session, session.lake.staging() as staging:
        blank = {c.name: F.lit(None).cast(c.type) for c in dim_company.TABLE.columns}
        company = session.lake.spark.range(1).withColumns(blank)
        draft(session.lake, staging, dim_company.TABLE, {"country_code": "EE"}, company).commit()
    assert ask("SELECT country_code FROM gold.dim_company") == [{"country_code": "EE"}]
    for table in ("silver.company", "gold.dim_company"):
        (detail,) = ask(f"DESCRIBE DETAIL {table}")
        assert detail["clusteringColumns"] == ["country_code", "nace_section"]
        assert detail["partitionColumns"] == []
    path = str(on_server.root / "silver" / "company")
    feed = on_server.spark.read.format("delta").options(
        readChangeFeed=True, startingVersion=DeltaTable(path).version()
    )
    changes = feed.load(path).select("_change_type", "business_id", "valid_to")
    assert [tuple(row.values()) for row in small_result(changes.orderBy("_change_type"))] == [
        ("insert", estonian_code(1), None),
        ("update_postimage", estonian_code(1), dt.date(2026, 2, 4)),
        ("update_preimage", estonian_code(1), None),
    ]
    on_server.spark.sql(f"OPTIMIZE delta.`{path}`")
    assert ask("SELECT count(*) AS versions FROM silver.company") == [{"versions": 3}]
    log = "".join(file.read_text() for file in (on_server.root / "silver").glob("company/*/*.json"))
    assert '"clusteringProvider":"liquid"' in log
    assert "Uus" not in log
    assert estonian_code(1) not in log


def test_a_clustered_table_is_restored_and_then_vacuumed_by_the_engine(two_months, on_server):
    shutil.copytree(two_months, on_server.root.path)

    with writing(Settings(**dict(on_server.settings) | {"vacuum_after_hours": 0})) as session:
        restore(session, "EE", dt.date(2026, 1, 31))
        actions = maintain(session.plan, session.lake, dt.date(2026, 3, 1))
        versions = session.history("EE").versions().select("business_id", "is_current").collect()

    assert sorted(map(tuple, versions)) == [(estonian_code(1), True), (estonian_code(2), True)]
    assert {a.action for a in actions if a.target == "silver.company"} == {"compact", "vacuum"}
    on_disk = (on_server.root / "silver" / "company").rglob("*.parquet")
    assert len([path for path in on_disk if "_delta_log" not in path.parts]) == 1
