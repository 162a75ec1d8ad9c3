import json

from registry_lakehouse_tests.formats.golden import GOLDEN, measure, undeclared


def test_no_table_changes_unless_its_version_does(tmp_path):
    golden, found = json.loads(GOLDEN.read_text()), measure(tmp_path)
    assert undeclared(golden, found) == [], "Raise a version: see planning/code_versions.py."
    assert found == golden, "Versions, contracts or fixtures have changed. Run `make golden`."


def test_other_rows_are_undeclared_only_under_the_same_fingerprint():
    golden = {"same": "v1 rows", "raised": "v1 rows", "forgotten": "v1 rows"}
    found = {"same": "v1 rows", "raised": "v2 other", "forgotten": "v1 other", "new": "v1 rows"}
    assert undeclared(golden, found) == ["forgotten"]
