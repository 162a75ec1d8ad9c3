import subprocess
import sys
from pathlib import Path

import pytest

from tools.pyspark_lint import RULES, lint, main

PROJECT = Path(__file__).parents[2]
IMPORTS = "import gc, typing, pyarrow as pa; from pyspark.sql import functions as F\n"

# A rule, code that breaks it, and code like it that does not.
CASES = [
    ("cast", "F.col('a').cast('int')", "F.col('a').try_cast('int')"),
    ("cast", "F.lit('x').cast('date')", "F.lit(None).cast('date')"),
    ("cast", "column.astype(kind)", "column.cast('string')"),
    ("cast", "column.cast(Kind)", "typing.cast(Kind, column)"),
    ("cast", "column.cast(IntegerType())", "array.cast(pa.int64())"),
    ("cast", "F.expr('CAST(a AS INT)')", "F.expr('TRY_CAST(a AS INT)')"),
    ("cast", "F.expr(f'{name}::int')", "address = '::1'"),
    ("throwing-function", "rows.where('to_date(a) > b')", "rows.where('try_to_date(a) > b')"),
    ("throwing-function", "sql = f'to_timestamp({a})'", "sql = f'try_to_timestamp({a})'"),
    ("throwing-function", "F.expr('element_at(a, 1)')", "'''Not element_at(a, 1).'''"),
    ("python-udf", "spark.udf.register('f', f)", "spark.catalog.listFunctions()"),
    ("python-udf", "rows.mapInPandas(f, schema)", "rows.transform(f)"),
    ("collect", "rows.collect()", "gc.collect()"),
    ("collect", "rows.toPandas()", "small_result(rows)"),
    ("collect", "rows.toArrow()", "rows.agg(F.collect_list('a'))"),
    ("cache", "rows.cache()", "cached = cache(f)"),
    ("cache", "rows.persist(level)", "staging.checkpoint(rows)"),
    ("cache", "spark.sql('CACHE TABLE t')", "spark.sql('DESCRIBE TABLE t')"),
    ("jvm", "rows.rdd.map(f)", "rows.select(f)"),
    ("jvm", "spark._jvm.org", "spark.conf"),
    ("jvm", "spark.sparkContext.broadcast(a)", "F.broadcast(a)"),
    ("cross-join", "a.crossJoin(b)", "a.join(b, 'id', 'left')"),
    ("cross-join", "a.join(b, on, 'cross')", "a.join(b, on='id', how='left')"),
    ("cross-join", "a.join(b, how='inner')", "separator.join(b)"),
    ("cross-join", "sql = 'FROM a cross  join b'", "sql = 'FROM a JOIN b USING (id)'"),
    ("infer-schema", "read.csv(p, inferSchema=True)", "read.csv(p, inferSchema=False)"),
    ("infer-schema", "read.option('inferSchema', 'true')", "read.option('inferSchema', 'false')"),
    (
        "with-column-loop",
        "for n in names: rows = rows.withColumn(n, c)",
        "for n in rows.withColumn('a', c).columns: print(n)",
    ),
    ("with-column-loop", "while more(): r = r.withColumn(n, c)", "r = r.withColumn(n, c)"),
    (
        "with-column-loop",
        "reduce(lambda r, n: r.withColumn(n, c), names, rows)",
        "rows.withColumns({n: c for n in names})",
    ),
    ("bucket", "root = 's3://example-lake/silver'", "root = f's3://{bucket}/silver'"),
    ("bucket", "root = f's3a://bucket-1/{table}'", "advice = 'Set it to s3://bucket/prefix.'"),
    ("bucket", "s3.get_object(Bucket='acme')", "s3.get_object(Bucket=bucket)"),
]


def broken(code):
    return [finding.rule for finding in lint(IMPORTS + code)]


@pytest.mark.parametrize(("rule", "violating", "clean"), CASES)
def test_a_rule_tells_violating_code_from_clean(rule, violating, clean):
    assert broken(violating) == [rule]
    assert broken(clean) == []


def test_every_rule_has_a_case():
    assert {rule for rule, *_ in CASES} == set(RULES)


def test_a_cast_in_a_module_without_pyspark_is_arrows():
    assert lint("array.cast(field.type)") == []


@pytest.mark.parametrize(
    ("code", "rules"),
    [
        ("rows.collect()  # pyspark-lint: allow collect: one row", []),
        ("# pyspark-lint: allow collect: one row\nrows.collect()", []),
        ("(rows\n  # pyspark-lint: allow collect: one row\n  .collect())", []),
        ("# pyspark-lint: allow collect: one row\na.collect()\nb.collect()", ["collect"]),
        ("rows.cache().collect()  # pyspark-lint: allow collect: one row", ["cache"]),
        ("rows.collect()  # pyspark-lint: allow collect:", ["collect", "exemption"]),
        ("rows.count()  # pyspark-lint: allow collect: one row", ["exemption"]),
        ("F.to_date(a)  # noqa: TID251", ["exemption"]),
        ("F.to_date(a)  # noqa: TID251 - checked by the pattern above", []),
    ],
)
def test_an_exemption_needs_a_reason_and_covers_one_rule_on_one_line(code, rules):
    assert broken(code) == rules


def test_the_command_names_file_and_line_and_fails(tmp_path, capsys):
    (tmp_path / "clean.py").write_text("rows.count()\n")
    assert main([str(tmp_path)]) == 0

    (tmp_path / "costly.py").write_text("rows.count()\nrows.collect()\n")
    assert main([str(tmp_path)]) == 1
    assert f"{tmp_path}/costly.py:2: collect" in capsys.readouterr().out
    assert main([str(tmp_path / "missing")]) == 2


def test_ruff_bans_the_functions_that_have_names():
    banned = [
        *(f"F.{name}" for name in ("udf", "pandas_udf", "to_date", "to_timestamp", "element_at")),
        "from pyspark import SparkContext",
        "from pyspark import RDD",
        "from pyspark.sql.functions import udf",
    ]
    allowed = ["from pyspark.sql import functions as F", "F.try_to_timestamp", "F.try_element_at"]
    as_source = ["--stdin-filename", "registry_lakehouse/example.py", "--output-format", "concise"]

    checked = subprocess.run(
        [sys.executable, "-m", "ruff", "check", "--no-cache", *as_source],
        input="\n".join(allowed + banned),
        cwd=PROJECT,
        capture_output=True,
        text=True,
    )

    lines = [int(line.split(":")[1]) for line in checked.stdout.splitlines() if "TID251" in line]
    assert lines == list(range(len(allowed) + 1, len(allowed + banned) + 1))
