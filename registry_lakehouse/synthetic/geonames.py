"""GeoNames' postal codes and towns, for the places that the registers use."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from registry_lakehouse.contracts import Layout, gazetteer_sources
from registry_lakehouse.synthetic.files import write_zip
from registry_lakehouse.synthetic.marker import MARKER_TEXT
from registry_lakehouse.synthetic.places import Places
from registry_lakehouse.synthetic.postal_areas import Area


def write_postal(folder: Path, layout: Layout, countries: Iterable[Places]) -> Iterator[Path]:
    files = defaultdict(list)
    for places in countries:
        for area in (area for area in places.areas if area.in_gazetteer):
            for name, listed in places.profile.postal_rows(area):
                files[name].append(_postal_row(listed))
    for name, rows in sorted(files.items()):
        text = f"{Path(name).stem}.txt"
        members = {"readme.txt": [MARKER_TEXT.encode()], text: [_lines(layout, rows)]}
        yield write_zip(folder / f"{name}.zip", members)


def write_cities(folder: Path, layout: Layout, countries: Iterable[Places]) -> Iterator[Path]:
    areas = {area.town: area for places in countries for area in places.areas}
    rows = (_city_row(areas[town]) for town in sorted(areas))
    yield write_zip(folder / "cities500.zip", {"cities500.txt": [_lines(layout, rows)]})


WRITERS = dict(zip(gazetteer_sources(), (write_postal, write_cities), strict=True))


def _lines(layout: Layout, rows: Iterable[dict[str, object]]) -> bytes:
    return "".join(
        "\t".join(str(row.get(name, "")) for name in layout.columns) + "\n" for row in rows
    ).encode()


def _postal_row(area: Area) -> dict[str, object]:
    latitude, longitude = area.position
    return area._asdict() | {
        "country_code": area.town.territory,
        "postal_code": area.postcode,
        "place_name": area.town.name,
        "latitude": round(latitude, 4),
        "longitude": round(longitude, 4),
        "accuracy": 4,
    }


def _city_row(area: Area) -> dict[str, object]:
    town = area.town
    return town._asdict() | {
        "ascii_name": unicodedata.normalize("NFKD", town.name).encode("ascii", "ignore").decode(),
        "feature_class": "P",
        "feature_code": "PPL",
        "country_code": town.territory,
        "admin1_code": town.region,
        "admin2_code": area.admin2_code,
        "modified_on": "2024-01-01",
    }
