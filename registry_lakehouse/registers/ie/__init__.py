"""Ireland."""

from registry_lakehouse.address_words import AddressWords
from registry_lakehouse.countries import Country
from registry_lakehouse.registers.ie import ids

COUNTRY = Country(
    mapping=f"{__name__}.mapping",
    synthetic=f"{__name__}.synthetic",
    parse_id=ids.parse,
    legal_forms=(
        *("limited", "ltd", "plc", "uc", "ulc", "dac", "clg", "teoranta", "teo"),
        *("designated activity company", "company limited by guarantee"),
    ),
    id_headers=("cro(id|no|nr|num|number|code)?",),
    address_words=AddressWords(is_shared=True, within_name=("DAC",)),
)
