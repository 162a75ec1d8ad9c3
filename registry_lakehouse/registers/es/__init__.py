"""Spain (Navarra)."""

from registry_lakehouse.countries import Country
from registry_lakehouse.registers.es import ids

COUNTRY = Country(
    mapping=f"{__name__}.mapping", synthetic=f"{__name__}.synthetic", parse_id=ids.parse
)
