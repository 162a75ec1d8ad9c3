"""The building in an address line: its street and number, and one key for all their spellings.

Only what looks like a street and its number, or a building's name, is taken from a line, so a
person's name beside them stays behind. The patterns use neither `\\b`, `\\s` nor look-around,
on which engines disagree.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.contracts import Contract
from registry_lakehouse.geocode.keys import is_domestic, name_key
from registry_lakehouse.lake.hashing import hash_of
from registry_lakehouse.silver.codes import first_match
from registry_lakehouse.silver.text import extracted

_LETTER = "A-ZÀ-Ž"
_WORD = f"[{_LETTER}][{_LETTER}'’-]*"
_DIGITS = "[0-9]{1,5}"

_MARKS = {
    # A name follows these. They become a tilde, which no pattern reads across.
    "([ ,(-])(?:C ?/ ?[O0]|V ?/|℅|(?:C[.]O|CARE OF|CHEZ|ATTN?|FAO|T/A|S/C)[ .:,])[ ,]*": "$1~",
    # Companies House writes its default address as a bare box number and the company's number.
    "^,([0-9]+), [0-9A-Z]{2}[0-9]{6}": ",PO BOX $1,",
    '[.:"()]': " ",
}
_FLOOR = (
    "(?:[0-9]+(?:ST|ND|RD|TH|ER|EME|E)?|GROUND|FIRST|SECOND|THIRD|FOURTH|FIFTH|TOP) *"
    "(?:FLOOR|FLR|ETAGE|ETASJE|ETG|KORRUS)"
)
_BOX = "(?:P *O *BOX|POSTBOKS|BOKS|PB|BP|CS|APARTADO)"
_UNIT = (
    "(?:UNITS?|SUITE|FLAT|OFFICE|ROOM|APT|APARTMENT|STUDIO|BLOCK|FLOOR|LEVEL|DEPT|DEPARTMENT"
    f"|BAT|BATIMENT|BUREAU|BYGG|OPPGANG|LEIL|KORTER|PISO|{_BOX})"
)
_INSIDE = f"{_FLOOR}|{_UNIT} *(?:NO +)?[A-Z]?[0-9][0-9A-Z/-]*"

_RANGE = f"{_DIGITS}[A-Z]?(?: *[-/] *{_DIGITS}[A-Z]?)?(?: +(?:BIS|TER|[A-Z]))?[ ,]+"
_FRENCH_TYPE = "(?:RUE|AVENUE|AV|BOULEVARD|BD|PLACE|PL|QUAI|ROUTE|CHEMIN|ALL[EÉ]E|COURS|IMPASSE)"
_ENGLISH_TYPE = (
    "(?:STREET|ROAD|RD|AVENUE|AVE|LANE|PLACE|SQUARE|SQ|QUAY|WAY|CLOSE|DRIVE|COURT|TERRACE"
    "|CRESCENT|GARDENS|ROW|MALL)"
)
_SIDE = "(?:NORTH|SOUTH|EAST|WEST|UPPER|LOWER)"
_REST_OF_PART = f"[{_LETTER}][{_LETTER}0-9'’ -]*[,~]"
_NORDIC_TYPE = "(?:GATA|GATEN?|GT|VE[IG](?:EN)?|VN|PLASS|TORG(?:ET)?| TN| MNT| PST| TEE)"
# After a hyphen comes an Estonian flat, or the end of a Norwegian range.
_LAST_NUMBER = f"{_DIGITS}(?: ?[A-Z])?(?:/{_DIGITS}[A-Z]?)?[ ,~-]"

_BUILDING = (
    "(?:BUILDINGS?|CENTRE|CENTER|CENTRAL|CHAMBERS|CHURCH|COURT|EXCHANGE|HALL|HUB|LODGE|MILLS"
    "|PLAZA|STUDIOS|TOWERS?|WHARF|WORKS)"
)
_NUMBER_WORD = "(?:ONE|TWO|THREE|FOUR|FIVE|SIX|SEVEN|EIGHT|NINE|TEN)"
_NORDIC_BUILDING = "(?:HUSET|BYGGET|SENTER(?:ET)?|MAJA|KESKUS)"
# Streets and districts, and names that many buildings of one town bear.
_NAMES_NO_BUILDING = (
    f"^THE (?:.* )?(?:{_ENGLISH_TYPE}|PARK|ESTATE|GREEN|DIAMOND|PARADE|GROVE|HILL)$"
    "|^(?:THE )?(?:CITY |TOWN |BUSINESS |ENTERPRISE |SHOPPING |GATE |OLD |COACH |FARM )?"
    "(?:CENTRE|HOUSE|LODGE|COTTAGE|BUNGALOW|MEWS|OFFICES?|STUDIO)$"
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


_STYLES = {
    "before_street": _Style(
        noise={f"([ ,~])(?:{_INSIDE})": "$1"},
        streets=(
            f"[ ,~]({_RANGE}(?:{_FRENCH_TYPE} +{_REST_OF_PART}|(?:{_WORD} +){{1,4}}?"
            f"(?:{_ENGLISH_TYPE}(?: +(?:{_ENGLISH_TYPE}|{_SIDE}))?[ ,~]|ST *[,~])))",
            # With no type of street to go by, a number may be part of a name or of a date.
            f"(?:,| HOUSE ) *({_RANGE}{_REST_OF_PART})",
        ),
        stand_in=f"[ ,]({_BOX} *{_DIGITS}[ ,]|UNIT +{_RANGE}(?:{_WORD} +){{1,4}}?"
        "(?:HOUSE|PARK|CENTRE|ESTATE|COURT|BUILDING)[ ,])",
        buildings=(
            f"(?:{_WORD} +){{1,4}}HOUSE",
            f"(?:{_WORD} +){{1,4}}{_BUILDING}"
            f"|(?:THE|IMMEUBLE|TOUR|{_NUMBER_WORD})(?: +{_WORD}){{1,4}}",
        ),
        abbreviations={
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
            " BOULEVARD ": " BD ",
            " FAUBOURG ": " FG ",
            " BIS ": " B ",
            " TER ": " T ",
        },
    ),
    "after_street": _Style(
        # A legal form ends a name, so the street starts after it. C/ is a Spanish calle.
        noise={
            f"([ ,~])(?:{_INSIDE})": "$1",
            " (?:AS|ASA|ANS|DA|SA|SL|OÜ|MTÜ) ": ",",
            ",C/": ",CL ",
        },
        streets=(
            f", *((?:{_WORD} +){{0,4}}(?:{_WORD})?{_NORDIC_TYPE} *{_LAST_NUMBER})",
            f", *((?:{_WORD} +){{1,7}}{_LAST_NUMBER})",
        ),
        stand_in=f"[ ,]({_BOX} *{_DIGITS}[ ,])",
        buildings=(
            f"(?:{_WORD} +){{0,3}}{_WORD} ?{_NORDIC_BUILDING}|EDIFICIO(?: +{_WORD}){{1,4}}",
        ),
        abbreviations={
            "GATEN ": "GT ",
            "GATA ": "GT ",
            "GATE ": "GT ",
            "VEIEN ": "VN ",
            "VEGEN ": "VN ",
            "VEG ": "VEI ",
            " PB ": " POSTBOKS ",
            " TÄNAV ": " ",
            " TN ": " ",
            " MAANTEE ": " MNT ",
            " PUIESTEE ": " PST ",
            " CALLE ": " CL ",
            " AVENIDA ": " AV ",
            " AVDA ": " AV ",
        },
    ),
}

_SAME_WAY_ROUND = {
    # A range keeps a slash, or 1-2 would be 12.
    "([0-9][A-Z]?) *- *([0-9])": "$1/$2",
    # Lower Camden Street is Camden Street Lower.
    " (UPR|LWR) (.+)": " $2$1",
}

# A number can start a firm's name, too.
_NAMES_A_FIRM = (
    " (?:LTD|LIMITED|LLP|PLC|DAC|SARL|SAS|SCI|ACCOUNTANTS?|ACCOUNTANCY|ACCOUNTING|SOLICITORS?"
    "|ASSOCIATES|PARTNERS|PARTNERSHIP|PRACTICE|COMPANY|"
    "SERVICES|CONSULTING|GROUP|MRS?|MME)(?: |$)"
)


def has_address() -> Column:
    """Whether the line may be read: a company's, and domestic."""
    return (
        F.col("address_line").isNotNull()
        & is_domestic()
        & ~F.col("is_natural_person").eqNullSafe(True)
    )


