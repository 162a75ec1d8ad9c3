"""Clean text with native expressions that mean the same on every engine."""

import unicodedata

from pyspark.sql import Column
from pyspark.sql import functions as F

# Spelled out, because engines disagree on whether \s matches a no-break space.
_ODD_SPACE = "\\t\\r\\n\\x0B\\f\u00a0\u2007\u202f"

# Lower-case Latin letters and their plain ones. Unicode does not take the first few apart.
UNACCENTED = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i"} | {
    letter: base
    for letter in map(chr, range(0xE0, 0x21C))
    if letter.islower() and (base := unicodedata.normalize("NFD", letter)[0]).isascii()
}


def as_column(value: Column | str) -> Column:
    return F.col(value) if isinstance(value, str) else value


def is_filled(value: Column | str) -> Column:
    """`value != ""`, which takes Sail 30 times as long for each value that is null or empty.

    It would give `memcmp` an empty buffer's made-up address, which stalls a CPU with AVX-512.
    """
    return F.octet_length(value) > 0


def without(value: Column | str, *placeholders: object) -> Column:
    """Null where the register writes a placeholder for an unknown."""
    column = as_column(value)
    for placeholder in placeholders:
        column = F.nullif(column, F.lit(placeholder))
    return _if_filled(value, column) if "" in placeholders else column


def _if_filled(value: Column | str, cleaned: Column) -> Column:
    """Skip a named column's empty values. To test an expression too would double the plan."""
    return F.when(is_filled(value), cleaned) if isinstance(value, str) else cleaned


def code(value: Column | str) -> Column:
    """Trimmed, and null when empty. Cheaper than `text`, for values without inner spaces."""
    return _if_filled(value, without(F.trim(value), ""))


def text(value: Column | str) -> Column:
    """With single plain spaces, trimmed, and null when empty."""
    column = as_column(value)
    # Nearly all text is clean, and looking is several times cheaper than replacing.
    is_odd = column.rlike(f"  |[{_ODD_SPACE}]")
    spaced = F.when(is_odd, F.regexp_replace(column, f"[ {_ODD_SPACE}]+", " ")).otherwise(column)
    return _if_filled(value, code(spaced))


def joined(separator: str, *parts: Column | str) -> Column:
    """The parts that are not null, and null when all are."""
    return without(F.concat_ws(separator, *parts), "")


def extracted(value: Column | str, pattern: str) -> Column:
    """The pattern's first group, and null without a match."""
    return without(F.regexp_extract(value, pattern, 1), "")


def whole_number(value: Column | str) -> Column:
    """The digits of a number that may have passed through a float, as in `4782.0`."""
    return extracted(value, "^ *([0-9]+)([.,]0*)? *$")


def zero_padded(digits: Column, width: int) -> Column:
    """Padded on the left. Unlike `lpad`, it never cuts."""
    return F.when(F.length(digits) < width, F.lpad(digits, width, "0")).otherwise(digits)


def is_true(flag: Column | str) -> Column:
    """A flag that arrives as text. Null when it is neither true nor false."""
    return as_column(flag).try_cast("boolean")
