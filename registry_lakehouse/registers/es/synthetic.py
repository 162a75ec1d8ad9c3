"""Nastat's directory of establishments: every year in one file."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from registry_lakehouse.synthetic import vocabulary
from registry_lakehouse.synthetic.activities import ACTIVITIES, LABELS
from registry_lakehouse.synthetic.check_digits import luhn
from registry_lakehouse.synthetic.columns import (
    Column,
    band,
    choose,
    concat,
    digits,
    pick,
    upper,
    when,
)
from registry_lakehouse.synthetic.draws import Numbers
from registry_lakehouse.synthetic.files import Rows, csv_file, write_plain
from registry_lakehouse.synthetic.population import Units
from registry_lakehouse.synthetic.postal_areas import Area
from registry_lakehouse.synthetic.profile import Profile
from registry_lakehouse.synthetic.towns import Town
from registry_lakehouse.synthetic.writers import FIRST_YEAR, ReleaseSpec

_NAVARRA = "32"  # GeoNames' code for the region
_FLOAT_YEARS, _YEAR_WITHOUT_MUNICIPALITY, _MISREAD_YEARS = (2019, 2021), 2020, range(2022, 2025)
_SPLIT_CLASSES = {"35.11": "3519", "41.20": "4121", "59.11": "5915", "88.10": "8811"}
_CNAE = [_SPLIT_CLASSES.get(a.rev2, a.rev2.replace(".", "")) for a in ACTIVITIES]
_BANDS = {0: "Ninguna", 1: "De 1 a 2", 3: "De 3 a 5", 6: "De 6 a 9", 10: "De 10 a 19"}
_BANDS |= {20: "De 20 a 49", 50: "De 50 a 99", 100: "De 100 a 249", 250: "250 o más"}
_FORMS = (  # letter, name ending, weight
    ("B", " SL", 70),
    ("A", " SA", 8),
    ("F", " S COOP", 4),
    ("J", " SC", 8),
    ("G", "", 7),
    ("P", "", 2),
    ("W", "", 1),
)
_LETTER_CHECKED = 5  # the forms from here on write their check as a letter
_FLOORS = {None: 40, "BAJO": 25, "1º A": 10, "2ºC": 10, ". .": 5, "--": 5, "-PBJ-": 5}


def _postal_areas(towns: list[Town]) -> Iterator[Area]:
    for rank, town in enumerate(towns):
        code = f"{rank + (rank > 200) if rank else 201:03}"
        for n in range(1 if rank else 16):
            postcode = str(31100 + rank * 4 if rank else 31001 + n)
            admin = ("Navarra", "NC", "Navarra", "NA", town.name, f"31{code}")
            yield Area(town, postcode, code, *admin, district=n)


def _is_district_or_outside(town: Town) -> bool:
    is_district = town.name in ("Iturrama", "Ermitagaña") or town.name.endswith(" Ensanche")
    return is_district or town.region != _NAVARRA


PROFILE = Profile(
    country="ES",
    production_rows=44_000,
    demo_rows=1500,
    person_share=0.5,
    sites_per_hundred_owners=110,
    postal_areas=_postal_areas,
    skips_town=_is_district_or_outside,
)


def write(spec: ReleaseSpec) -> Iterator[Path]:
    def chunks() -> Iterator[Rows]:
        first, written = replace(spec.population, first_month=date(FIRST_YEAR, 1, 1)), 0
        for year in range(FIRST_YEAR, spec.date.year + 1):
            for units in replace(first, month=12 * (year - FIRST_YEAR)).chunks():
                row_ids = digits(written + 1 + np.arange(len(units.index)))
                yield {"_id": row_ids, **_sites(units, year)}
                written += len(units.index)

    path = spec.folder / "0c4b4747-026f-479a-9966-6568a88957f5.csv"
    yield write_plain(path, csv_file(chunks(), spec.layout.columns))


WRITERS = {"es_navarra": write}


def _tax_id(units: Units, form: Numbers) -> Column:
    body = units.serial(range(1_000_000, 10_000_000))
    check = (luhn(body) + units.every(3000, 170)) % 10
    written = when(form >= _LETTER_CHECKED, pick(list("JABCDEFGHI"), check), digits(check))
    entity = concat(pick([letter for letter, _, _ in _FORMS], form), digits(body), written)
    letter = pick(list("TRWAGMYFPDXBNJZSQVHLCKE"), body % 23)
    style = units.owner_draws.weighted("id style", (6, 3, 1))
    personal = when(
        style == 0, digits(body, 9), concat(when(style == 1, "0", "X"), digits(body), letter)
    )
    return when(units.is_person, personal, entity)


def _sites(units: Units, year: int) -> Rows:
    draws, code = units.address_draws, units.name_code
    _, endings, weights = zip(*_FORMS, strict=True)
    form = units.owner_draws.weighted("form", weights)
    person = concat(vocabulary.surname(code), ",", vocabulary.given_name(code))
    name = upper(when(units.is_person, person, concat(units.name, pick(endings, form))))
    on_road = draws.chance("road", 0.02) & ~units.is_person
    road = concat("N-121 KM ", digits(units.house_number))
    street_type = choose(units.street_draws, "type", {"Calle": 7, "Avenida": 2, "Polígono": 1})
    floor = choose(draws, "floor", _FLOORS)
    if year in _MISREAD_YEARS:
        floor = pc.replace_substring(floor, "º", "º".encode().decode("latin-1"))
    postcode = when(draws.chance("no postcode", 0.005), "0", units.place("postcode"))
    postcode = when(units.is_abroad, "28001", postcode)

    def number(column: Column) -> Column:
        return (
            concat(column.cast(pa.int64()).cast(pa.string()), ".0")
            if year in _FLOAT_YEARS
            else column
        )

    has_own_activity = units.draws.chance("local activity", 0.95)
    activity, label = number(pick(_CNAE, units.activity)), pick(LABELS, units.activity)
    rows = {
        "anio": str(year),
        "dnici": _tax_id(units, form),
        "nombre": name,
        "msiglat": when(on_road, "Carretera", street_type),
        "callet": when(on_road, road, upper(units.street)),
        "portalt": number(digits(np.where(on_road, 0, units.house_number))),
        "restot": floor,
        "codpost": number(postcode),
        "tramo_asal": band(_BANDS, units.employees),
        "cnae09_ppal": activity,
        "cnae09_descrip_ppal": label,
        "cnae09_local": when(has_own_activity, activity),
        "cnae09_descrip_local": when(has_own_activity, label),
    }
    if year != _YEAR_WITHOUT_MUNICIPALITY:
        town = pc.replace_substring_regex(units.place("town"), "^Pamplona$", "Pamplona / Iruña")
        rows |= {"cod_cmun": number(units.place("municipality")), "nombre_cmun": town}
    return rows
