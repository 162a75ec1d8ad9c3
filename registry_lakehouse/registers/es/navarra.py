"""Navarra's persons and site keys, found while a person's tax id and street are still there."""

import hashlib
import hmac
import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from registry_lakehouse.bronze.arrays import column_of, for_distinct, with_column
from registry_lakehouse.registers.es.ids import ENTITY, is_entity, pseudonym

_PERSON = re.compile(r"([KLMXYZ]?)0*([0-9]+)[A-Z]?")
_FLOAT_ENDING = re.compile(r"[.,]0{1,2}$")
_JOINER = "\x1f"


def find_persons(rows: pa.Table, key: bytes) -> tuple[pa.Table, pa.Array]:
    """The rows with pseudonyms and `site_key`, and which of them to mask."""
    tax_ids = for_distinct(column_of(rows, "dnici"), _tax_id, pa.string())
    sites = pc.binary_join_element_wise(
        tax_ids,
        for_distinct(column_of(rows, "codpost"), _number, pa.string()).fill_null(""),
        for_distinct(column_of(rows, "callet"), _street, pa.string()).fill_null(""),
        for_distinct(column_of(rows, "portalt"), _number, pa.string()).fill_null(""),
        _JOINER,
    )
    rows = with_column(
        rows, "dnici", for_distinct(tax_ids, lambda i: _stored_id(i, key), pa.string())
    )
    rows = with_column(
        rows, "site_key", for_distinct(sites, lambda s: _site_key(s, key), pa.string())
    )
    return rows, pc.invert(for_distinct(tax_ids, is_entity, pa.bool_()))


def _tax_id(published: str) -> str | None:
    """One spelling an id: a person's comes padded or not, with its letter or without."""
    tax_id = re.sub(r"[^A-Z0-9]", "", _FLOAT_ENDING.sub("", published.strip()).upper())
    tax_id = tax_id.removeprefix("ES")
    person = _PERSON.fullmatch(tax_id)
    return person[1] + person[2] if person else tax_id or None


def _stored_id(tax_id: str, key: bytes) -> str:
    # An entity's shape with a wrong check digit is masked like a person but keeps its id, so that
    # silver rejects it. As a pseudonym it would pass for a sole trader, unnoticed.
    return tax_id if ENTITY.fullmatch(tax_id) else pseudonym(tax_id, key)


def _site_key(site: str, key: bytes) -> str:
    tax_id = site.partition(_JOINER)[0]
    if is_entity(tax_id):
        return f"{tax_id}-{hashlib.sha256(site.encode()).hexdigest()[:12]}"
    # Navarra has few enough streets to try them all against a plain hash.
    return f"{_stored_id(tax_id, key)}-{hmac.digest(key, site.encode(), 'sha256').hex()[:12]}"


def _street(name: str) -> str:
    """Letters and digits alone, but `KM 1,5` stays apart from `KM 15`."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().upper()
    return re.sub(r"[^A-Z0-9_]", "", re.sub(r"(?<=[0-9])[^A-Z0-9]+(?=[0-9])", "_", plain))


def _number(published: str) -> str:
    return _street(_FLOAT_ENDING.sub("", published.strip())).lstrip("0")
