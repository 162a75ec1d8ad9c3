"""The building in an address line: its street and number, and one key for all their spellings.

Only what looks like a street and its number, or a building's name, is taken from a line, so a
person's name beside them stays behind. The patterns use neither `\\b`, `\\s` nor look-around,
on which engines disagree. The English words are here, and each country's folder adds its own.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.address_words import AddressWords, any_of
from registry_lakehouse.contracts import Contract
from registry_lakehouse.countries import address_words
from registry_lakehouse.geocode.keys import is_domestic, name_key
from registry_lakehouse.lake.hashing import hash_of
from registry_lakehouse.silver.codes import first_match
from registry_lakehouse.silver.text import extracted

_LETTER = "A-ZÀ-Ž"
_WORD = f"[{_LETTER}][{_LETTER}'’-]*"
_DIGITS = "[0-9]{1,5}"

_REST_OF_PART = f"[{_LETTER}][{_LETTER}0-9'’ -]*[,~]"
# After a hyphen comes a flat, or the end of a range.
_LAST_NUMBER = f"{_DIGITS}(?: ?[A-Z])?(?:/{_DIGITS}[A-Z]?)?[ ,~-]"

_UNIT = "UNITS?|SUITE|FLAT|OFFICE|ROOM|APT|APARTMENT|STUDIO|BLOCK|FLOOR|LEVEL|DEPT|DEPARTMENT"
_ENGLISH_TYPE = (
    "(?:STREET|ROAD|RD|AVENUE|AVE|LANE|PLACE|SQUARE|SQ|QUAY|WAY|CLOSE|DRIVE|COURT|TERRACE"
    "|CRESCENT|GARDENS|ROW|MALL)"
)
_SIDE = "(?:NORTH|SOUTH|EAST|WEST|UPPER|LOWER)"
_BUILDING = (
    "(?:BUILDINGS?|CENTRE|CENTER|CENTRAL|CHAMBERS|CHURCH|COURT|EXCHANGE|HALL|HUB|LODGE|MILLS"
    "|PLAZA|STUDIOS|TOWERS?|WHARF|WORKS)"
)
_NUMBER_WORD = "(?:ONE|TWO|THREE|FOUR|FIVE|SIX|SEVEN|EIGHT|NINE|TEN)"
# Streets and districts, and names that many buildings of one town bear.
_NAMES_NO_BUILDING = (
    f"^THE (?:.* )?(?:{_ENGLISH_TYPE}|PARK|ESTATE|GREEN|DIAMOND|PARADE|GROVE|HILL)$"
    "|^(?:THE )?(?:CITY |TOWN |BUSINESS |ENTERPRISE |SHOPPING |GATE |OLD |COACH |FARM )?"
    "(?:CENTRE|HOUSE|LODGE|COTTAGE|BUNGALOW|MEWS|OFFICES?|STUDIO)$"
)


_ABBREVIATIONS = {
    " STREET ": " ST ",
    " ROAD ": " RD ",
    " AVENUE ": " AV ",
    " AVE ": " AV ",
    " LANE ": " LN ",
    " PLACE ": " PL ",
    " SQUARE ": " SQ ",
    " DRIVE ": " DR ",
    " COURT ": " CT ",
    " UPPER ": " UPR ",
    " LOWER ": " LWR ",
}
_ONE_SPELLING = {
    # A range keeps a slash, or 1-2 would be 12.
    "([0-9][A-Z]?) *- *([0-9])": "$1/$2",
    # Lower Camden Street is Camden Street Lower.
    " (UPR|LWR) (.+)": " $2$1",
}

# A number can start a firm's name, too.
_FIRM = (
    "LTD|LIMITED|LLP|PLC|ACCOUNTANTS?|ACCOUNTANCY|ACCOUNTING|SOLICITORS?|ASSOCIATES|PARTNERS"
    "|PARTNERSHIP|PRACTICE|COMPANY|SERVICES|CONSULTING|GROUP|MRS?"
)


@dataclass(frozen=True)
class _Style:
    # What is taken out of a line, and what is put in its place.
    noise: Mapping[str, str]
    # Tried in order. The first group is the street with its number.
    streets: tuple[str, ...]
    # The same for a line with no street number, before the noise is taken out.
    stand_in: str
    # Tried in order, for a line with no street number. Each is a whole part between commas.
    buildings: tuple[str, ...]
    abbreviations: Mapping[str, str]


def _number_first(words: AddressWords) -> _Style:
    suffix = any_of(*words.number_suffixes, "[A-Z]")
    number = f"{_DIGITS}[A-Z]?(?: *[-/] *{_DIGITS}[A-Z]?)?(?: +{suffix})?[ ,]+"
    name = f"(?:{_WORD} +){{1,4}}"
    return _Style(
        noise={**_inside_building(words), **words.rewrites},
        streets=(
            f"[ ,~]({number}(?:{any_of(*words.street_types)} +{_REST_OF_PART}|{name}?"
            f"(?:{_ENGLISH_TYPE}(?: +(?:{_ENGLISH_TYPE}|{_SIDE}))?[ ,~]|ST *[,~])))",
            # With no type of street to go by, a number may be part of a name or of a date.
            f"(?:,| HOUSE ) *({number}{_REST_OF_PART})",
        ),
        stand_in=f"[ ,]({_box(words)} *{_DIGITS}[ ,]|UNIT +{number}{name}?"
        "(?:HOUSE|PARK|CENTRE|ESTATE|COURT|BUILDING)[ ,])",
        buildings=(
            f"{name}HOUSE",
            f"{name}{any_of(_BUILDING, *words.building_ends)}"
            f"|{any_of('THE', *words.building_starts, _NUMBER_WORD)}(?: +{_WORD}){{1,4}}",
        ),
        abbreviations={**_ABBREVIATIONS, **words.abbreviations},
    )


def _number_last(words: AddressWords) -> _Style:
    return _Style(
        # A legal form ends a name, so the street starts after it.
        noise={**_inside_building(words), f" {any_of(*words.after_name)} ": ",", **words.rewrites},
        streets=(
            f", *((?:{_WORD} +){{0,4}}(?:{_WORD})?{any_of(*words.street_types)} *{_LAST_NUMBER})",
            f", *((?:{_WORD} +){{1,7}}{_LAST_NUMBER})",
        ),
        stand_in=f"[ ,]({_box(words)} *{_DIGITS}[ ,])",
        buildings=(
            f"(?:{_WORD} +){{0,3}}{_WORD} ?{any_of(*words.building_ends)}"
            f"|{any_of(*words.building_starts)}(?: +{_WORD}){{1,4}}",
        ),
        abbreviations=words.abbreviations,
    )


def _box(words: AddressWords) -> str:
    return any_of("P *O *BOX", *words.boxes)


def _inside_building(words: AddressWords) -> dict[str, str]:
    """The replacement that takes floors, units and boxes out of a line."""
    ordinal = f"[0-9]+{any_of('ST|ND|RD|TH', *words.ordinal_endings)}?"
    level = any_of(ordinal, "GROUND|FIRST|SECOND|THIRD|FOURTH|FIFTH|TOP")
    floor = f"{level} *{any_of('FLOOR|FLR', *words.floors)}"
    unit = f"{any_of(_UNIT, *words.units, _box(words))} *(?:NO +)?[A-Z]?[0-9][0-9A-Z/-]*"
    return {f"([ ,~])(?:{floor}|{unit})": "$1"}


def _punctuation(words: AddressWords) -> dict[str, str]:
    """The mark before a name becomes a tilde, which no pattern reads across."""
    mark = any_of("C ?/ ?[O0]|℅|(?:C[.]O|CARE OF|ATTN?|FAO|T/A)[ .:,]", *words.before_name)
    return {f"([ ,(-]){mark}[ ,]*": "$1~", **words.corrections, '[.:"()]': " "}


def has_address() -> Column:
    """Whether the row has a domestic address line that is not a person's."""
    return (
        F.col("address_line").isNotNull()
        & is_domestic()
        & ~F.col("is_natural_person").eqNullSafe(True)
    )


