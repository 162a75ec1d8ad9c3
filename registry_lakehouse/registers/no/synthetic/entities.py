"""Brønnøysund's entities, as one pretty-printed JSON array."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np

from registry_lakehouse.registers.no.synthetic.fields import (
    activity,
    coded,
    email,
    entity_number,
    flag,
    headcount,
    json_list,
    json_object,
    link,
    quoted,
    street_line,
)
from registry_lakehouse.synthetic import vocabulary
from registry_lakehouse.synthetic.activities import ACTIVITIES, LABELS
from registry_lakehouse.synthetic.branches import name_ending, stated_home
from registry_lakehouse.synthetic.columns import (
    Column,
    choose,
    concat,
    digits,
    iso_dates,
    pick,
    upper,
    when,
)
from registry_lakehouse.synthetic.files import json_array, write_gzip
from registry_lakehouse.synthetic.population import INSOLVENCY, LIQUIDATION, STRIKE_OFF, Units
from registry_lakehouse.synthetic.writers import Identity, ReleaseSpec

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


def write(spec: ReleaseSpec) -> Iterator[Path]:
    records = (
        json_object(1, _entities(units, spec.date)) for units in spec.population.chunks(8192)
    )
    yield write_gzip(spec.folder / "enheter_alle.json.gz", json_array(records))


def identity(units: Units) -> Identity:
    return Identity(entity_number(units))


def _unknown_british_number(units: Units) -> Column:
    """Above all that the UK's register uses, so that no unplanted branch finds a home by chance."""
    return digits(20_000_000 + units.draws.below("home number", 17_000_000))


def _stated_home(units: Units) -> Identity:
    """With a made-up British number or address where a look-alike states another one."""
    home = stated_home(units)
    other_number = units.roles.branches(lambda case: case.number == "another")
    other_address = units.roles.branches(lambda case: case.address == "another")
    street = concat(digits(units.house_number), " ", upper(units.street), " ROAD")
    return Identity(
        when(other_number, _unknown_british_number(units), home.number),
        when(other_address, street, home.street),
        when(other_address, "LONDON", home.place),
    )


