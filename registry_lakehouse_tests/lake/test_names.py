import pytest

from registry_lakehouse.lake.sql_names import with_engine_names

NAMES = {"silver.company": "C", "gold.town": "T"}


@pytest.mark.parametrize(
    ("query", "rewritten"),
    [
        ("SELECT * FROM silver.company", "SELECT * FROM C AS `company`"),
        ("SELECT * FROM `Silver` . COMPANY c", "SELECT * FROM C c"),
        ("FROM silver.company, gold.town WHERE 1", "FROM C AS `company`, T AS `town` WHERE 1"),
        ("FROM silver.company AS a JOIN gold.town ON 1", "FROM C AS a JOIN T AS `town` ON 1"),
        ("SELECT gold.town.name FROM gold.town t", "SELECT `town`.name FROM T t"),
        ("FROM silver.company VERSION AS OF 1", "FROM C VERSION AS OF 1"),
        ("FROM /* it's */ gold.town -- gold.town", "FROM /* it's */ T AS `town` -- gold.town"),
        ("TABLE gold.town", "TABLE T"),
        ("DESCRIBE HISTORY silver.company", "DESCRIBE HISTORY C"),
    ],
)
def test_a_tables_name_becomes_the_engines(query, rewritten):
    assert with_engine_names(query, NAMES) == rewritten


@pytest.mark.parametrize(
    "query",
    [
        r"SELECT 'it\'s FROM gold.town', " + '"FROM gold.town"',
        "SELECT * FROM theirs.gold.town JOIN gold.towns",
        "SELECT gold.town, gold.town, max(gold.town) FROM elsewhere AS gold",
    ],
)
def test_what_only_looks_like_a_tables_name_stays(query):
    assert with_engine_names(query, NAMES) == query