def is_only_a_box(line: str, contract: Contract) -> Column:
    return F.col(line).rlike(f"(?i)^{_box(address_words(contract))} *[0-9]+[^0-9]*$")


def place(contract: Contract) -> Column:
    """The area within which a street's name is taken to mean one street."""
    # A large building may have several postcodes, and in some countries most addresses have none.
    by_town = contract.geocoding.town_beats_district
    areas = ("town_id", "postal_code") if by_town else ("postal_code", "town_id")
    return F.coalesce("municipality_code", *areas, F.upper("city"))


def spelling_key(its_place: Column, varying: str) -> Column:
    """A hash of the line as it is written, which costs far less than reading it."""
    return hash_of(F.coalesce(its_place, F.lit("")), F.col("address_line"), varying=varying)


def with_street(lines: DataFrame, contract: Contract, *, or_building: bool = False) -> DataFrame:
    """Adds `street` and `street_key` to `address_line`. Both are null without a number.

    With `or_building`, a building's name stands in for a missing number.
    """
    assert contract.house_number
    words = address_words(contract)
    style = (_number_first if contract.house_number == "before_street" else _number_last)(words)
    no_street = f" {any_of(_FIRM, *words.within_name)}(?: |$)|{_NAMES_NO_BUILDING}"
    line = F.concat(F.lit(","), F.upper("address_line"), F.lit(","))
    # Looking is cheaper than extracting, which a coalesce would do twice.
    bare = F.col("bare_line")
    cases = [(bare.rlike(p), F.regexp_extract(bare, p, 1)) for p in style.streets]
    stand_in = extracted("line", style.stand_in)
    if or_building:
        cases.append((F.col("line").rlike(f"[ ,]{_box(words)} *[0-9]"), stand_in))
        parts = (f", *({name}) *[,~]" for name in style.buildings)
        cases += [(bare.rlike(p), F.regexp_extract(bare, p, 1)) for p in parts]
    found = first_match(cases).otherwise(stand_in)
    street = F.col("street")
    return (
        lines.withColumn("line", _rewritten(line, _punctuation(words)))
        .withColumn("bare_line", _rewritten(F.col("line"), style.noise))
        .withColumn("street", F.regexp_replace(F.btrim(found, F.lit(" ,~-")), "[ ,]{2,}|,", " "))
        .withColumn("street", F.when(~street.rlike(no_street), street))
        .withColumn("street_key", _key(street, style))
        .drop("line", "bare_line")
    )


def _rewritten(text: Column, replacements: Mapping[str, str]) -> Column:
    for pattern, replacement in replacements.items():
        text = F.regexp_replace(text, pattern, replacement)
    return text


def _key(street: Column, style: _Style) -> Column:
    text = F.concat(F.lit(" "), street, F.lit(" "))
    for long, short in style.abbreviations.items():
        text = F.replace(text, F.lit(long), F.lit(short))
    return name_key(_rewritten(text, _ONE_SPELLING))
