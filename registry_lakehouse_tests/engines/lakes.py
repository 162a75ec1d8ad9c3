"""Driving a lake from the command line, and comparing lakes."""

import csv
import io
import os
import subprocess
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from registry_lakehouse.catalog import model_tables
from registry_lakehouse.cli import main
from registry_lakehouse.cli.land import land_files
from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.lake.delta import open_table
from registry_lakehouse.orchestration.resources import start_engine
from registry_lakehouse.settings import ENV_PREFIX, Settings
from registry_lakehouse_tests.support.forks import run_forked
from registry_lakehouse_tests.support.workshop import Workshop

# Sums run in another order, and sines come from another library. This is about a millimetre.
_TOLERANCE = 1e-8
# A service has to be on for addresses to be queued. Nothing here sends them.
_EVERY_LAKE = {
    "privacy_key": "the same for every lake",
    "geocode_maaamet_url": "http://127.0.0.1/unused",
    "geocode_kartverket_url": "http://127.0.0.1/unused",
    "geocode_geoplateforme_url": "http://127.0.0.1/unused",
}


def _load_silver():
    start_engine(Settings())
    Workshop(Settings(), None).load()


def _run_steps():
    Workshop(Settings(), None).run()


@dataclass(frozen=True)
class Cli:
    root: object
    settings: dict = field(default_factory=dict)
    python: object = sys.executable
    jvm: object = None  # runs the commands, which would each start their own local Spark

    def on(self, engine, **settings):
        return replace(self, settings={"engine": engine} | settings)

    @property
    def path(self):
        return Settings(root=str(self.root)).root_path

    def version(self, table):
        return open_table(self.path.joinpath(*table.split("."))).version()

    def land(self, releases):
        settings = Settings(root=str(self.root))
        for release in releases:
            land_files(settings, release.source, release.files, release.date, allow_smaller=False)
        return self

    def attempt(self, *arguments, entry=main, **variables):
        settings = {"root": self.root, **_EVERY_LAKE, **self.settings}
        environment = os.environ | {ENV_PREFIX + k.upper(): str(v) for k, v in settings.items()}
        # A session in this process sets it, and local Spark would then not start.
        environment.pop("SPARK_CONNECT_MODE_ENABLED", None)
        environment = {k: str(v) for k, v in (environment | variables).items() if v is not None}
        if self.jvm:
            return self.jvm.run(entry, arguments, environment)
        if self.python == sys.executable:
            return run_forked(arguments, environment, entry)
        program = f"from {entry.__module__} import {entry.__name__} as entry; entry()"
        return subprocess.run(
            [self.python, "-c", program, *arguments],
            env=environment,
            cwd=Path(__file__).parents[2],
            capture_output=True,
            text=True,
        )

    def __call__(self, *arguments, **options):
        done = self.attempt(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done

    def load_silver(self, **options):
        """Load what is due as far as silver."""
        self(entry=_load_silver, **options)

    def run_steps(self):
        """Do all that is due without Dagster, which takes longer than a small lake's steps."""
        self(entry=_run_steps)

    def refusal(self, *arguments, **options):
        """The one line of a command that fails."""
        done = self.attempt(*arguments, **options)
        lines = [line for line in done.stderr.splitlines() if not line.startswith("Note: fetching")]
        assert (done.returncode, done.stdout, len(lines)) == (1, "", 1), done.stderr
        return lines[0]

    def sql(self, query, **options):
        answer = self("sql", query, "--format", "csv", **options).stdout
        return list(csv.reader(io.StringIO(answer)))[1:]


def only(releases, sources):
    return [release for release in releases if release.source in sources]


def by_month(releases):
    months = sorted({release.date.replace(day=1) for release in releases})
    return [[r for r in releases if r.date.replace(day=1) == month] for month in months]


def model_paths(root):
    """Every declared silver and gold table, and any other that is stored there."""
    declared = {table.full_name for table in model_tables(load_contracts())}
    root.fs.invalidate_cache()
    logs = (log for layer in ("silver", "gold") for log in (root / layer).glob("*/_delta_log"))
    names = declared | {f"{log.parent.parent.name}.{log.parent.name}" for log in logs}
    return {name: root.joinpath(*name.split(".")) for name in sorted(names)}


def stored_rows(path):
    rows = open_table(path).to_pyarrow_table()
    order = sorted(rows.schema, key=lambda column: pa.types.is_floating(column.type))
    return rows.sort_by([(column.name, "ascending") for column in order])


def differences(expected_paths, found_paths):
    """For each table that differs, how. Empty when two lakes hold the same."""
    assert list(found_paths) == list(expected_paths)
    found = {
        name: _difference(stored_rows(path), stored_rows(found_paths[name]))
        for name, path in expected_paths.items()
    }
    return {name: difference for name, difference in found.items() if difference}


def _difference(expected, found):
    if (len(found), found.column_names) != (len(expected), expected.column_names):
        return f"{len(found)} rows of {found.column_names}, not {len(expected)}"
    for name in expected.column_names:
        ours, theirs = expected[name], found[name]
        if pa.types.is_floating(ours.type):
            same = pc.less_equal(pc.abs(pc.subtract(ours, theirs)), _TOLERANCE)
        else:
            same = pc.equal(ours, theirs)
        same = pc.coalesce(same, pc.and_(ours.is_null(), theirs.is_null()))
        if (at := pc.index(same, False).as_py()) >= 0:
            pair = [rows.slice(at, 1).to_pylist()[0] for rows in (found, expected)]
            return f"{name} differs: {pair[0]}, not {pair[1]}"
    return None
