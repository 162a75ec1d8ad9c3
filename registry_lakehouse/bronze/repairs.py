"""Undo one change that a spreadsheet or R makes to a column of text.

Each function returns the very array that it was given when there is nothing to undo.
"""

import re
import unicodedata
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from registry_lakehouse.bronze.arrays import for_distinct, text_bytes

GROUPED = "^[0-9]{1,3}(?:[,. \u00a0\u202f][0-9]{3})+$"
SCIENTIFIC = r"^([0-9])(?:[.,]([0-9]{1,30}))?([eE])\+([0-9]{1,2})$"

_DECIMAL_COMMA = "^(-?[0-9]+),([0-9]+)$"
_WHOLE_NUMBER = re.compile(" *([0-9]+)(?:[.,]0)? *")
# The first two bytes of a UTF-8 letter as Windows-1252 shows them, or an accent on its own.
_MOJIBAKE = "[ÂÃÄÅÈÐÑâ][\u0080-¿ŒœŠšŸŽžƒˆ˜–-›€™]|[\u0300-\u036f]"


def with_decimal_point(values: pa.Array) -> pa.Array:
    if ord(",") not in text_bytes(values):
        return values
    with_comma = pc.match_substring_regex(values, _DECIMAL_COMMA)
    # `1,234` may be a thousand, unless another value shows what the comma is for.
    if not pc.and_not(with_comma, pc.match_substring_regex(values, GROUPED)).true_count:
        return values
    return pc.replace_substring_regex(values, _DECIMAL_COMMA, r"\1.\2")


def without_float_ending(values: pa.Array) -> pa.Array:
    if ord(".") not in text_bytes(values):
        return values
    return _replace(values, pc.ends_with(values, ".0"), lambda n: re.sub(r"^(-?\d+)\.0$", r"\1", n))


def written_out(values: pa.Array, *, rare_share: float = 1.0) -> pa.Array:
    """Write out scientific notation that has lost no digit.

    R writes `1e+05` where that is shorter and exact. It is taken for that only in up to
    `rare_share` of the values, since a program that rounds writes them all so.
    """
    if ord("+") not in text_bytes(values):
        return values
    is_scientific = pc.match_substring_regex(values, SCIENTIFIC)
    is_rare = is_scientific.true_count <= max(1, rare_share * (len(values) - values.null_count))

    def in_full(text: str) -> str:
        first, decimals, letter, exponent = re.findall(SCIENTIFIC, text)[0]
        digits, width = str(first + decimals), int(exponent) + 1
        is_from_r = is_rare and letter == "e" and len(text) < width
        return digits.ljust(width, "0") if len(digits) == width or is_from_r else text

    return _replace(values, is_scientific, in_full)


def with_leading_zeros(values: pa.Array, width: int) -> pa.Array:
    """Pad codes to their width, and take off a float's `.0`."""
    is_odd = pc.less(pc.binary_length(values), pa.scalar(width, pa.int32()))
    for point in ".,":
        if ord(point) in text_bytes(values):
            is_odd = pc.or_(is_odd, pc.ends_with(values, f"{point}0"))

    def pad(text: str) -> str:
        number = _WHOLE_NUMBER.fullmatch(text)
        # For a longer code, a lone 0 is a publisher's "unknown".
        return number[1].zfill(width) if number and (number[1] != "0" or width <= 2) else text

    return _replace(values, is_odd, pad)


def as_dotted_code(values: pa.Array) -> pa.Array:
    """Turn the number 1.1 back into the code `01.10`."""
    is_number = pc.match_substring_regex(values, "^[0-9]{1,2}(?:[.,][0-9]{1,2})?$")
    return _replace(values, is_number, lambda n: f"{float(n.replace(',', '.')):05.2f}")


def as_iso_dates(values: pa.Array, pattern: str, replacement: str) -> pa.Array:
    """Reorder dates by a `replacement` that puts a zero before every month and day."""
    reordered = pc.replace_substring_regex(values, pattern, replacement)
    return pc.replace_substring_regex(reordered, "-0([0-9]{2})", r"-\1")


def without_mojibake(values: pa.Array) -> pa.Array:
    """Turn `OÃœ`, from a program that opened UTF-8 as Windows-1252, back into `OÜ`."""
    if text_bytes(values).max(initial=0) < 0x80:
        return values
    return _replace(values, pc.match_substring_regex(values, _MOJIBAKE), _fix_encoding)


def _fix_encoding(text: str) -> str:
    import ftfy  # slow to import, and seldom needed

    return unicodedata.normalize("NFC", ftfy.fix_encoding(text))


def _replace(values: pa.Array, where: pa.Array, repair: Callable[[str], str]) -> pa.Array:
    if not where.true_count:
        return values
    before = values.filter(where)
    after = for_distinct(before, repair, pa.string())
    return values if after.equals(before) else pc.replace_with_mask(values, where, after)
