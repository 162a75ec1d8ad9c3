"""What is measured. The product runs through its command line, one process a command."""

import json
import os
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from upath import UPath

from benchmarks.data import Month
from benchmarks.measure import PRODUCT, Usage, folder_size, measure
from benchmarks.questions import ask
from benchmarks.results import Sample, Step
from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.lake.ledger import Entry, Ledger
from registry_lakehouse.settings import ENV_PREFIX

_TURNS = 5


@dataclass(frozen=True)
class Trial:
    """A lake that lasts for one repeat."""

    folder: Path
    scale: float
    engine: str

    @property
    def root(self) -> Path:
        return self.folder / "lake"

    def command(self, *arguments: object, **environment: str) -> Usage:
        settings = {f"{ENV_PREFIX}ROOT": str(self.root), f"{ENV_PREFIX}ENGINE": self.engine}
        return measure([*PRODUCT, *arguments], self.folder, settings | environment)

    def land(self, source: str, release: Path) -> Usage:
        return self.command("land", source, *sorted(release.iterdir()), "--date", release.name)

    def load(self, name: str, month: Month) -> Sample:
        """Land every release of the month, then run."""
        known = len(Ledger(UPath(self.root)).entries)
        landings = {source: self.land(source, release) for source, release in month.items()}
        run = self.command("run")
        entries = Ledger(UPath(self.root)).entries[known:]
        countries = {source: load_contracts()[source].country for source in month}
        loads = {
            str(e.country_code): e for e in entries if (e.stage, e.outcome) == ("silver", "done")
        }
        if missing := set(filter(None, countries.values())) - set(loads):
            sys.exit(f"{name}: the run loaded nothing for {', '.join(sorted(missing))}.")
        steps = [
            Step(stage="land", country=countries[source], seconds=usage.seconds)
            for source, usage in landings.items()
        ]
        return self.sample(
            name,
            [*landings.values(), run],
            steps=steps + own_steps(entries),
            rows={country: _rows(entry) for country, entry in loads.items()},
            rejected={country: entry.details["quarantined"] for country, entry in loads.items()},
        )

    def maintained(self, name: str) -> Sample:
        """Its final disk is that of bronze, silver and gold alone, with nothing left to vacuum."""
        usage = self.command("maintain", **{f"{ENV_PREFIX}VACUUM_AFTER_HOURS": "0"})
        size = sum(folder_size(self.root / layer) for layer in ("bronze", "silver", "gold"))
        return self.sample(name, [replace(usage, final_disk=size)])

    def sample(self, name: str, usages: Sequence[Usage], **facts: Any) -> Sample:
        return Sample(
            name=name,
            scale=self.scale,
            seconds=sum(usage.seconds for usage in usages),
            peak_memory=max(usage.peak_memory for usage in usages),
            peak_disk=max(usage.peak_disk for usage in usages),
            final_disk=usages[-1].final_disk,
            **facts,
        )


def baseline(work: Path, scale: float, month: Month) -> Iterator[Sample]:
    script = Path(__file__).with_name("duckdb_baseline.py")
    folders = [f"{source}={release}" for source, release in month.items()]
    with _trial(work, scale) as trial:
        usage = measure([sys.executable, script, trial.root, *folders], trial.folder, {})
        yield trial.sample("baseline", [usage], rows=json.loads(usage.output.splitlines()[-1]))


def embedded(
    work: Path, scale: float, months: Sequence[Month], *, idle: bool, estonia: bool, questions: bool
) -> Iterator[Sample]:
    """One pass through the months."""
    with _trial(work, scale) as trial:
        yield trial.load("month 1", months[0])
        yield trial.maintained("tables 1")
        if idle:
            yield _idle(trial)
        if estonia:
            with _copy(trial) as copy:
                yield copy.load("estonia", {"ee_companies": months[1]["ee_companies"]})
        for number, month in enumerate(months[1:], 2):
            yield trial.load(f"month {number}", month)
            if number == 2:
                yield trial.maintained("tables 2")
        if questions:
            yield from ask(trial)


