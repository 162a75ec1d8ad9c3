"""A registry code, or a VAT number, which is another number that the register lists beside it."""

import operator
import re
from collections.abc import Iterable

from registry_lakehouse.countries import KeySource, TypedId

_CODE = re.compile(r"[0-9]{8}")
_VAT = re.compile(r"10[0-9]{7}")


def parse(compact: str, _: KeySource) -> TypedId | None:
    if _CODE.fullmatch(compact):
        first = _weighted(compact, range(1, 8)) % 11
        check = first if first < 10 else _weighted(compact, range(3, 10)) % 11 % 10
        return TypedId("business_id", compact) if check == int(compact[7]) else None
    if _VAT.fullmatch(compact) and _weighted(compact, (3, 7, 1) * 3) % 10 == 0:
        return TypedId("vat_number", f"EE{compact}")
    return None


def _weighted(digits: str, weights: Iterable[int]) -> int:
    return sum(map(operator.mul, map(int, digits), weights))
