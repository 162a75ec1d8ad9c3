import datetime as dt

from deltalake import DeltaTable
from pyspark.sql import functions as F

from registry_lakehouse.gold.tables import dim_company
from registry_lakehouse.lake.drafts import draft
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.support.registers import estonian, estonian_code
from registry_lakehouse_tests.support.workshop import Workshop


def test_the_setting_clusters_companies_and_feeds_their_changes(on_server, tmp_path):
    clustered = Settings(**dict(on_server.settings) | {"clustering": True})
    Workshop(clustered, tmp_path).load("ee_companies", "2026-01-04", [estonian(1), estonian(2)])
    # From here on the lake itself remembers.
    workshop = Workshop(on_server.settings, tmp_path)
    workshop.load("ee_companies", "2026-02-04", [estonian(1, nimi="Uus OÜ"), estonian(2)])

    def ask(query):
        return small_result(on_server.spark.sql(on_server.resolve_names(query)))

    with writing(workshop.settings) as session, session.lake.staging() as staging:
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
