"""Which source publishes what, and when."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import NamedTuple

from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.registers.ee import synthetic as estonia
from registry_lakehouse.registers.ee import synthetic_activities as estonian_activities
from registry_lakehouse.registers.es import synthetic as navarra
from registry_lakehouse.registers.fr import synthetic as france
from registry_lakehouse.registers.gb import synthetic as united_kingdom
from registry_lakehouse.registers.ie import synthetic as ireland
from registry_lakehouse.registers.no import synthetic as norway
from registry_lakehouse.registers.no import synthetic_workplaces as norwegian_workplaces
from registry_lakehouse.synthetic import geonames
from registry_lakehouse.synthetic.marker import MARKER_FILE, MARKER_TEXT
from registry_lakehouse.synthetic.order import FrenchFormat, Order


@dataclass(frozen=True)
class Release:
    source: str
    date: date
    files: tuple[Path, ...]


class _Publisher(NamedTuple):
    source: str
    day: int
    write: Callable[[Order], Iterator[Path]]
    monthly: bool = True


_PUBLISHERS = (
    _Publisher("geonames_cities", 1, geonames.write_cities, monthly=False),
    _Publisher("geonames_postal", 1, geonames.write_postal, monthly=False),
    _Publisher("fr_legal_units", 2, france.write_legal_units),
    _Publisher("fr_establishments", 2, france.write_establishments),
    _Publisher("gb_companies", 3, united_kingdom.write),
    _Publisher("ie_companies", 3, ireland.write),
    _Publisher("no_workplaces", 4, norwegian_workplaces.write),
    _Publisher("no_entities", 4, norway.write),
    _Publisher("ee_activities", 4, estonian_activities.write),
    _Publisher("ee_companies", 4, estonia.write),
    _Publisher("es_navarra", 5, navarra.write, monthly=False),
)


def generate(
    folder: Path,
    *,
    scale: float,
    months: int,
    seed: int,
    last_month: date | None = None,
    on_file: Callable[[Path], None] | None = None,
    french_format: FrenchFormat = "parquet",
) -> list[Release]:
    """Writes `folder/<source>/<date>/<file>` and returns the releases in date order.

    Scale 1 is production size. `on_file` is called as each file is finished.
    """
    today = datetime.now(UTC).date()
    starts = _month_starts(last_month or today, months, today)
    if not 0 < scale <= 1:
        raise LakehouseError(f"The scale is {scale}. Give one above 0, up to 1 (production size).")
    releases = []
    try:
        _claim(folder)
        for month, start in enumerate(starts):
            for source, day, write, monthly in _PUBLISHERS:
                if month and not monthly:
                    continue
                released = min(start.replace(day=day), today)
                target = folder / source / released.isoformat()
                target.mkdir(parents=True, exist_ok=True)
                # An earlier run may have left the same release in another format.
                for stale in target.iterdir():
                    stale.unlink()
                layout = load_contracts()[source].layout
                order = Order(
                    target, released, layout, scale, seed, starts[0], month, french_format
                )
                files = []
                for path in write(order):
                    files.append(path)
                    if on_file:
                        on_file(path)
                releases.append(Release(source, released, tuple(files)))
    except OSError as error:
        raise LakehouseError(
            f"Could not write to {folder}: {error.strerror}. Choose a writable folder with room."
        ) from error
    return releases


def _month_starts(last: date, months: int, today: date) -> list[date]:
    if last.replace(day=1) > today:
        raise LakehouseError(f"{last:%Y-%m} is in the future. Give this month or an earlier one.")
    end = last.year * 12 + last.month
    most = end - navarra.FIRST_YEAR * 12
    if not 1 <= months <= most:
        raise LakehouseError(
            f"Cannot make {months} months up to {last:%Y-%m}. "
            f"Ask for at least one, and none before January {navarra.FIRST_YEAR}."
        )
    return [date(month // 12, month % 12 + 1, 1) for month in range(end - months, end)]


def _claim(folder: Path) -> None:
    """Real downloads must be neither overwritten nor labelled synthetic."""
    marker = folder / MARKER_FILE
    if not marker.exists() and any((folder / p.source).exists() for p in _PUBLISHERS):
        raise LakehouseError(
            f"{folder} holds source folders that are not marked synthetic. Choose an empty folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    marker.write_text(MARKER_TEXT, encoding="utf-8")
