"""The map's files. The first view needs only `points.json`; names come later."""

from collections.abc import Iterable
from itertools import pairwise

from registry_lakehouse.publish.disclosure import Disclosure, Row
from registry_lakehouse.publish.gold_reader import Aggregates
from registry_lakehouse.publish.json_table import Document, number_or_zero

# About a hundred metres.
POINTS_A_DEGREE = 1000

_NAMED_AT_FIRST = 60
_COUNTS = ("active_companies", "operating_companies")


def published_towns(gold: Aggregates, disclosure: Disclosure) -> list[Row]:
    """The placed towns, ordered by id. Other files refer to a town by its index in this list."""
    towns = gold.rows("map_by_town")
    # Its towns would split a withheld total, perhaps into ones.
    if not disclosure.shows(sum(town["active_companies"] for town in towns)):
        return []
    operating = {row["town_id"]: row[_COUNTS[1]] for row in gold.rows("operating_by_town")}
    placed = (town for town in towns if town["town_id"] and town["town_latitude"] is not None)
    return [
        town
        | {
            "active_companies": disclosure.count(active),
            "operating_companies": disclosure.part(operating.get(town["town_id"]), active),
        }
        for town in sorted(placed, key=lambda town: town["town_id"])
        if (active := town["active_companies"])
    ]


def town_files(towns: list[Row]) -> dict[str, Document]:
    """Store towns by column, and each point as a step from the last, which compresses best."""

    def columns(*names: str) -> Document:
        return {name: [town[name] for town in towns] for name in names}

    largest = sorted(range(len(towns)), key=lambda n: -number_or_zero(towns[n]["active_companies"]))
    points = {
        "points_a_degree": POINTS_A_DEGREE,
        "latitude_steps": _steps(town["town_latitude"] for town in towns),
        "longitude_steps": _steps(town["town_longitude"] for town in towns),
        **columns(*_COUNTS),
        "largest": {str(n): towns[n]["town_name"] for n in largest[:_NAMED_AT_FIRST]},
    }
    names = columns("town_id", "town_name", "region", "town_population")
    return {"points.json": points, "towns.json": names}


def _steps(degrees: Iterable[float]) -> list[int]:
    points = (round(value * POINTS_A_DEGREE) for value in degrees)
    return [point - last for last, point in pairwise([0, *points])]


def geojson(towns: list[Row]) -> Document:
    properties = ("town_id", "town_name", "region", "town_population", *_COUNTS)
    features = [
        {
            "type": "Feature",
            "geometry": {
                "type": "Point",
                "coordinates": [round(town["town_longitude"], 3), round(town["town_latitude"], 3)],
            },
            "properties": {name: town[name] for name in properties},
        }
        for town in towns
    ]
    return {"type": "FeatureCollection", "features": features}
