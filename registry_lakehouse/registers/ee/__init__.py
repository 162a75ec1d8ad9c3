"""Estonia."""

from registry_lakehouse.countries import Country, SourceRules
from registry_lakehouse.registers.ee import addresses, ids

COUNTRY = Country(
    mapping=f"{__name__}.mapping",
    synthetic=f"{__name__}.synthetic",
    geocoder=f"{__name__}.geocoder",
    parse_id=ids.parse,
    sources={"ee_companies": SourceRules(code_pages={"cp1257": "šžŠŽ"})},
    legal_forms=(
        *("as", "ou", "osauhing", "aktsiaselts", "mtu", "mittetulundusuhing", "sihtasutus"),
        *("tu", "taisuhing", "uu", "usaldusuhing", "tulundusuhistu", "ku", "korteriuhistu"),
    ),
    id_headers=("registrikood",),
    country_headers=("riik",),
    address_words=addresses.WORDS,
)
