"""Brønnøysund's entities, as one pretty-printed JSON array."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np

from registry_lakehouse.synthetic import check_digits, vocabulary
from registry_lakehouse.synthetic.abroad import (
    Identity,
    told_of_home,
    unknown_british_number,
    with_ending,
)
from registry_lakehouse.synthetic.activities import ACTIVITIES
from registry_lakehouse.synthetic.draws import Numbers
from registry_lakehouse.synthetic.files import text_bytes, write_gzip
from registry_lakehouse.synthetic.order import Order
from registry_lakehouse.synthetic.planted import PERSON_MARKER
from registry_lakehouse.synthetic.population import (
    INSOLVENCY,
    LIQUIDATION,
    STRIKE_OFF,
    Profile,
    Units,
)
from registry_lakehouse.synthetic.text import (
    Column,
    choose,
    concat,
    digits,
    iso_dates,
    join,
    pick,
    upper,
    when,
)

PROFILE = Profile("NO", 1_160_000, person_share=0.4)
_REV_21_FROM, _SMALL_HEADCOUNTS_WITHHELD_FROM = date(2025, 9, 1), date(2024, 1, 1)
_API = "https://data.brreg.no/enhetsregisteret/api"
_FORMS = (  # code, description, name ending, weight
    ("ENK", "Enkeltpersonforetak", "", 0),
    ("KBO", "Konkursbo", " KONKURSBO", 0),
    ("NUF", "Norskregistrert utenlandsk foretak", " LTD", 4),
    ("AS", "Aksjeselskap", " AS", 68),
    ("FLI", "Forening/lag/innretning", " FORENING", 18),
    ("DA", "Ansvarlig selskap med delt ansvar", " DA", 3),
    ("ESEK", "Eierseksjonssameie", " SAMEIE", 4),
    ("SA", "Samvirkeforetak", " SA", 1.5),
    ("STI", "Stiftelse", " STIFTELSE", 1),
    ("ASA", "Allmennaksjeselskap", " ASA", 0.2),
)
_ENK, _KBO, _NUF, _AS = range(4)
_COUNTRIES = {"GB": "Storbritannia", "FR": "Frankrike"}


def write(order: Order) -> Iterator[Path]:
    def blocks() -> Iterator[bytes]:
        opened = False
        for units in order.population(PROFILE).chunks(8192):
            if block := text_bytes(concat(",\n  ", _object(1, _entities(units, order.date)))):
                yield block if opened else b"[" + block[1:]
                opened = True
        yield b"\n]\n" if opened else b"[]\n"

    yield write_gzip(order.folder / "enheter_alle.json.gz", blocks())


# JSON is built as text. The vocabulary holds nothing that needs escaping.
def _object(depth: int, members: dict[str, Column]) -> Column:
    """A null member is left out. The first must always be there."""
    indent = "\n" + "  " * (depth + 1)
    lines = (
        concat(f'{"," if position else "{"}{indent}"{key}" : ', value)
        for position, (key, value) in enumerate(members.items())
    )
    return join("", *lines, f"{indent[:-2]}}}")


def _array(depth: int, *items: Column) -> Column:
    """A null item is left out. The last must always be there."""
    indent = "\n" + "  " * (depth + 1)
    leading = (concat(item, f",{indent}") for item in items[:-1])
    return join("", f"[{indent}", *leading, items[-1], f"{indent[:-2]}]")


def _string(*parts: Column) -> Column:
    return concat('"', *parts, '"')


def _flag(condition: Numbers) -> Column:
    return when(condition, "true", "false")


def _coded(code: Column, description: Column) -> Column:
    return _object(2, {"kode": _string(code), "beskrivelse": _string(description)})


def _link(depth: int, *path: Column) -> Column:
    return _object(depth, {"self": _object(depth + 1, {"href": _string(_API, *path)})})


def _number(units: Units) -> Column:
    body = units.serial(range(80_000_000, 100_000_000))
    body += check_digits.norwegian(body) == 10
    return digits(body * 10 + (check_digits.norwegian(body) + units.every(3000, 140)) % 10)


def identity(units: Units) -> Identity:
    return Identity(_number(units))


def _entities(units: Units, released: date) -> dict[str, Column]:
    draws, person, staff, distress = units.draws, units.is_person, units.employees, units.distress
    codes, descriptions, endings, weights = zip(*_FORMS, strict=True)
    form = np.where(draws.chance("estate", 0.01), _KBO, _ENK)
    form = np.where(person, form, np.where(units.is_abroad, _NUF, draws.weighted("form", weights)))
    roles, home = units.roles, told_of_home(units)
    form = np.where(roles.branches(), _NUF, np.where(roles.is_cast, _AS, form))
    address = _address(units, home)
    lead = when(person, "", choose(draws, "lead", {"": 997, "@": 1, "-": 1, "+": 1}))
    name, number, born = upper(units.name), _number(units), _string(iso_dates(units.born))
    old_code = units.earlier_name_code(1)
    old_name = {
        "navn": _string(
            upper(when(person, vocabulary.surname(old_code), vocabulary.company_name(old_code)))
        ),
        "fraDato": _string(iso_dates(units.born), " 09:00:00"),
        "tilDato": _string(iso_dates(units.born + 1), " 09:00:00"),
    }
    has_old_name = (units.changes("renamed") > 0) | draws.chance("old name", 0.2)
    classes = [f"{a.rev21 if released >= _REV_21_FROM else a.rev2}0" for a in ACTIVITIES]
    labels = [a.label for a in ACTIVITIES]
    label, second = pick(labels, units.activity), draws.below("second code", len(classes))
    activity = _coded(pick(classes, units.activity), label)
    least_shown = 5 if released >= _SMALL_HEADCOUNTS_WITHHELD_FROM else 0
    has_office = units.at_agent | draws.chance("has office", 0.97)
    domain = concat(vocabulary.word(units.name_code % vocabulary.WORDS), ".example")
    # No Norwegian subscriber's number starts with 1.
    phone = _string(digits(10_000_000 + draws.below("phone", 10_000_000)))
    purpose = _array(
        2,
        _string(label, ", samt alt som står i naturlig forbindelse med dette,"),
        '"herunder å delta i andre selskaper med lignende virksomhet, kjøp og"',
        '"salg av aksjer, eller på annen måte gjøre seg interessert i foretak."',
    )
    capital = {
        "belop": concat(digits(30_000 * (1 + draws.below("capital", 20))), ".0"),
        "antallAksjer": digits(
            np.where(units.every(500, 50), 5 * 10**9, 100 + draws.below("shares", 3000))
        ),
        "type": '"Aksjekapital"',
        "valuta": '"NOK"',
        "innfortDato": born,
    }
    in_vat = draws.chance("vat", 0.4)
    return {
        "organisasjonsnummer": _string(number),
        "navn": _string(lead, name, with_ending(units, pick(endings, form))),
        "organisasjonsform": _object(
            2,
            {
                "kode": _string(pick(codes, form)),
                "beskrivelse": _string(pick(descriptions, form)),
                "_links": _link(3, "/organisasjonsformer/", pick(codes, form)),
            },
        ),
        "historiskeNavn": when(has_old_name, _array(2, _object(3, old_name)), "[]"),
        "hjemmeside": when(draws.chance("site", 0.15), _string("www.", domain)),
        "postadresse": when(~has_office | draws.chance("has post", 0.25), address),
        "registreringsdatoEnhetsregisteret": born,
        "registrertIMvaregisteret": _flag(in_vat),
        "naeringskode1": when(
            draws.chance("unstated", 0.04), _coded("00.000", "Uoppgitt"), activity
        ),
        "naeringskode2": when(
            draws.chance("two codes", 0.06), _coded(pick(classes, second), pick(labels, second))
        ),
        "antallAnsatte": when(staff >= least_shown, digits(staff)),
        "harRegistrertAntallAnsatte": _flag(staff > 0),
        "registreringsdatoMerverdiavgiftsregisteret": when(in_vat, born),
        "registreringsdatoMerverdiavgiftsregisteretEnhetsregisteret": when(in_vat, born),
        "registreringsdatoAntallAnsatteEnhetsregisteret": when(staff > 0, f'"{released:%Y-%m}-01"'),
        "epostadresse": when(
            draws.chance("mail", 0.3), _string(when(person, PERSON_MARKER, "post"), "@", domain)
        ),
        "telefon": when(draws.chance("landline", 0.2), phone),
        "mobil": when(draws.chance("mobile", 0.3), phone),
        "forretningsadresse": when(has_office, address),
        "stiftelsesdato": when(
            ~person, _string(iso_dates(units.born - draws.below("founded", 40)))
        ),
        "institusjonellSektorkode": when(
            person,
            _coded("8200", "Personlig næringsdrivende"),
            _coded("2100", "Private aksjeselskaper mv."),
        ),
        "registrertIForetaksregisteret": _flag(~person),
        "registrertIStiftelsesregisteret": "false",
        "registrertIFrivillighetsregisteret": "false",
        "sisteInnsendteAarsregnskap": when(form == _AS, f'"{released.year - 1}"'),
        "konkurs": _flag(distress == INSOLVENCY),
        "konkursdato": when(
            distress == INSOLVENCY,
            _string(iso_dates(np.maximum(units.born, units.population.month_starts[0] - 60))),
        ),
        "underAvvikling": _flag(distress == LIQUIDATION),
        "underTvangsavviklingEllerTvangsopplosning": _flag(
            (distress == STRIKE_OFF) & draws.chance("forced", 0.2)
        ),
        "underRekonstruksjonsforhandlingDato": when(units.every(1500, 160), born),
        "registreringsnummerIHjemlandet": _string(
            when(roles.is_cast, home.number, when(form == _NUF, unknown_british_number(units)))
        ),
        "underlagtLovgivningLandKode": _string(
            when(roles.is_cast, roles.text(lambda case: case.states), when(form == _NUF, "GB"))
        ),
        "maalform": choose(draws, "language", {'"Bokmål"': 9, '"Nynorsk"': 1}),
        "vedtektsdato": when(~person, born),
        "vedtektsfestetFormaal": when(~person, purpose),
        "aktivitet": purpose,
        "registreringsdatoForetaksregisteret": when(~person, born),
        "registrertIPartiregisteret": "false",
        "paategninger": "[]",
        "erIKonsern": "false",
        "kapital": when(form == _AS, _object(2, capital)),
        "respons_klasse": '"Enhet"',
        "_links": _link(2, "/enheter/", number),
        "links": "[]",
    }


def _address(units: Units, home: Identity) -> Column:
    is_told = units.roles.branches(lambda case: case.address)
    draws, at_home = units.address_draws, ~units.is_abroad & ~is_told
    country = when(is_told, units.roles.text(lambda case: case.homes[0]), "GB")
    land = when(is_told, units.roles.text(lambda c: _COUNTRIES.get(c.homes[0])), _COUNTRIES["GB"])
    kind = choose(units.street_draws, "type", {"veien ": 5, "gata ": 3, "vegen ": 2})
    street = concat(units.street, kind, digits(units.house_number))
    street = when(draws.chance("capitals", 0.05), upper(street), street)
    street, abroad = when(is_told, home.street, street), when(is_told, home.place, "LONDON")
    host_code = draws.below("host", vocabulary.COMPANY_NAMES)
    host = when(units.is_person, vocabulary.surname(host_code), vocabulary.company_name(host_code))
    care_of = _string(choose(draws, "care of", {None: 90, "c/o ": 8, "v/ ": 2}), host)
    return _object(
        2,
        {
            "land": when(at_home, '"Norge"', _string(land)),
            "landkode": when(at_home, '"NO"', _string(country)),
            "postnummer": when(at_home, _string(units.place("postcode"))),
            "poststed": _string(when(at_home, upper(units.place("town")), abroad)),
            "adresse": _array(3, care_of, _string(street)),
            "kommune": when(at_home, _string(upper(units.place("admin2_name")))),
            "kommunenummer": when(at_home, _string(units.place("municipality"))),
        },
    )
