"""Nastat's directory of establishments: every year in one file."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from registry_lakehouse.synthetic import vocabulary
from registry_lakehouse.synthetic.activities import ACTIVITIES
from registry_lakehouse.synthetic.check_digits import luhn
from registry_lakehouse.synthetic.draws import Numbers
from registry_lakehouse.synthetic.files import Rows, csv_lines, write_plain
from registry_lakehouse.synthetic.order import Order
from registry_lakehouse.synthetic.population import Population, Profile, Units
from registry_lakehouse.synthetic.text import Column, choose, concat, digits, pick, upper, when

PROFILE = Profile("ES", 44_000, demo_rows=1500, person_share=0.5, sites_per_hundred_owners=110)
FIRST_YEAR = 2018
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


def write(order: Order) -> Iterator[Path]:
    columns = order.layout.columns

    def blocks() -> Iterator[bytes]:
        yield f"{','.join(columns)}\n".encode()
        written = 0
        for year in range(FIRST_YEAR, order.date.year + 1):
            month = 12 * (year - FIRST_YEAR)
            population = Population(PROFILE, order.scale, order.seed, date(FIRST_YEAR, 1, 1), month)
            for units in population.chunks():
                row_ids = digits(written + 1 + np.arange(len(units.index)))
                yield csv_lines({"_id": row_ids, **_sites(units, year)}, columns)
                written += len(units.index)

    yield write_plain(order.folder / "0c4b4747-026f-479a-9966-6568a88957f5.csv", blocks())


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

    labels = [activity.label for activity in ACTIVITIES]
    has_own_activity = units.draws.chance("local activity", 0.95)
    activity, label = number(pick(_CNAE, units.activity)), pick(labels, units.activity)
    rows = {
        "anio": str(year),
        "dnici": _tax_id(units, form),
        "nombre": name,
        "msiglat": when(on_road, "Carretera", street_type),
        "callet": when(on_road, road, upper(units.street)),
        "portalt": number(digits(np.where(on_road, 0, units.house_number))),
        "restot": floor,
        "codpost": number(postcode),
        "tramo_asal": pick(
            list(_BANDS.values()), np.searchsorted(list(_BANDS), units.employees, "right") - 1
        ),
        "cnae09_ppal": activity,
        "cnae09_descrip_ppal": label,
        "cnae09_local": when(has_own_activity, activity),
        "cnae09_descrip_local": when(has_own_activity, label),
    }
    if year != _YEAR_WITHOUT_MUNICIPALITY:
        town = pc.replace_substring_regex(units.place("town"), "^Pamplona$", "Pamplona / Iruña")
        rows |= {"cod_cmun": number(units.place("municipality")), "nombre_cmun": town}
    return rows
