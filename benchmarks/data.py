"""Synthetic input, made once and kept. Other processes make it, so that this one stays small."""

import datetime as dt
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from benchmarks.measure import PRODUCT

# The six registers that the targets are for, with their side files and the gazetteer.
SOURCES = (
    *("ee_activities", "ee_companies", "es_navarra", "fr_establishments", "fr_legal_units"),
    *("gb_companies", "ie_companies", "no_entities", "no_workplaces"),
    *("geonames_cities", "geonames_postal"),
)

# Fixed, since synthetic France recodes every active site in the month after it.
_GENERATE = (*PRODUCT, "generate", "--last-month=2026-12")

# Each source's folder of one month.
Month = dict[str, Path]


def monthly_releases(work: Path, scale: float, months: int) -> list[Month]:
    """The first months of any kept data that has enough of them."""
    kept = work / "data" / f"scale-{scale:g}"
    enough = [path for path in kept.glob("*-months") if int(path.name.split("-")[0]) >= months]
    folder = min(enough, default=kept / f"{months}-months")
    options = [f"--scale={scale}", f"--months={months}", *(f"--source={s}" for s in SOURCES)]
    _make_once(folder, [*_GENERATE, *options])
    return _by_month(folder)[:months]


def every_source(work: Path, scale: float) -> Month:
    """One month of all ten registers, with their side files and GLEIF."""
    folder = work / "data" / f"scale-{scale:g}" / "every-source"
    _make_once(folder, [*_GENERATE, f"--scale={scale}", "--months=1"])
    return {source: release for month in _by_month(folder) for source, release in month.items()}


def _by_month(folder: Path) -> list[Month]:
    by_month: dict[dt.date, Month] = defaultdict(dict)
    for release in sorted(folder.glob("*/*/")):
        by_month[dt.date.fromisoformat(release.name).replace(day=1)][release.parent.name] = release
    return [by_month[month] for month in sorted(by_month)]


def large_files(work: Path, scale: float) -> Month:
    folder = work / "data" / f"scale-{scale:g}" / "large-files"
    _make_once(folder, [sys.executable, "-m", "benchmarks.large_files", str(scale)])
    return {release.parent.name: release for release in sorted(folder.glob("*/*/"))}


def daily_releases(work: Path, scale: float) -> list[Month]:
    folder = work / "data" / f"scale-{scale:g}" / "days"
    _make_once(folder, [sys.executable, "-m", "benchmarks.daily_releases", str(scale)])
    sources = sorted(folder.glob("*/"))
    return [{s.name: s / day.name for s in sources} for day in sorted(sources[0].iterdir())]


def _make_once(folder: Path, command: Sequence[str]) -> None:
    if folder.exists():
        return
    partial = folder.with_name("partial")
    shutil.rmtree(partial, ignore_errors=True)
    print(f"generating {folder}", file=sys.stderr)
    made = subprocess.run([*command, str(partial)], capture_output=True, text=True)
    if made.returncode:
        sys.exit(f"Could not generate {folder}:\n{made.stderr[-4000:]}")
    partial.rename(folder)
