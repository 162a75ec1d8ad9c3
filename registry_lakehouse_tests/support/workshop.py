"""A lake that a test fills and reads, through the real stages but without Dagster."""

import datetime as dt

from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.ingest.landing import land
from registry_lakehouse.ingest.snapshots import all_snapshots
from registry_lakehouse.lake.delta import open_table
from registry_lakehouse.lake.ops import read_rows
from registry_lakehouse.lake.tables import Table
from registry_lakehouse.pipeline import loading
from registry_lakehouse.pipeline.plan import Plan
from registry_lakehouse.pipeline.work import writing
from registry_lakehouse_tests.support.registers import write_file


class Workshop:
    def __init__(self, settings, folder):
        self.settings = settings
        self.folder = folder
        # Landing follows the lake's kind. Set this first for dates in the future.
        self.synthetic = False

    @property
    def plan(self):
        return Plan(self.settings)

    def land(self, source, date, rows):
        contract = load_contracts()[source]
        path = write_file(self.folder / f"{source}.{contract.file.kind}", source, rows)
        return self.land_file(source, date, path)

    def land_file(self, source, date, path):
        contract, day = load_contracts()[source], dt.date.fromisoformat(date)
        landed = all_snapshots(self.settings.root_path)
        synthetic = self.synthetic or any(snapshot.manifest.synthetic for snapshot in landed)
        return land(self.settings, contract, [path], day, allow_smaller=True, synthetic=synthetic)

    def load(self, source=None, date=None, rows=None):
        """Land the rows, if any, take what is due through silver, and give the last entry."""
        if source:
            self.land(source, date, rows)
        with writing(self.settings) as work:
            for task in work.plan.tasks():
                if "silver" in task.stages:
                    loading.bronze(work, task.partition)
                    loading.silver(work, task.partition)
            return work.plan.ledger.entries[-1]

    def rows(self, table, where="true"):
        layer, name = table.split(".")
        return read_rows(self.settings.root_path, Table(layer, name, "", ()), where)

    def history(self, *columns, where="true"):
        """Every version as (id, valid_from, valid_to, *columns), with dates as text."""
        return sorted(
            (
                row["business_id"],
                str(row["valid_from"]),
                row["valid_to"] and str(row["valid_to"]),
                *(row[column] for column in columns),
            )
            for row in self.rows("silver.company", where)
        )

    def table(self, name):
        return open_table(self.settings.root_path.joinpath(*name.split(".")))

    def versions(self):
        """The Delta version of every table."""
        logs = self.settings.root_path.glob("*/*/_delta_log")
        return {log.parent.name: open_table(log.parent).version() for log in logs}
