"""A registry code, or a VAT number, which is another number that the register lists beside it."""

import re

from registry_lakehouse.countries import KeySource, TypedId
from registry_lakehouse.silver.id_parsing import weighted_sum

WEIGHTS = range(1, 8)
# For a code whose first sum leaves 10.
SECOND_WEIGHTS = range(3, 10)

_CODE = re.compile(r"[0-9]{8}")
_VAT = re.compile(r"10[0-9]{7}")


def parse(compact: str, _: KeySource) -> TypedId | None:
    if _CODE.fullmatch(compact):
        first = weighted_sum(compact, WEIGHTS) % 11
        check = first if first < 10 else weighted_sum(compact, SECOND_WEIGHTS) % 11 % 10
        return TypedId("business_id", compact) if check == int(compact[7]) else None
    if _VAT.fullmatch(compact) and weighted_sum(compact, (3, 7, 1) * 3) % 10 == 0:
        return TypedId("vat_number", f"EE{compact}")
    return None
