"""The columns that INSEE withholds of a unit that has opted out of publication."""

from registry_lakehouse.countries import Withheld

PLACEHOLDER = "[ND]"


def _of_both_addresses(*names: str) -> tuple[str, ...]:
    return tuple(f"{name}{second}Etablissement" for name in names for second in ("", "2"))


OF_SITE = Withheld(
    listed_as="business_id",
    placeholder=PLACEHOLDER,
    columns={
        "street": (
            *_of_both_addresses("complementAdresse", "distributionSpeciale", "numeroVoie"),
            *_of_both_addresses("indiceRepetition", "typeVoie", "libelleVoie"),
            "dernierNumeroVoieEtablissement",
            "indiceRepetitionDernierNumeroVoieEtablissement",
            "identifiantAdresseEtablissement",
            "coordonneeLambertAbscisseEtablissement",
            "coordonneeLambertOrdonneeEtablissement",
            "enseigne1Etablissement",
            "enseigne2Etablissement",
            "enseigne3Etablissement",
            "denominationUsuelleEtablissement",
        ),
        "postcode": _of_both_addresses("codePostal", "codeCedex", "libelleCedex"),
        "town": _of_both_addresses("libelleCommune", "libelleCommuneEtranger"),
    },
)
OF_LEGAL_UNIT = Withheld(
    listed_as="legal_entity_id",
    placeholder=PLACEHOLDER,
    columns={
        "name": (
            "sigleUniteLegale",
            "sexeUniteLegale",
            *(f"prenom{which}UniteLegale" for which in (1, 2, 3, 4, "Usuel")),
            "pseudonymeUniteLegale",
            "nomUniteLegale",
            "nomUsageUniteLegale",
            "denominationUniteLegale",
            *(f"denominationUsuelle{which}UniteLegale" for which in (1, 2, 3)),
        )
    },
)
