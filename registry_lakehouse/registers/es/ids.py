"""A site's derived key, or its owner's tax id. A person's is stored as a pseudonym."""

import hmac
import re

from registry_lakehouse.countries import KeySource, TypedId
from registry_lakehouse.silver.id_parsing import luhn_is_valid

ENTITY = re.compile("[ABCDEFGHJNPQRSUVW][0-9]{7}[0-9A-J]")
# Some kinds of entity write their check digit as a letter.
CHECK_LETTERS = "JABCDEFGHI"

_PSEUDONYM = re.compile(r"X[0-9A-F]{20}")
_SITE = re.compile(rf"([A-W][0-9]{{7}}[0-9A-J]|{_PSEUDONYM.pattern})([0-9A-F]{{12}})")
_PERSON = re.compile(r"([KLMXYZ]?)([0-9]{1,9})([A-Z]?)")
_CHECK_DIGITS = str.maketrans(CHECK_LETTERS, "0123456789")
_PERSON_LETTERS = "TRWAGMYFPDXBNJZSQVHLCKE"


def parse(compact: str, privacy_key: KeySource) -> TypedId | None:
    if site := _SITE.fullmatch(compact):
        return TypedId("business_id", f"{site[1]}-{site[2].lower()}")
    if ENTITY.fullmatch(compact):
        return TypedId("legal_entity_id", compact) if is_entity(compact) else None
    if _PSEUDONYM.fullmatch(compact):
        return TypedId("legal_entity_id", compact)
    if (person := _PERSON.fullmatch(compact)) and _is_valid_person(*person.groups()):
        return TypedId("legal_entity_id", pseudonym(f"{person[1]}{int(person[2])}", privacy_key()))
    return None


def is_entity(tax_id: str) -> bool:
    return bool(ENTITY.fullmatch(tax_id)) and luhn_is_valid(tax_id[1:].translate(_CHECK_DIGITS))


def pseudonym(tax_id: str, key: bytes) -> str:
    """For a person's id without its padding and its last letter."""
    return "X" + hmac.digest(key, tax_id.encode(), "sha256").hex()[:20].upper()


def _is_valid_person(series: str, digits: str, letter: str) -> bool:
    if not letter:
        # The publisher itself leaves the letter out.
        return len(digits) >= 7
    number = int(digits) + {"Y": 10_000_000, "Z": 20_000_000}.get(series, 0)
    return letter == _PERSON_LETTERS[number % 23]
