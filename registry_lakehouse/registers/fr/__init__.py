"""France."""

from registry_lakehouse.countries import Country, OwnResolver, SourceRules
from registry_lakehouse.registers.fr import addresses, ids, opt_outs

COUNTRY = Country(
    mapping=f"{__name__}.mapping",
    synthetic=f"{__name__}.synthetic",
    geocoder=f"{__name__}.geocoder",
    parse_id=ids.parse,
    resolvers={"datagouv": OwnResolver(module=f"{__name__}.datagouv", gives_checksums=True)},
    site_suffix=5,
    sources={
        "fr_establishments": SourceRules(withheld=opt_outs.OF_SITE, id_parts=("siren", "nic")),
        "fr_legal_units": SourceRules(withheld=opt_outs.OF_LEGAL_UNIT),
    },
    legal_forms=(
        *("sarl", "sarlu", "eurl", "sas", "sasu", "sa", "sci", "snc", "scp", "scm", "selarl"),
        *("selas", "scop", "gie", "gaec", "earl", "scea", "cie", "societe", "societe anonyme"),
        *("societe civile immobiliere", "societe par actions simplifiee"),
        "societe a responsabilite limitee",
    ),
    id_headers=("siret", "siren", "tva"),
    country_headers=("pays",),
    address_words=addresses.WORDS,
)
