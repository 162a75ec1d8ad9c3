"""Find the column of a list that holds the ids, by its header and by looking its values up."""

import re
from collections.abc import Sequence
from contextlib import suppress

from registry_lakehouse.countries import TypedId, all_countries
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.query.id_lookup import ASKED, versions_with_ids
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import schema_of
from registry_lakehouse.query.workbooks import is_numeral

# Headers are compared as their letters and digits alone.
_ID_HEADER = (
    "(business|company|org|organi[sz]ation|reg|register|registry|registration|vat|tax)"
    "(id|no|nr|num|number|code)|vat"
)
# What accounting systems call their own keys.
_INTERNAL_HEADER = re.compile(r"(business|company|org|organi[sz]ation|tax)code|(company|org)id")
_COUNTRY_HEADER = ".*(country|jurisdiction).*|cc"
SAMPLE_ROWS = 500

# A country, and a cell that is well-formed there.
_CountryCell = tuple[str, str]


def header_key(title: str) -> str:
    return re.sub(r"[\W_]+", "", title).casefold()


def is_id_header(reader: Reader, title: str) -> bool:
    own = (header_key(c.identifier.column) for c in reader.contracts.values() if c.identifier)
    local = (header for country in all_countries().values() for header in country.id_headers)
    return (
        bool(re.fullmatch("|".join([_ID_HEADER, *local]), header_key(title)))
        or header_key(title) in own
    )


def may_be_country_header(title: str) -> bool:
    local = (header for country in all_countries().values() for header in country.country_headers)
    return bool(re.fullmatch("|".join([_COUNTRY_HEADER, *local]), header_key(title)))


def id_candidates(
    reader: Reader, header: list[str], samples: list[list[str]], countries: Sequence[str]
) -> list[int]:
    """The positions of the columns that could hold the ids. A clear winner comes alone."""
    registers = set(reader.contracts.countries)
    fits = [
        {
            (country, cell)
            for cell, country in zip(cells, countries, strict=False)
            if country in registers and is_numeral(cell) and reader.could_be_id(cell, country)
        }
        for cells in samples
    ]
    named = [place for place, title in enumerate(header) if is_id_header(reader, title)]
    fitting = [place for place, cells in enumerate(fits) if cells]
    if len(fitting) < 2:
        return (
            fitting or named or [p for p, title in enumerate(header) if header_key(title) == "id"]
        )

    # Where ids have no check digit, any amount, row number or internal code could be one.
    in_register = _found_in_register(reader, set().union(*fits))
    known = [len(cells & in_register) for cells in fits]
    official = [
        p for p in named if fits[p] and not _INTERNAL_HEADER.fullmatch(header_key(header[p]))
    ]
    if confirmed := [place for place in official if known[place] >= 0.8 * max(known)]:
        return confirmed
    rivals = [place for place in fitting if known[place] >= 0.5 * max(known) or place in official]
    is_mostly_known = known[rivals[0]] >= 0.5 * len(fits[rivals[0]])
    return rivals if len(rivals) > 1 or is_mostly_known else fitting


def _found_in_register(reader: Reader, cells: set[_CountryCell]) -> set[_CountryCell]:
    known = set()
    for country in {country for country, _ in cells} & set(reader.dates):
        ids: dict[str, TypedId] = {}
        for cell in (cell for its_country, cell in cells if its_country == country):
            # A person's id needs the privacy key, which a reader may lack.
            with suppress(LakehouseError):
                if typed := reader.parse_id(cell, country):
                    ids[cell] = typed
        if ids:
            versions = versions_with_ids(reader.versions(country), ids.values())
            found = set(reader.fetch(versions, schema_of(ASKED))["asked"].to_pylist())
            known |= {(country, cell) for cell, typed in ids.items() if typed.value in found}
    return known
