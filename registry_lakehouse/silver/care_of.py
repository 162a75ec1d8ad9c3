"""Remove care-of names from an address, whose lines are separated by commas.

No pattern here looks ahead or behind, or uses `\\b`, on which the engines differ.

Everything from the mark goes, up to the end of the line or the plain start of a street. So `c/o
Kari Prøve Testgata 1` keeps `Testgata 1`, and `c/o Kari Prøve Kaia 1` keeps nothing, since no word
shows where the name ends. A name without a mark stays.
"""

from pyspark.sql import Column
from pyspark.sql import functions as F

from registry_lakehouse.address_words import AddressWords, any_of
from registry_lakehouse.contracts import Contract
from registry_lakehouse.countries import address_words
from registry_lakehouse.silver.text import without

_BEFORE_A_WORD = "^|[ ,;(-]"
_BEFORE_A_LINE = "^|, ?|[0-9][a-z]? "
_MARKS = (
    r"c ?[/\\] ?[o0](?:[ .:,-]|$)|c/-|℅|c[.]o[. ]|care[ -]of(?:[ :,]|$)|z[.]? ?hd[. ]"
    "|(?:for the )?attention(?: of|:)|attn?[ .:]|f[.]?a[.]?o[ .:]"
)
_SHORT_MARK = "c ?/"
# Abroad, that mark may stand for `calle`, which a house number shows.
_SHORT_MARK_AS_STREET = "(?i)c ?/[^,]*(, ?(n[.ºo ]*)?)?[0-9]"
_UNIT_LIKE_A_MARK = "c ?/ ?[1-9]|c/d(?: |$)"
_FLOOR = "(?:ground|first|second|third|[0-9]+(?:st|nd|rd|th)) floor"
_HOUSE_NUMBER = "[0-9]+[a-z]?(?:[-/][0-9]+[a-z]?)?(?: |,|$)"


def without_care_of(address: Column, contract: Contract, is_foreign: Column) -> Column:
    """From a mark, everything goes up to where a street plainly starts, or else to the comma."""
    # These mean something else within a line, as in `SMITH & CO/` and `RUE MADAME`.
    opening = f"co ?/|{any_of('attention|mrs?', *address_words(contract).titles)}[. ]"
    marks = opening if contract.c_means_street else f"{opening}|{_SHORT_MARK}"
    is_street = is_foreign & address.rlike(_SHORT_MARK_AS_STREET)
    rest = F.when(is_street, _without_names(address, contract, opening)).otherwise(
        _without_names(address, contract, marks)
    )
    # Nearly every address has no mark, and looking is far cheaper than replacing.
    return F.when(address.rlike(_any_mark(address_words(contract), marks)), rest).otherwise(address)


def ends_in_care_of(line: Column | str, contract: Contract) -> Column:
    """Whether the name is on the next line."""
    mark = any_of(_MARKS, *address_words(contract).care_of_marks)
    return F.rlike(line, F.lit(f"(?i)(?:{_BEFORE_A_WORD}){mark}[ .:]*$")).eqNullSafe(True)


def _any_mark(words: AddressWords, opening_marks: str) -> str:
    mark = any_of(_MARKS, *words.care_of_marks)
    return f"(?i)(?:({_BEFORE_A_WORD}){mark}|({_BEFORE_A_LINE})(?:{opening_marks}))"


def _without_names(address: Column, contract: Contract, opening_marks: str) -> Column:
    words = address_words(contract)
    unit = f"{any_of('unit|suite|flat|p[.]? ?o[.]? box', *words.box_starts)} [a-z]?[0-9]"
    # Where the number comes last, only a word for street shows where the name ends.
    number = [_HOUSE_NUMBER] if contract.house_number == "before_street" else []
    street = any_of(unit, _FLOOR, *number, *words.street_starts)
    # A look-alike is matched first, and put back.
    kept = any_of(_UNIT_LIKE_A_MARK, *words.not_care_of)
    look_alike = f"(?i)((?:{_BEFORE_A_LINE}|{_BEFORE_A_WORD}){kept})"
    name = f"{_any_mark(words, opening_marks)}[ .:]*(?:, ?)?(?:(?:[^,]*? )??({street})|[^,]*)"
    rest = F.regexp_replace(address, f"{look_alike}|{name}", "$1$2$3$4")
    return without(F.btrim(F.regexp_replace(rest, "[ ;(-]*,[ ,]*", ", "), F.lit(" ,;(-")), "")
