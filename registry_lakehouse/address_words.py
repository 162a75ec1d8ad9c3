"""The words that a country's addresses use besides the English ones, which the stages know."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

# Regular expressions without a capturing group, `\\b`, `\\s` or look-around.
Patterns = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class AddressWords:
    """Patterns in capitals are read by gold, and those in lower case by silver."""

    # Whether every register is read with these, as its addresses cross borders. Setting it changes
    # other countries' rows, so an installed package cannot.
    is_shared: bool = False
    # When shared, the fields in `_BY_HOUSE_NUMBER` apply only to registers that agree on this.
    house_number: Literal["before_street", "after_street"] | None = None

    # What opens a street's name (`RUE`) or, where the number follows, ends it (`GATA`).
    street_types: Patterns = ()
    # What opens a building's name (`IMMEUBLE`), and what ends it (`HUSET`).
    building_starts: Patterns = ()
    building_ends: Patterns = ()
    # Plain text, replaced so that a street's spellings share one key.
    abbreviations: Mapping[str, str] = field(default_factory=dict)

    # Patterns and their replacements in a line that starts and ends with a comma: before its
    # punctuation goes, and just before its street is sought.
    corrections: Mapping[str, str] = field(default_factory=dict)
    rewrites: Mapping[str, str] = field(default_factory=dict)

    # What may follow a house number, the parts of a building, and post boxes.
    number_suffixes: Patterns = ()
    floors: Patterns = ()
    ordinal_endings: Patterns = ()
    units: Patterns = ()
    boxes: Patterns = ()
    # What stands before a name, ends a firm's name, or shows that a line is no street.
    before_name: Patterns = ()
    after_name: Patterns = ()
    within_name: Patterns = ()

    # What opens a care-of name anywhere, what does so only at a line's start, and look-alikes.
    care_of_marks: Patterns = ()
    titles: Patterns = ()
    not_care_of: Patterns = ()
    # Where a care-of name ends.
    box_starts: Patterns = ()
    street_starts: Patterns = ()

    # For comparing a geocoder's street with ours, in lower case and without accents: the words
    # that either may leave out, a short form for each ending, and each kind of street, short first.
    optional_words: tuple[str, ...] = ()
    endings: Mapping[str, str] = field(default_factory=dict)
    street_kinds: tuple[tuple[str, ...], ...] = ()


_BY_HOUSE_NUMBER = (
    "street_types",
    "building_starts",
    "building_ends",
    "abbreviations",
    "rewrites",
    "street_starts",
)


def combine(lists: Iterable[AddressWords], house_number: str | None) -> AddressWords:
    """All the words that apply to a register that writes its house numbers this way."""
    combined: dict[str, Any] = {}
    for words in lists:
        for name in (each.name for each in fields(words)):
            if name in _BY_HOUSE_NUMBER and words.house_number not in (None, house_number):
                continue
            if isinstance(value := getattr(words, name), tuple):
                combined[name] = (*combined.get(name, ()), *value)
            elif isinstance(value, Mapping):
                combined[name] = {**combined.get(name, {}), **value}
    return AddressWords(**combined)


def any_of(*patterns: str) -> str:
    """One pattern for all of them. Of none, it matches nothing."""
    return f"(?:{'|'.join(patterns) or '$a'})"