def is_only_a_box(line: str) -> Column:
    return F.col(line).rlike(f"(?i)^{_BOX} *[0-9]+[^0-9]*$")


def place(contract: Contract) -> Column:
    """The area within which a street's name is taken to mean one street."""
    # A large building may have several postcodes, and most Irish addresses have none.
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
    style = _STYLES[contract.house_number]
    line = F.concat(F.lit(","), F.upper("address_line"), F.lit(","))
    # Looking is cheaper than extracting, which a coalesce would do twice.
    bare = F.col("bare_line")
    cases = [(bare.rlike(p), F.regexp_extract(bare, p, 1)) for p in style.streets]
    stand_in = extracted("line", style.stand_in)
    if or_building:
        cases.append((F.col("line").rlike(f"[ ,]{_BOX} *[0-9]"), stand_in))
        parts = (f", *({name}) *[,~]" for name in style.buildings)
        cases += [(bare.rlike(p), F.regexp_extract(bare, p, 1)) for p in parts]
    found = first_match(cases).otherwise(stand_in)
    street = F.col("street")
    return (
        lines.withColumn("line", _rewritten(line, _MARKS))
        .withColumn("bare_line", _rewritten(F.col("line"), style.noise))
        .withColumn("street", F.regexp_replace(F.btrim(found, F.lit(" ,~-")), "[ ,]{2,}|,", " "))
        .withColumn(
            "street", F.when(~street.rlike(f"{_NAMES_A_FIRM}|{_NAMES_NO_BUILDING}"), street)
        )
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
    return name_key(_rewritten(text, _SAME_WAY_ROUND))
