"""A site's derived key, or its owner's tax id. A person's is stored as a pseudonym."""

import hmac
import re

from registry_lakehouse.countries import KeySource, TypedId
from registry_lakehouse.silver.id_parsing import luhn_is_valid

_ENTITY = re.compile(r"[ABCDEFGHJNPQRSUVW]([0-9]{7})([0-9A-J])")
_PSEUDONYM = re.compile(r"X[0-9A-F]{20}")
_SITE = re.compile(rf"([A-W][0-9]{{7}}[0-9A-J]|{_PSEUDONYM.pattern})([0-9A-F]{{12}})")
_PERSON = re.compile(r"([KLMXYZ]?)([0-9]{1,9})([A-Z]?)")
_CHECK_DIGITS = str.maketrans("JABCDEFGHI", "0123456789")
_PERSON_LETTERS = "TRWAGMYFPDXBNJZSQVHLCKE"


def parse(compact: str, privacy_key: KeySource) -> TypedId | None:
    if site := _SITE.fullmatch(compact):
        return TypedId("business_id", f"{site[1]}-{site[2].lower()}")
    if entity := _ENTITY.fullmatch(compact):
        is_valid = luhn_is_valid(entity[1] + entity[2].translate(_CHECK_DIGITS))
        return TypedId("legal_entity_id", compact) if is_valid else None
    if _PSEUDONYM.fullmatch(compact):
        return TypedId("legal_entity_id", compact)
    if (person := _PERSON.fullmatch(compact)) and _is_valid_person(*person.groups()):
        # As `bronze.navarra` makes it: from the id without its padding and its letter.
        digest = hmac.digest(privacy_key(), f"{person[1]}{int(person[2])}".encode(), "sha256")
        return TypedId("legal_entity_id", f"X{digest.hex()[:20].upper()}")
    return None


def _is_valid_person(series: str, digits: str, letter: str) -> bool:
    if not letter:
        # The publisher itself leaves the letter out.
        return len(digits) >= 7
    number = int(digits) + {"Y": 10_000_000, "Z": 20_000_000}.get(series, 0)
    return letter == _PERSON_LETTERS[number % 23]
