"""GeoNames' postal codes and towns, for the places that the registers use."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from registry_lakehouse.registers.gb.synthetic import LISTED_INWARD_CODE
from registry_lakehouse.synthetic.files import write_zip
from registry_lakehouse.synthetic.marker import MARKER_TEXT
from registry_lakehouse.synthetic.order import Order
from registry_lakehouse.synthetic.places import places
from registry_lakehouse.synthetic.postal_areas import AREAS, Area


def write_postal(order: Order) -> Iterator[Path]:
    files = defaultdict(list)
    for area in _areas(order):
        territory = area.town.territory
        if area.in_gazetteer:
            files[territory].append(_postal_row(area, area.postcode))
        if territory == "FR" and area.town.population > 50_000 and not area.district:
            files[territory].append(_postal_row(area, f"{area.postcode[:4]}9 CEDEX 01"))
        if territory == "GB":
            files["GB_full"].append(_postal_row(area, f"{area.postcode} {LISTED_INWARD_CODE}"))
    for stem, rows in sorted(files.items()):
        name = "GB_full.csv.zip" if stem == "GB_full" else f"{stem}.zip"
        members = {"readme.txt": [MARKER_TEXT.encode()], f"{stem}.txt": [_lines(order, rows)]}
        yield write_zip(order.folder / name, members)


def write_cities(order: Order) -> Iterator[Path]:
    areas = {area.town: area for area in _areas(order)}
    rows = (_city_row(areas[town]) for town in sorted(areas))
    yield write_zip(order.folder / "cities500.zip", {"cities500.txt": [_lines(order, rows)]})


def _areas(order: Order) -> Iterator[Area]:
    for country in AREAS:
        yield from places(country, order.scale).areas


def _lines(order: Order, rows: Iterable[dict[str, object]]) -> bytes:
    columns = order.layout.columns
    return "".join(
        "\t".join(str(row.get(name, "")) for name in columns) + "\n" for row in rows
    ).encode()


def _postal_row(area: Area, postcode: str) -> dict[str, object]:
    latitude, longitude = area.position
    row = area._asdict() | {
        "country_code": area.town.territory,
        "postal_code": postcode,
        "place_name": area.town.name,
        "latitude": round(latitude, 4),
        "longitude": round(longitude, 4),
        "accuracy": 4,
    }
    # Ireland's file names no counties.
    return row | {"admin2_name": ""} if area.town.territory == "IE" else row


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
