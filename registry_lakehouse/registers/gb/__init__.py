"""The United Kingdom."""

from registry_lakehouse.address_words import AddressWords
from registry_lakehouse.countries import Country
from registry_lakehouse.registers.gb import ids

COUNTRY = Country(
    mapping=f"{__name__}.mapping",
    synthetic=f"{__name__}.synthetic",
    parse_id=ids.parse,
    legal_forms=(
        *("limited", "ltd", "plc", "llp", "lp", "cic", "cio", "unlimited", "cyfyngedig", "cyf"),
        *("public limited company", "limited liability partnership"),
        "community interest company",
    ),
    id_headers=("(ch|companieshouse)(id|no|nr|num|number|code)", "crn"),
    # Companies House writes its default address as a bare box number and the company's number.
    address_words=AddressWords(
        is_shared=True, corrections={"^,([0-9]+), [0-9A-Z]{2}[0-9]{6}": ",PO BOX $1,"}
    ),
)
