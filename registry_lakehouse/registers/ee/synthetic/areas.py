"""Made-up postcodes and EHAK codes for real Estonian towns."""

from collections.abc import Iterator

from registry_lakehouse.synthetic.postal_areas import Area, pairs
from registry_lakehouse.synthetic.towns import Town, nearest

_REGIONS = pairs("""01 Harju, 02 Hiiu, 03 Ida-Viru, 04 Järva, 05 Jõgeva, 07 Lääne, 08 Lääne-Viru,
    11 Pärnu, 12 Põlva, 13 Rapla, 14 Saare, 18 Tartu, 19 Valga, 20 Viljandi, 21 Võru""")
_TALLINN_DISTRICTS = pairs("""0298 Kesklinna, 0176 Haabersti, 0339 Kristiine, 0387 Lasnamäe,
    0482 Mustamäe, 0524 Nõmme, 0596 Pirita, 0614 Põhja-Tallinna""")
_CITY_DISTRICTS = {*_TALLINN_DISTRICTS.values(), "Kesklinn", "Põhja-Tallinn"}


def is_city_district(town: Town) -> bool:
    return town.name in _CITY_DISTRICTS


def postal_areas(towns: list[Town]) -> Iterator[Area]:
    seats = towns[:70]
    for rank, (town, seat) in enumerate(zip(towns, nearest(towns, seats), strict=True)):
        area = Area.of(town, _REGIONS, str(20001 + rank * 300))
        area = area._replace(admin1_name=f"{area.admin1_name} maakond")
        if town.name == "Tallinn":
            for n, (code, name) in enumerate(_TALLINN_DISTRICTS.items()):
                yield area._replace(
                    postcode=str(10111 + n * 400),
                    municipality=code,
                    admin2_name="Tallinn",
                    admin2_code="0784",
                    admin3_name=f"{name} linnaosa",
                    admin3_code=code,
                    district=n,
                )
            continue
        code = str(1000 + rank * 37)
        yield area._replace(
            municipality=code,
            admin2_name=f"{seats[seat].name} {'linn' if seat < 8 else 'vald'}",
            admin2_code=f"{105 + seat * 10:04}",
            admin3_name=f"{town.name} {'linn' if town.population > 2500 else 'alevik'}",
            admin3_code=code,
        )
