"""Rebuild Estonia's history without its gold. Databricks' environment can import this."""

from registry_lakehouse.operations.rebuild import rebuild
from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.settings import Settings


def rebuild_silver():
    with writing(Settings()) as session:
        assert [entry.outcome for entry in rebuild(session, "EE")] == ["done", "done"]