def _entities(units: Units, released: date) -> dict[str, Column]:
    draws, person, staff, distress = units.draws, units.is_person, units.employees, units.distress
    codes, descriptions, endings, weights = zip(*_FORMS, strict=True)
    form = np.where(draws.chance("estate", 0.01), _KBO, _ENK)
    form = np.where(person, form, np.where(units.is_abroad, _NUF, draws.weighted("form", weights)))
    roles, home = units.roles, _stated_home(units)
    form = roles.legal_form(form, branch=_NUF, company=_AS)
    address = _address(units, home)
    lead = when(person, "", choose(draws, "lead", {"": 997, "@": 1, "-": 1, "+": 1}))
    name, number, born = upper(units.name), entity_number(units), quoted(iso_dates(units.born))
    old_code = units.earlier_name_code(1)
    old_name = {
        "navn": quoted(
            upper(when(person, vocabulary.surname(old_code), vocabulary.company_name(old_code)))
        ),
        "fraDato": quoted(iso_dates(units.born), " 09:00:00"),
        "tilDato": quoted(iso_dates(units.born + 1), " 09:00:00"),
    }
    has_old_name = (units.changes("renamed") > 0) | draws.chance("old name", 0.2)
    label, second = pick(LABELS, units.activity), draws.below("second code", len(ACTIVITIES))
    has_office = units.at_agent | draws.chance("has office", 0.97)
    # No Norwegian subscriber's number starts with 1.
    phone = quoted(digits(10_000_000 + draws.below("phone", 10_000_000)))
    purpose = json_list(
        2,
        quoted(label, ", samt alt som står i naturlig forbindelse med dette,"),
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
    # Each company files in a month of its own, so that no month changes them all.
    last_accounts = released.year - 1 - (draws.below("filing month", 12) >= released.month)
    return {
        "organisasjonsnummer": quoted(number),
        "navn": quoted(lead, name, name_ending(units, pick(endings, form))),
        "organisasjonsform": json_object(
            2,
            {
                "kode": quoted(pick(codes, form)),
                "beskrivelse": quoted(pick(descriptions, form)),
                "_links": link(3, "/organisasjonsformer/", pick(codes, form)),
            },
        ),
        "historiskeNavn": when(has_old_name, json_list(2, json_object(3, old_name)), "[]"),
        "hjemmeside": when(draws.chance("site", 0.15), quoted("www.", units.domain)),
        "postadresse": when(~has_office | draws.chance("has post", 0.25), address),
        "registreringsdatoEnhetsregisteret": born,
        "registrertIMvaregisteret": flag(in_vat),
        "naeringskode1": when(
            draws.chance("unstated", 0.04),
            coded("00.000", "Uoppgitt"),
            activity(units.activity, released),
        ),
        "naeringskode2": when(draws.chance("two codes", 0.06), activity(second, released)),
        **headcount(staff, released),
        "registreringsdatoMerverdiavgiftsregisteret": when(in_vat, born),
        "registreringsdatoMerverdiavgiftsregisteretEnhetsregisteret": when(in_vat, born),
        "registreringsdatoAntallAnsatteEnhetsregisteret": when(staff > 0, f'"{released:%Y-%m}-01"'),
        "epostadresse": email(units),
        "telefon": when(draws.chance("landline", 0.2), phone),
        "mobil": when(draws.chance("mobile", 0.3), phone),
        "forretningsadresse": when(has_office, address),
        "stiftelsesdato": when(~person, quoted(iso_dates(units.born - draws.below("founded", 40)))),
        "institusjonellSektorkode": when(
            person,
            coded("8200", "Personlig næringsdrivende"),
            coded("2100", "Private aksjeselskaper mv."),
        ),
        "registrertIForetaksregisteret": flag(~person),
        "registrertIStiftelsesregisteret": "false",
        "registrertIFrivillighetsregisteret": "false",
        "sisteInnsendteAarsregnskap": when(form == _AS, quoted(digits(last_accounts))),
        "konkurs": flag(distress == INSOLVENCY),
        "konkursdato": when(
            distress == INSOLVENCY,
            quoted(iso_dates(np.maximum(units.born, units.population.month_starts[0] - 60))),
        ),
        "underAvvikling": flag(distress == LIQUIDATION),
        "underTvangsavviklingEllerTvangsopplosning": flag(
            (distress == STRIKE_OFF) & draws.chance("forced", 0.2)
        ),
        "underRekonstruksjonsforhandlingDato": when(units.every(1500, 160), born),
        "registreringsnummerIHjemlandet": quoted(
            when(roles.is_planted, home.number, when(form == _NUF, _unknown_british_number(units)))
        ),
        "underlagtLovgivningLandKode": quoted(
            when(roles.is_planted, roles.text(lambda case: case.states), when(form == _NUF, "GB"))
        ),
        "maalform": choose(draws, "language", {'"Bokmål"': 9, '"Nynorsk"': 1}),
        "vedtektsdato": when(~person, born),
        "vedtektsfestetFormaal": when(~person, purpose),
        "aktivitet": purpose,
        "registreringsdatoForetaksregisteret": when(~person, born),
        "registrertIPartiregisteret": "false",
        "paategninger": "[]",
        "erIKonsern": "false",
        "kapital": when(form == _AS, json_object(2, capital)),
        "respons_klasse": '"Enhet"',
        "_links": link(2, "/enheter/", number),
        "links": "[]",
    }


def _address(units: Units, home: Identity) -> Column:
    is_stated = units.roles.branches(lambda case: case.address)
    draws, at_home = units.address_draws, ~units.is_abroad & ~is_stated
    country = when(is_stated, units.roles.text(lambda case: case.homes[0]), "GB")
    land = when(is_stated, units.roles.text(lambda c: _COUNTRIES.get(c.homes[0])), _COUNTRIES["GB"])
    street = street_line(units)
    street = when(draws.chance("capitals", 0.05), upper(street), street)
    street, abroad = when(is_stated, home.street, street), when(is_stated, home.place, "LONDON")
    host_code = draws.below("host", vocabulary.COMPANY_NAMES)
    host = when(units.is_person, vocabulary.surname(host_code), vocabulary.company_name(host_code))
    care_of = quoted(choose(draws, "care of", {None: 90, "c/o ": 8, "v/ ": 2}), host)
    return json_object(
        2,
        {
            "land": when(at_home, '"Norge"', quoted(land)),
            "landkode": when(at_home, '"NO"', quoted(country)),
            "postnummer": when(at_home, quoted(units.place("postcode"))),
            "poststed": quoted(when(at_home, upper(units.place("town")), abroad)),
            "adresse": json_list(3, care_of, quoted(street)),
            "kommune": when(at_home, quoted(upper(units.place("admin2_name")))),
            "kommunenummer": when(at_home, quoted(units.place("municipality"))),
        },
    )
