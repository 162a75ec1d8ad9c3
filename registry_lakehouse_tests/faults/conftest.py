import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from registry_lakehouse_tests.support.contents import contents, site
from registry_lakehouse_tests.support.crashes import Command, Everything
from registry_lakehouse_tests.support.registers import estonian, write_file

# February has a change, a departure, an arrival and a row for quarantine.
_MONTHS = {
    "2026-01-04": [estonian(number) for number in range(1, 9)],
    "2026-02-04": [estonian(1, nimi="Uus OÜ"), *map(estonian, range(3, 10)), "cut;off"],
}


@dataclass(frozen=True)
class Month:
    """One month of Estonia, as it goes when nothing disturbs it."""

    landing: tuple
    landed_lake: Path
    loaded_lake: Path
    writes: list
    cpu_seconds: float
    rows: tuple  # before and after
    sites: tuple

    def copy(self, root, *, loaded=False):
        lake = self.loaded_lake if loaded else self.landed_lake
        return shutil.copytree(lake, root, dirs_exist_ok=True)

    def assert_whole(self, root):
        """Every table, and the site, is as it was before the month or as it is after it."""
        found = contents(root)
        for name in found.keys() | self.rows[0].keys():
            assert found.get(name) in [rows.get(name) for rows in self.rows], name
        assert site(root) in self.sites

    def assert_loaded(self, root):
        assert contents(root) == self.rows[1]
        assert site(root) == self.sites[1]
        assert not [*root.glob("_staging/*"), *root.glob("silver/scratch_*")]


@pytest.fixture(scope="session")
def months(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    root, found = folder / "lake", []
    for date, rows in _MONTHS.items():
        file = write_file(folder / f"{date}.csv", "ee_companies", rows)
        landing = ("land", "ee_companies", file, "--date", date)
        Command(root, landing).succeed()
        landed = shutil.copytree(root, folder / f"landed {date}")
        run = Command(root, ("run",), Everything()).succeed()
        loaded = shutil.copytree(root, folder / f"loaded {date}")
        states = (contents(landed), contents(loaded)), (site(landed), site(loaded))
        found.append(Month(landing, landed, loaded, run.writes, run.cpu_seconds, *states))
    assert found[1].sites[0] not in (None, found[1].sites[1])
    return found


@pytest.fixture
def february(months):
    return months[1]


@pytest.fixture
def root(tmp_path):
    return tmp_path / "lake"
