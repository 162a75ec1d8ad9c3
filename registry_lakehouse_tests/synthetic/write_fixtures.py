"""Writes fixtures/ again: python -m registry_lakehouse_tests.synthetic.write_fixtures"""

import zipfile
from datetime import date
from itertools import groupby, islice
from pathlib import Path

from registry_lakehouse.synthetic import generate
from registry_lakehouse_tests.synthetic.reading import content

FIXTURES = Path(__file__).parents[2] / "fixtures"


def write_fixtures(folder):
    releases = generate(
        folder, scale=1e-6, months=1, seed=1, last_month=date(2026, 6, 1), parquet=False
    )
    for path in (path for release in releases for path in release.files):
        if path.suffix in (".zip", ".gz"):
            name = zipfile.ZipFile(path).namelist()[-1] if path.suffix == ".zip" else path.stem
            path.with_name(name).write_bytes(content(path))
            path.unlink()
        elif path.parents[1].name == "es_navarra":
            header, *lines = path.read_bytes().splitlines(keepends=True)
            years = groupby(lines, key=lambda line: line.split(b",")[1])
            path.write_bytes(header + b"".join(b"".join(islice(rows, 8)) for _, rows in years))


if __name__ == "__main__":
    write_fixtures(FIXTURES)
