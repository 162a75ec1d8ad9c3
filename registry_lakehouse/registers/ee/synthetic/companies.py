"""The e-Business Register's basic data."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from registry_lakehouse.synthetic.branches import name_ending
from registry_lakehouse.synthetic.check_digits import weighted_sum
from registry_lakehouse.synthetic.columns import (
    Column,
    choose,
    concat,
    day_first_dates,
    digits,
    pick,
    upper,
    when,
)
from registry_lakehouse.synthetic.draws import Numbers
from registry_lakehouse.synthetic.files import Rows, csv_file, write_zip
from registry_lakehouse.synthetic.population import Units
from registry_lakehouse.synthetic.writers import Identity, ReleaseSpec

_FILE = "ettevotja_rekvisiidid__lihtandmed.csv"
_FORMS = (  # form, name ending, weight
    ("Osaühing", " OÜ", 80),
    ("Osaühing", " osaühing", 3),
    ("Mittetulundusühing", " MTÜ", 7),
    ("Korteriühistu", " KÜ", 7),
    ("Aktsiaselts", " AS", 1),
    ("Usaldusühing", " UÜ", 1),
    ("Tulundusühistu", " TÜH", 0.5),
    ("Sihtasutus", " SA", 0.3),
    ("Välismaa äriühingu filiaal", " Eesti filiaal", 0.2),
)
_STATUS_TEXTS = ("Registrisse kantud", "Likvideerimisel", "Pankrotis", "Registrisse kantud")


def write(spec: ReleaseSpec) -> Iterator[Path]:
    (chunks,) = spec.population.by_name()
    lines = chain([BOM_UTF8], csv_file(map(_companies, chunks), spec.layout.columns, ";", "\r\n"))
    yield write_zip(spec.folder / f"{_FILE}.zip", {_FILE: lines})


def identity(units: Units) -> Identity:
    return Identity(_companies(units)["ariregistri_kood"])


def registry_code(units: Units, error: Numbers | int = 0) -> Column:
    """`error` is added to the check digit."""
    body = units.serial(range(1_000_000, 2_000_000))
    first = weighted_sum(body, range(1, 8)) % 11
    check = np.where(first < 10, first, weighted_sum(body, range(3, 10)) % 11)
    return digits(body * 10 + (check + error) % 10)


def _companies(units: Units) -> Rows:
    draws, person = units.draws, units.is_person
    code = registry_code(units, error=units.every(3000, 130))
    vat = units.serial(range(10_000_000, 11_000_000))
    forms, endings, weights = zip(*_FORMS, strict=True)
    form = units.roles.legal_form(
        draws.weighted("form", weights), branch=len(_FORMS) - 1, company=0
    )
    ending = name_ending(units, pick(endings, form), endings[-1])
    oddity = when(units.every(800, 80), ' "Ü; Õ"', "")
    return {
        "nimi": concat(units.name, when(person, "", concat(oddity, ending))),
        "ariregistri_kood": code,
        "ettevotja_oiguslik_vorm": when(person, "Füüsilisest isikust ettevõtja", pick(forms, form)),
        "kmkr_nr": when(
            draws.chance("vat", 0.3),
            concat("EE", digits(vat * 10 + -weighted_sum(vat, (3, 7, 1, 3, 7, 1, 3, 7)) % 10)),
        ),
        "ettevotja_staatus": pick(list("RLNR"), units.distress),
        "ettevotja_staatus_tekstina": pick(_STATUS_TEXTS, units.distress),
        "ettevotja_esmakande_kpv": day_first_dates(units.born, "."),
        "teabesysteemi_link": concat("https://ariregister.rik.ee/est/company/", code),
        **_address(units),
    }


def _address(units: Units) -> Rows:
    draws, at_home = units.address_draws, ~units.is_abroad
    kind = choose(units.street_draws, "type", {" tn ": 7, " tee ": 2, " mnt ": 1})
    flat = when(
        draws.chance("flat", 0.4) & ~units.at_agent,
        concat("-", digits(1 + draws.below("door", 60))),
        "",
    )
    street = concat(units.street, kind, digits(units.house_number), flat)
    street = when(draws.chance("capitals", 0.05), upper(street), street)
    county, municipality, settlement = (units.place(f"admin{level}_name") for level in "123")
    # An office building may have a postcode of its own, which no gazetteer lists.
    office = concat(pc.utf8_slice_codeunits(units.place("postcode"), 0, 3), "99")
    postcode = when(units.building_draws.chance("office", 0.05), office, units.place("postcode"))
    domestic = {
        "asukoha_ehak_kood": units.place("municipality"),
        "asukoha_ehak_tekstina": concat(settlement, ", ", municipality, ", ", county),
        "indeks_ettevotja_aadressis": postcode,
        "ads_adr_id": digits(2_000_000 + units.building_draws.below("ads", 1_500_000)),
        "ads_normaliseeritud_taisaadress": concat(
            county, ", ", municipality, ", ", settlement, ", ", street
        ),
    }
    return {name: when(at_home, column) for name, column in domestic.items()} | {
        "asukoht_ettevotja_aadressis": when(at_home, street, concat(street, ", Helsinki, Soome"))
    }
