import json

import pytest

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.query.sql import run_sql
from registry_lakehouse.query.sql_guard import checked_statement
from registry_lakehouse.silver.tables import QUARANTINE
from registry_lakehouse_tests.query.answers import records

pytestmark = pytest.mark.xdist_group("questions")

FILE = "parquet.`/lake/silver/company`"


@pytest.mark.parametrize(
    "source",
    [
        "silver.company VERSION AS OF 1",
        "silver.company FOR SYSTEM_VERSION /* of old */ AS OF 1",
        "silver.company timestamp as of '2026-01-01'",
        "silver.company FOR SYSTEM_TIME AS OF now()",
        "silver.company CHANGES FROM VERSION 1",
        "silver.company@v1",
        "silver.`company@v1`",
        "silver.company WITH (versionAsOf = 1)",
        "table_changes('silver.company', 1)",
        "read_files('/lake/landing')",
        "IDENTIFIER('delta.`/lake/silver/company`')",
        "IDENTIFIER('silver.company' || '@v1')",
        "delta.`/lake/silver/company`",
        "`csv` . landing",
        "'/lake/landing/file.csv'",
        "`/lake/landing/file.csv`",
        f"({FILE})",
        f"(TABLE {FILE})",
        f"gold.town, {FILE}",
        f"gold.town AS where, {FILE}",
        f"gold.town a JOIN gold.town b ON a.limit = b.limit, {FILE}",
        f"(SELECT 1 FROM gold.town WHERE true) t LEFT JOIN {FILE}",
        "gold.town, LATERAL read_files('/lake')",
        "VALUES (1), (2) t(a), read_files('/lake')",
        f"gold.town WHERE trim((SELECT max(city) FROM {FILE})) = ''",
        f"gold.town WHERE r'\\' IN (SELECT 1. FROM {FILE}) -- '",
        f"/* /* */ ' */ {FILE} -- '",
        f"(SELECT $$'$$), {FILE} -- '",
        f"-- note\r{FILE}",
        "gold.town WHERE java_method('a', 'b') = ''",
        "gold.town WHERE IDENTIFIER('java_' || 'method')('a', 'b') = ''",
        "(SELECT TRANSFORM(a) USING 'cat' FROM gold.town)",
        "(SELECT 1from `/lake/landing/file.csv`)",
        f"gold.town WHERE date_format(a, 'y', (SELECT max(city) FROM {FILE})) = ''",
        f"gold.town |> ORDER BY (SELECT max(city) FROM {FILE}) |> ORDER BY 1",
        "gold.town LATERAL VIEW read_files('/lake') f",
        "gold.town, LATERAL silver.explode(a)",
        "gold.town WHERE",
        "gold.town WHERE a = 'unclosed",
    ],
)
def test_earlier_versions_and_files_are_refused(source):
    with pytest.raises(LakehouseError, match=r"silver\.company by valid_from and valid_to"):
        checked_statement(f"SELECT * FROM {source}")


@pytest.mark.parametrize(
    "query",
    [
        "TABLE gold.town",
        "FROM `Gold`.`town` t SELECT t.a, t.b",
        "SELECT c.`RegAddress.PostCode`, c.from, 'a@b FROM csv.`x`' FROM bronze.gb_companies c",
        "SELECT extract(year FROM c.d), trim(BOTH 'x' FROM upper(c.a)) FROM silver.company c",
        "SELECT a.x IS NOT DISTINCT FROM a.y, a.z FROM gold.town a ORDER BY a.x, lower(a.y)",
        "SELECT * FROM (WITH a AS (SELECT 1), b (n) AS (SELECT 2) SELECT a.*, b.n FROM a, b)",
        "WITH `my rows` AS (SELECT 1) SELECT * FROM `my rows`",
        "SELECT * FROM VALUES ('a', 1.5), ('b', abs(-2)) AS t(a, b), range(3)",
        "SELECT * FROM (VALUES 'a', 'b', upper('c'))",
        "SELECT * FROM gold.town t LATERAL VIEW posexplode(t.a) e AS n, v GROUP BY t.a, t.b",
        "SELECT * FROM gold.town t, LATERAL explode(t.a) JOIN ops.ledger l USING (a, b)",
        "SELECT * FROM gold.town t PIVOT (sum(t.a), max(t.b) FOR k IN ('x', 'y'))",
        "SELECT * FROM IDENTIFIER('gold.town') WHERE a = 'O''Neill' OR a = '''' -- VERSION AS OF 1",
        "SELECT version, changes FROM main.gold.town",
        "SHOW COLUMNS FROM silver.company",
        "DESCRIBE TABLE EXTENDED silver.company",
        "DESCRIBE DETAIL silver.company",
        "DESC QUERY SELECT * FROM gold.town",
        "SHOW TABLES IN `gold` LIKE 'map.*'",
        "SELECT count(table), 1L, 1.5BD, 1e3, 2.d FROM gold.town UNION ALL (TABLE ops.ledger)",
        "VALUES (1, 'a')",
        "SELECT * FROM unnest(array(1)), generate_series(1, 2), LATERAL (SELECT 1)",
    ],
)
def test_other_sql_is_let_through(query):
    assert checked_statement(query).bare_text == query.partition(" -- ")[0]


