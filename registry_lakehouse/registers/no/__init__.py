"""Norway."""

from registry_lakehouse.countries import Country
from registry_lakehouse.registers.no import addresses, ids

COUNTRY = Country(
    mapping=f"{__name__}.mapping",
    synthetic=f"{__name__}.synthetic",
    geocoder=f"{__name__}.geocoder",
    parse_id=ids.parse,
    legal_forms=("as", "a s", "asa", "ans", "da", "ks", "ba", "nuf", "aksjeselskap"),
    country_headers=("land",),
    address_words=addresses.WORDS,
)
