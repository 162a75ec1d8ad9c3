"""An organisation number, which is also the VAT number once it ends in MVA."""

import operator
import re

from registry_lakehouse.countries import KeySource, TypedId

_NUMBER = re.compile(r"([0-9]{9})(?:MVA)?")
_WEIGHTS = (3, 2, 7, 6, 5, 4, 3, 2, 1)


def parse(compact: str, _: KeySource) -> TypedId | None:
    number = _NUMBER.fullmatch(compact)
    if number and sum(map(operator.mul, map(int, number[1]), _WEIGHTS)) % 11 == 0:
        return TypedId("business_id", number[1])
    return None
