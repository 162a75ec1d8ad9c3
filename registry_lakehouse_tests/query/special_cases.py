"""Two months of rows for cases that would disturb the counts of the main lake."""

from registry_lakehouse_tests.support.registers import estonian, french_owner, french_site, siret

LIVING, CEASING, UNTOLD_OPEN, UNTOLD_SHUT, OPTED_OUT = 1, 2, 3, 4, 5
RENUMBERED, MOVER, CONVERTED, REWORDED, STEADY = 0, 6, 7, 9, 10
SHARED_VAT = "EE100000007"


def french_owners(is_later):
    states = {LIVING: "A", CEASING: "C" if is_later else "A", UNTOLD_OPEN: "", UNTOLD_SHUT: ""}
    bakeries = [
        french_owner(n, etatAdministratifUniteLegale=state, denominationUniteLegale="FOURNIL")
        for n, state in states.items()
    ]
    return [*bakeries, french_owner(OPTED_OUT)]


def french_sites(is_later):
    shut = {"etatAdministratifEtablissement": "F", "dateDebut": "2020-01-01"}
    street = (
        {"statutDiffusionEtablissement": "P"} if is_later else {"libelleVoieEtablissement": "X"}
    )
    return [
        *(french_site(n, etablissementSiege="true", **shut) for n in (1, 2, 3, 4)),
        french_site(UNTOLD_OPEN, siret=siret(UNTOLD_OPEN, 2)),
        french_site(OPTED_OUT, **street),
    ]


def estonians(is_later):
    def unit(number, place="0500", form="Osaühing", **more):
        return estonian(number, asukoha_ehak_kood=place, ettevotja_oiguslik_vorm=form, **more)

    return [
        *(unit(n, "0401" if is_later else "0400") for n in range(MOVER)),
        unit(MOVER, "0401" if is_later else "0500"),
        unit(CONVERTED, form="Usaldusühing" if is_later else "Täisühing"),
        unit(REWORDED, form="Maaparandusühistu" if is_later else "Tulundusühistu"),
        # It keeps the converted one's old form in use, and the steady ones the mover's old place.
        unit(8, form="Täisühing"),
        *(unit(n) for n in range(STEADY, 38)),
        *(unit(n, kmkr_nr=SHARED_VAT) for n in (38, 39)),
    ]
