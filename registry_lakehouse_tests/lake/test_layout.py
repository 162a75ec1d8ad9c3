"""Which engine may write which lake. None of this needs Java."""

import pytest

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.lake.metadata import stamp_layout
from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.settings import Settings

CLUSTERED = {"engine": "spark", "clustering": True}
DATABRICKS = {"engine": "databricks", "databricks_catalog": "registry"}


@pytest.mark.parametrize(
    ("made_with", "written_with", "reason"),
    [
        (None, {"clustering": True}, "Sail has neither"),
        (CLUSTERED, {}, "Sail has neither"),
        (CLUSTERED, {"engine": "spark", "clustering": False}, "made with clustering"),
        ({}, CLUSTERED, "made without clustering"),
        (DATABRICKS, {"engine": "spark"}, "in the Databricks catalog registry"),
        (DATABRICKS, DATABRICKS | {"databricks_catalog": "other"}, "in the catalog registry"),
        ({}, DATABRICKS, "not in a catalog"),
        (None, {"engine": "databricks"}, "DATABRICKS_CATALOG"),
    ],
)
def test_a_lake_is_not_written_in_another_layout(tmp_path, made_with, written_with, reason):
    if made_with is not None:
        stamp_layout(Settings(root=str(tmp_path), **made_with))
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    settings = Settings(root=str(tmp_path), **written_with)
    with pytest.raises(LakehouseError, match=reason), writing(settings):
        pass
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before
