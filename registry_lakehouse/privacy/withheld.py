"""What a publisher withholds of an opt-out, in its own columns. Every `run` reads this."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Withheld:
    # The column of `ops.opt_outs` that holds this source's id.
    listed_as: str
    # What the publisher writes in place of a value, so that masked and later files read alike.
    placeholder: str
    # By the part of an opt-out that hides them.
    columns: Mapping[str, tuple[str, ...]]


def _of_both_addresses(*names: str) -> tuple[str, ...]:
    return tuple(f"{name}{second}Etablissement" for name in names for second in ("", "2"))


WITHHELD = {
    "fr_establishments": Withheld(
        "business_id",
        "[ND]",
        {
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
    ),
    "fr_legal_units": Withheld(
        "legal_entity_id",
        "[ND]",
        {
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
    ),
}
