"""Find the column of a list that holds the ids, by its header and by looking its values up."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from registry_lakehouse.countries import TypedId
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.names.scoring import names_agree
from registry_lakehouse.query.id_lookup import ASKED, fetch_versions
from registry_lakehouse.query.list_headers import header_key, is_header_of
from registry_lakehouse.query.matching import LONGEST_NAME
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import schema_of
from registry_lakehouse.query.workbooks import is_numeral

# What accounting systems call their own keys.
_INTERNAL_HEADER = re.compile(r"(business|company|org|organi[sz]ation|tax)code|(company|org)id")
SAMPLE_ROWS = 500
# Nearly every smaller number is some company's, in a register without check digits.
_SHORTEST_TELLING_ID = 6

# A country, and a cell that is well-formed there.
_CountryCell = tuple[str, str]


def is_id_header(reader: Reader, title: str) -> bool:
    own = (header_key(c.identifier.column) for c in reader.contracts.values() if c.identifier)
    return is_header_of("id", title) or header_key(title) in own


def id_candidates(
    reader: Reader,
    header: list[str],
    samples: list[list[str]],
    countries: Sequence[str],
    names: Sequence[str],
    *,
    is_needed: bool,
) -> list[int]:
    """The positions of the columns that could hold the ids. A clear winner comes alone.

    Unless one `is_needed`, a column must earn its place by its header, or by values that lead to
    the rows' `names`.
    """
    fits = [
        {fit for pair in zip(cells, countries, strict=False) for fit in _fits(reader, *pair)}
        for cells in samples
    ]
    named = [place for place, title in enumerate(header) if is_id_header(reader, title)]
    fitting = [place for place, cells in enumerate(fits) if cells]
    if not is_needed and not any(_is_official(header[place]) for place in named):
        return _plainly_ids(reader, fits, samples, names)
    if not is_needed and not any(fits[place] for place in named):
        return named
    if len(fitting) < 2:
        return (
            fitting or named or [p for p, title in enumerate(header) if header_key(title) == "id"]
        )

    # Where ids have no check digit, any amount, row number or internal code could be one.
    in_register = _names_in_register(reader, set().union(*fits)).keys()
    known = [len(cells & in_register) for cells in fits]
    official = [place for place in named if fits[place] and _is_official(header[place])]
    if confirmed := [place for place in official if known[place] >= 0.8 * max(known)]:
        return confirmed
    rivals = [place for place in fitting if known[place] >= 0.5 * max(known) or place in official]
    is_mostly_known = known[rivals[0]] >= 0.5 * len(fits[rivals[0]])
    return rivals if len(rivals) > 1 or is_mostly_known else fitting


def _fits(reader: Reader, cell: str, given: str) -> list[_CountryCell]:
    named = reader.country_of_id(cell)
    asked = (c for c in reader.contracts.countries if (named or given) in ("", c))
    return [(c, cell) for c in asked if (named or is_numeral(cell)) and reader.could_be_id(cell, c)]


def _is_official(title: str) -> bool:
    return not _INTERNAL_HEADER.fullmatch(header_key(title))


def _plainly_ids(
    reader: Reader, fits: list[set[_CountryCell]], samples: list[list[str]], names: Sequence[str]
) -> list[int]:
    """The columns most of whose values are in the register, or name their country."""
    long = [{(c, cell) for c, cell in cells if len(cell) >= _SHORTEST_TELLING_ID} for cells in fits]
    registered = _names_in_register(reader, set().union(*long))

    def holds_ids(cells: set[_CountryCell], sample: list[str]) -> bool:
        known = {cell for c, cell in cells if (c, cell) in registered or reader.country_of_id(cell)}
        typed = dict(zip(sample, names, strict=False))
        # An amount or a vendor's code is some company's number too, but under another name.
        agreeing = [
            names_agree(typed[cell][:LONGEST_NAME], registered[c, cell], c)
            for c, cell in cells
            if typed.get(cell) and registered.get((c, cell))
        ]
        is_mostly_known = bool(known) and len(known) >= 0.5 * len(set(filter(None, sample)))
        return is_mostly_known and sum(agreeing) >= 0.3 * len(agreeing)

    return [place for place, cells in enumerate(long) if holds_ids(cells, samples[place])]


def _names_in_register(reader: Reader, cells: set[_CountryCell]) -> dict[_CountryCell, list[str]]:
    """The cells that are ids in a register, each with the names that it has had."""
    known: dict[_CountryCell, list[str]] = {}
    for country in {country for country, _ in cells} & set(reader.dates):
        ids: dict[str, TypedId] = {}
        for cell in (cell for its_country, cell in cells if its_country == country):
            # A person's id needs the privacy key, which a reader may lack.
            with suppress(LakehouseError):
                if typed := reader.parse_id(cell, country):
                    ids[cell] = typed
        if ids:
            versions = fetch_versions(
                reader, country, ids.values(), schema_of(ASKED, "company_name")
            )
            found: dict[str, list[str]] = defaultdict(list)
            for row in versions.to_pylist():
                found[row["asked"]] += filter(None, [row["company_name"]])
            known |= {(country, c): found[t.value] for c, t in ids.items() if t.value in found}
    return known