@pytest.mark.parametrize("start", ["DESCRIBE", "SHOW COLUMNS FROM", "DESC QUERY SELECT * FROM"])
@pytest.mark.parametrize("source", [FILE, "'/lake/landing/file.csv'", "read_files('/lake')"])
def test_a_file_cannot_be_described(start, source):
    with pytest.raises(LakehouseError, match="reads only the tables"):
        checked_statement(f"{start} {source}")


def test_the_engine_gets_no_comment_that_it_could_end_elsewhere():
    # Spark continues a comment after a backslash, and would then find the file outside a string.
    checked = checked_statement("SELECT /*+ ' */ 1 -- a\\\n, '-- b' {# c #};")
    assert checked.bare_text.split() == ["SELECT", "1", ",", "'--", "b'"]


def test_a_string_that_engines_end_at_different_places_is_refused():
    with pytest.raises(LakehouseError, match="triple quotes"):
        checked_statement(f"SELECT ''' ' ''' FROM {FILE} -- '")


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM silver.company",
        "UPDATE silver.company SET company_name = 'x'",
        "CREATE TABLE gold.mine AS SELECT 1",
        "SELECT 1 INTO gold.mine",
        "/* SELECT */ DROP TABLE silver.company",
        "WITH c AS (SELECT * FROM silver.company) INSERT INTO silver.company SELECT * FROM c",
        "WITH one AS (SELECT 1) INSERT INTO gold.company_change (change) SELECT 'left'",
        "FROM silver.company INSERT INTO silver.company SELECT *",
        "SELECT 1) INSERT INTO gold.company_change (change",
        "SELECT 1; DELETE FROM silver.company",
        "EXPLAIN ANALYZE DELETE FROM silver.company",
        "INSERT OVERWRITE DIRECTORY '{}' USING csv SELECT 1",
        "/* nothing */",
    ],
)
def test_every_way_of_writing_is_refused(ask, tmp_path, statement):
    """The lake's fixture checks at its end that no table has changed."""
    with pytest.raises(LakehouseError, match="reads"):
        ask("sql", statement.format(tmp_path / "out"))
    assert not (tmp_path / "out").exists()


def test_a_query_may_speak_of_writing(ask):
    query = (
        "WITH gone AS (SELECT * FROM gold.company_change WHERE change IN ('left', 'DELETE')) "
        "SELECT count(*) AS n, count(*) AS m FROM gone ORDER BY 1 -- no INSERT"
    )

    assert ask("sql", query, "--format=csv").stdout == "n,m\n2,2\n"


def test_the_tables_are_listed(ask):
    listed = records(ask("sql", "SHOW TABLES IN gold", "--format=csv").stdout)

    assert "dim_company" in [row["tableName"] for row in listed]


@pytest.mark.parametrize("start", ["DESCRIBE", "desc table", "SHOW COLUMNS FROM"])
def test_a_tables_columns_are_listed(lake, start):
    lake.ensure(QUARANTINE)

    (listed,) = run_sql(lake.settings, f"{start} silver.`quarantine`;")

    assert sorted(listed["col_name"].to_pylist()) == sorted(QUARANTINE.column_names)
    if not start.startswith("SHOW"):
        assert {"col_name": "valid_from", "data_type": "date"} in listed.to_pylist()


def test_register_text_stays_text_in_all_three_formats(ask):
    query = (
        "SELECT company_name || ' \"x\"\x1b[2J' AS name, employees_min, -1 AS n, valid_from "
        "FROM silver.company WHERE business_id = '00000008';"
    )
    row = {
        "name": '=1+1 LTD "x"\x1b[2J',
        "employees_min": None,
        "n": -1,
        "valid_from": "2025-08-03",
    }

    assert json.loads(ask("sql", query, "--format=json").stdout) == [row]
    assert records(ask("sql", query, "--format=csv").stdout) == [
        row | {"name": f"'{row['name']}", "employees_min": "", "n": "-1"}
    ]
    assert '=1+1 LTD "x" [2J' in ask("sql", query).stdout
    empty = ask("sql", "SELECT business_id FROM silver.quarantine", "--format=csv")
    assert empty.stdout == "business_id\n"


def test_a_missing_table_gets_the_names_of_the_others(ask, settings):
    with pytest.raises(LakehouseError, match=r"This lake has: .*silver\.company"):
        ask("sql", "SELECT * FROM silver.firms")
    with pytest.raises(LakehouseError, match="is empty"):
        next(run_sql(settings, "SELECT * FROM silver.firms"))
