"""Taking care-of names out of an address, whose lines are separated by commas.

No pattern here looks ahead or behind, or uses `\\b`, on which the engines differ.
"""

from pyspark.sql import Column
from pyspark.sql import functions as F

from registry_lakehouse.contracts import Contract
from registry_lakehouse.silver.text import without

_BEFORE_A_WORD = "^|[ ,;(-]"
_MARKS = (
    r"c ?[/\\] ?[o0](?:[ .:,-]|$)|c/-|℅|c[.]o[. ]|v ?/|care[ -]of(?:[ :,]|$)|chez |z[.]? ?hd[. ]"
    "|(?:for the )?attention(?: of|:)|attn?[ .:]|f[.]?a[.]?o[ .:]"
)
# These mean something else within a line, as in `SMITH & CO/` and `RUE MADAME`.
_BEFORE_A_LINE = "^|, ?|[0-9][a-z]? "
_OPENING_MARKS = "co ?/|(?:attention|mrs?|mme|mlle|monsieur|madame)[. ]"
_SHORT_MARK = "c ?/"
_SPANISH_STREET = "(?i)c ?/[^,]*(, ?(n[.ºo ]*)?)?[0-9]"

# Units, streets named after someone's initials, French hamlets, and a common house name.
_LOOKALIKES = (
    "[cv] ?/ ?[1-9]|(?:c/d|v/w)(?: |$)|c[.]o[.] ?[^ ,]+ (?:gate|vei|veg)"
    "|(?:de|lieu[ -]dit) chez|chez nous"
)

_ANY_STREET = (
    "(?:unit|suite|flat|p[.]? ?o[.]? box|postboks|pb[.]?|bp) [a-z]?[0-9]"
    "|(?:ground|first|second|third|[0-9]+(?:st|nd|rd|th)) floor"
)
_STREET_STARTS = {
    "before_street": "[0-9]+[a-z]?(?:[-/][0-9]+[a-z]?)?(?: |,|$)"
    "|(?:rue|avenue|boulevard|chemin|impasse|route) [^ ,]",
    # Without a word for street, nothing shows where the name ends.
    "after_street": "(?:(?:[øØ]vre|nedre|gamle) )?[^ ,]{2,}(?:gat[ae]n?|ve[ig](?:en)?) [0-9]"
    "|[^ ,]+ (?:tn|mnt|pst|tee)[.]? [0-9]",
}


def without_care_of(address: Column, contract: Contract, is_foreign: Column) -> Column:
    """From a mark, everything goes up to where a street plainly starts, or else to the comma."""
    marks = _OPENING_MARKS if contract.c_means_street else f"{_OPENING_MARKS}|{_SHORT_MARK}"
    is_spanish = is_foreign & address.rlike(_SPANISH_STREET)
    # Nearly every address has no mark, and looking is far cheaper than replacing.
    return (
        F.when(~address.rlike(_any_mark(marks)), address)
        .when(is_spanish, _without_names(address, contract, _OPENING_MARKS))
        .otherwise(_without_names(address, contract, marks))
    )


def ends_in_care_of(line: Column | str) -> Column:
    """Whether the name is on the next line."""
    return F.rlike(line, F.lit(f"(?i)(?:{_BEFORE_A_WORD})(?:{_MARKS})[ .:]*$")).eqNullSafe(True)


def _any_mark(opening_marks: str) -> str:
    return f"(?i)(?:({_BEFORE_A_WORD})(?:{_MARKS})|({_BEFORE_A_LINE})(?:{opening_marks}))"


def _without_names(address: Column, contract: Contract, opening_marks: str) -> Column:
    street = "|".join(filter(None, [_ANY_STREET, _STREET_STARTS.get(str(contract.house_number))]))
    # A lookalike is matched first, and put back.
    lookalike = f"(?i)((?:{_BEFORE_A_LINE}|{_BEFORE_A_WORD})(?:{_LOOKALIKES}))"
    name = f"[ .:]*(?:, ?)?(?:(?:[^,]*? )??({street})|[^,]*)"
    rest = F.regexp_replace(address, f"{lookalike}|{_any_mark(opening_marks)}{name}", "$1$2$3$4")
    return without(F.btrim(F.regexp_replace(rest, "[ ;(-]*,[ ,]*", ", "), F.lit(" ,;(-")), "")
