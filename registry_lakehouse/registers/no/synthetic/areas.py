"""Made-up postcodes and municipality numbers for real Norwegian towns."""

from collections.abc import Iterator

from registry_lakehouse.synthetic.postal_areas import Area, districts, pairs
from registry_lakehouse.synthetic.towns import Town, nearest

_REGIONS = pairs("""01 Akershus, 04 Buskerud, 05 Finnmark, 08 Møre og Romsdal, 09 Nordland,
    12 Oslo, 13 Østfold, 14 Rogaland, 17 Telemark, 18 Troms, 20 Vestfold, 21 Trøndelag,
    34 Innlandet, 42 Agder, 46 Vestland""")


def postal_areas(towns: list[Town]) -> Iterator[Area]:
    seats = [town for town in towns[:300] if town.territory == "NO"]
    for rank, (town, seat) in enumerate(zip(towns, nearest(towns, seats), strict=True)):
        name, code = seats[seat].name, str(3100 + seat * 8) if seat else "0301"
        first = 150 + rank * 14
        regions = _REGIONS
        if town.territory == "SJ":
            name, code, first, regions = "Svalbard", "2111", 9170, {"21": "Svalbard"}
        # All of a town's codes share one point, as Oslo's do.
        for n in districts(town, 30_000)[:14]:
            yield Area.of(town, regions, f"{first + n:04}", code)._replace(
                admin2_name=name, admin2_code=code
            )
