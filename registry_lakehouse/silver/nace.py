"""NACE codes, and one section that is comparable across revisions."""

from pyspark.sql import Column
from pyspark.sql import functions as F

from registry_lakehouse.silver.codes import first_match

# Rev. 2.1's sections, with the first and last of their divisions.
SECTIONS = {
    "A": (1, 3), "B": (5, 9), "C": (10, 33), "D": (35, 35), "E": (36, 39), "F": (41, 43),
    "G": (46, 47), "H": (49, 53), "I": (55, 56), "J": (58, 60), "K": (61, 63), "L": (64, 66),
    "M": (68, 68), "N": (69, 75), "O": (77, 82), "P": (84, 84), "Q": (85, 85), "R": (86, 88),
    "S": (90, 93), "T": (94, 96), "U": (97, 98), "V": (99, 99),
}  # fmt: skip

# Rev. 2 classes that moved whole into another section. Those that split stay with their division.
_MOVED_CLASSES = {"41.10": "M", "45.20": "T", "63.91": "J"}


def dotted(digits: Column) -> Column:
    """`0311` as `03.11`, and `031` as `03.1`. Null for anything but two to four digits."""
    code = F.concat(digits.substr(1, 2), F.lit("."), digits.substr(3, 2))
    return F.when(digits.rlike("^[0-9]{2,4}\\z"), F.rtrim(code, F.lit(".")))


def division(nace_code: Column) -> Column:
    return F.substring(nace_code, 1, 2).try_cast("int")


def section(nace_code: Column, its_division: Column, revision: Column) -> Column:
    """Null for a division that the revision does not have."""
    is_rev_2 = revision == "2"
    moved = [(is_rev_2 & (nace_code == code), to) for code, to in _MOVED_CLASSES.items()]
    motor_trade = (is_rev_2 & (its_division == 45), "G")
    divisions = [number for low, high in SECTIONS.values() for number in range(low, high + 1)]
    # Sections are lettered in their order. Counting is far quicker than trying each range.
    begun = sum((its_division >= low).try_cast("int") for low, _ in SECTIONS.values())
    letter = F.char(F.lit(ord("A") - 1) + begun)
    return first_match([*moved, motor_trade, (its_division.isin(divisions), letter)])