def daily(work: Path, scale: float, days: Sequence[Month]) -> Iterator[Sample]:
    """The second day and the last are timed in turns, since a machine's speed drifts."""
    with _trial(work, scale) as trial:
        yield trial.load("day 1", days[0])
        with _copy(trial) as new:
            for number, day in enumerate(days[1:-1], 2):
                trial.load(f"day {number}", day)
            for number, before in [*{2: new, len(days): trial}.items()] * _TURNS:
                with _copy(before) as copy:
                    yield copy.load(f"day {number}", days[number - 1])


def ten(work: Path, scale: float, month: Month) -> Iterator[Sample]:
    with _trial(work, scale) as trial:
        yield trial.load("ten registers", month)


def spark(work: Path, scale: float, month: Month) -> Iterator[Sample]:
    with _trial(work, scale) as trial:
        yield replace(trial, engine="spark").load("spark", month)


def landing(work: Path, scale: float, releases: Month) -> Iterator[Sample]:
    for source, release in releases.items():
        with _trial(work, scale) as trial:
            usage = trial.land(source, release)
            unpacked = _unpacked_size(next(release.iterdir()))
            yield trial.sample(f"land {source}", [usage], unpacked=unpacked)


def own_steps(entries: Sequence[Entry]) -> list[Step]:
    """A step can run inside another, as GeoNames' bronze does in the gazetteer's: count it once."""
    steps = []
    inside: dict[tuple[object, ...], float] = {}
    for entry in entries:
        key = (entry.run_id, *entry.subject)
        if entry.outcome == "started":
            inside[key] = 0
            continue
        seconds = (entry.seconds or 0) - inside.pop(key, 0)
        for outer in inside:
            # Masking has no run's id of its own.
            if entry.run_id in (None, outer[0]):
                inside[outer] += seconds
        steps.append(Step(stage=entry.stage, country=entry.country_code, seconds=seconds))
    return steps


def _rows(load: Entry) -> int:
    """The snapshot's rows in silver. Navarra's file holds every year."""
    sizes: dict[str, int] = load.details["sizes"]
    is_yearly = load_contracts()[str(load.source)].year_column
    return sum(sizes.values()) if is_yearly else load.rows or 0


def _idle(trial: Trial) -> Sample:
    before = _file_states(trial.root)
    usage = trial.command("run")
    # A second, untimed run lists its imports: no engine can start without PySpark.
    imports = trial.command("run", PYTHONPROFILEIMPORTTIME="1").output
    written = {path for path, _ in before ^ _file_states(trial.root)}
    return trial.sample(
        "idle", [usage], files_written=len(written), engine_imported="pyspark" in imports
    )


def _file_states(root: Path) -> set[tuple[Path, int]]:
    return {(path, path.stat().st_mtime_ns) for path in root.rglob("*") if path.is_file()}


def _link_or_copy(source: str, target: str) -> None:
    # Data files never change. Others, such as Dagster's databases, are written in place.
    if source.endswith((".parquet", ".zip", ".gz")):
        os.link(source, target)
    else:
        shutil.copy2(source, target)


def _unpacked_size(path: Path) -> int:
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist())
    # A gzip file ends in its size, which holds up to 4 GiB.
    with path.open("rb") as file:
        file.seek(-4, os.SEEK_END)
        return int.from_bytes(file.read(), "little")


@contextmanager
def _trial(work: Path, scale: float) -> Iterator[Trial]:
    with tempfile.TemporaryDirectory(dir=work, prefix="trial-") as folder:
        yield Trial(Path(folder), scale, "embedded")


@contextmanager
def _copy(trial: Trial) -> Iterator[Trial]:
    with _trial(trial.folder.parent, trial.scale) as copy:
        shutil.copytree(trial.root, copy.root, copy_function=_link_or_copy)
        yield copy
