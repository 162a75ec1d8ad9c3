"""Spain (Navarra)."""

from registry_lakehouse.countries import Country, SourceRules
from registry_lakehouse.registers.es import addresses, ids

COUNTRY = Country(
    mapping=f"{__name__}.mapping",
    synthetic=f"{__name__}.synthetic",
    geocoder=f"{__name__}.geocoder",
    parse_id=ids.parse,
    site_suffix=12,
    sources={"es_navarra": SourceRules(id_derived_from="dnici")},
    legal_forms=(
        *("sl", "s l", "slu", "sll", "slp", "sa", "s a", "sau", "sal", "scoop", "s coop", "cb"),
        *("sc", "sociedad limitada", "sociedad anonima", "sociedad cooperativa"),
    ),
    id_headers=("nif", "cif"),
    country_headers=("pa[ií]s",),
    address_words=addresses.WORDS,
)
