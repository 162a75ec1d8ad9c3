"""Records of Estonia's activities and of Norway's entities and workplaces."""

from stdnum.no import orgnr

from registry_lakehouse_tests.support.registers import estonian_code

ORGANISATIONS = [n for n in map(str, range(912345600, 912349000)) if orgnr.is_valid(n)]


def activity(emtak, nace, version=3, **fields):
    return {
        "kirje_id": 9001,
        "emtak_kood": emtak,
        "emtak_versioon": version,
        "nace_kood": nace,
        "on_pohitegevusala": True,
        "lopp_kpv": None,
    } | fields


def general_data(number, *activities, name="Firma"):
    return {
        "ariregistri_kood": int(estonian_code(number)),
        "nimi": name,
        "yldandmed": {
            "sidevahendid": [{"liik": "EMAIL", "sisu": f"{name}@firma.example"}],
            "arinimed": [{"sisu": name}],
            "teatatud_tegevusalad": list(activities),
        },
    }


def entity(number, form="AS", code="70.100", staff=None, **fields):
    return {
        "organisasjonsnummer": ORGANISATIONS[number],
        "navn": f"FIRMA {number}",
        "organisasjonsform": {"kode": form},
        "naeringskode1": {"kode": code},
        "antallAnsatte": staff,
    } | fields


def workplace(number, owner, name="KAI", code="03.110", staff=None, **fields):
    return entity(number, "BEDR", code, staff) | {
        "navn": f"{name} {number}",
        "overordnetEnhet": ORGANISATIONS[owner],
        "beliggenhetsadresse": {"adresse": [f"{name}GATA {number}"], "postnummer": "9990"},
        **fields,
    }
