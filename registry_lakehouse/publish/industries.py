"""Industries by town: a file for each industry, and a profile of each town."""

from registry_lakehouse.gold.tables.industry_hubs import MINIMUM_TOWN_SIZE
from registry_lakehouse.publish.disclosure import Disclosure, Ratio, Row, quotient, ratio, sum_known
from registry_lakehouse.publish.gold_reader import Aggregates
from registry_lakehouse.publish.json_table import Document, grouped, json_table, number_or_zero
from registry_lakehouse.publish.nace_revisions import UNCHANGED_DIVISIONS

TOWNS_A_PROFILE_FILE = 500

_LARGEST_INDUSTRIES, _DENSEST_INDUSTRIES = 8, 5
_INDUSTRY = ("nace_code", "nace_revision")
_COUNTS = ("active_companies", "operating_companies")
_IN_TOWN = ("active_in_town", "operating_in_town")
_QUOTIENTS = ("location_quotient", "operating_location_quotient")
_FIGURES = (*_COUNTS, *_QUOTIENTS, "per_1000_inhabitants", *_IN_TOWN)


def smallest_town(disclosure: Disclosure) -> int:
    """How many units with a NACE code a town needs before it gets rates."""
    return max(MINIMUM_TOWN_SIZE, disclosure.smallest_base)


def industry_files(
    gold: Aggregates, disclosure: Disclosure, towns: list[Row]
) -> dict[str, Document]:
    """Build the industries' files, in which one that is too small to show has no row."""
    national = _national(gold.rows("industries"), disclosure)
    places = {town["town_id"]: place for place, town in enumerate(towns)}

    def published(row: Row) -> Row:
        place, industry = places[row["town_id"]], national[row["nace_code"], row["nace_revision"]]
        own: Row = {name: disclosure.count(row[name]) for name in (*_COUNTS, *_IN_TOWN)}
        is_large = number_or_zero(own["active_in_town"]) >= smallest_town(disclosure)
        rates: dict[str, Ratio] = dict.fromkeys([*_QUOTIENTS, "per_1000_inhabitants"])
        for name, count, in_town in zip(_QUOTIENTS, _COUNTS, _IN_TOWN, strict=True):
            if is_large and number_or_zero(own[in_town]) >= disclosure.smallest_base:
                in_country = industry[f"{count}_in_country"]
                rates[name] = quotient(own[count], own[in_town], industry[count], in_country)
        population = towns[place]["town_population"]
        if is_large and number_or_zero(population) >= disclosure.smallest_base:
            rates["per_1000_inhabitants"] = ratio(own["active_companies"], population, per=1000)
        return row | own | rates | {"town": place}

    rows = [published(row) for row in gold.rows("industries_by_town") if row["town_id"] in places]
    rows.sort(key=lambda row: (row["town"], row["nace_code"], row["nace_revision"] or ""))
    files = {
        f"industries/{code}.json": json_table(["town", *_FIGURES, "nace_revision"], alike)
        for (code,), alike in grouped(rows, "nace_code").items()
    }
    with_towns = grouped(rows, *_INDUSTRY)
    files["industry_hubs.json"] = json_table(
        ["nace_code", *_COUNTS, "has_towns", "nace_revision"],
        (row | {"has_towns": key in with_towns} for key, row in national.items()),
    )
    return files | _profiles(rows, len(towns))


def _national(industries: list[Row], disclosure: Disclosure) -> dict[tuple[str, ...], Row]:
    """Totals by code and revision, which is None for a division that is the same in both."""

    def summed(rows: list[Row], suffix: str = "") -> Row:
        return {n + suffix: disclosure.count(sum_known(row[n] for row in rows)) for n in _COUNTS}

    divisions = [row for row in industries if row["nace_level"] == "division"]
    merged = (
        row | {"nace_revision": None} if row["nace_code"][:2] in UNCHANGED_DIVISIONS else row
        for row in industries
    )
    return {
        (code, revision): {"nace_code": code, "nace_revision": revision}
        | summed(alike)
        | summed([d for d in divisions if revision in (None, d["nace_revision"])], "_in_country")
        for (code, revision), alike in grouped(merged, *_INDUSTRY).items()
        if disclosure.shows(sum(row["active_companies"] for row in alike))
    }


def _profiles(rows: list[Row], towns: int) -> dict[str, Document]:
    """Each town's largest industries and its most concentrated, for its panel."""
    files: list[list[Row]] = [[] for _ in range(0, towns, TOWNS_A_PROFILE_FILE)]
    for (place,), of_town in grouped(rows, "town").items():
        divisions = [row for row in of_town if "." not in row["nace_code"]]
        divisions.sort(key=lambda row: -number_or_zero(row["active_companies"]))
        densest = sorted(divisions, key=lambda row: -number_or_zero(row["location_quotient"]))
        chosen = divisions[:_LARGEST_INDUSTRIES]
        chosen += [row for row in densest[:_DENSEST_INDUSTRIES] if row not in chosen]
        files[place // TOWNS_A_PROFILE_FILE] += chosen
    columns = ["town", *_INDUSTRY, "active_companies", "active_in_town", "location_quotient"]
    return {
        f"profiles/{number}.json": json_table(columns, some) for number, some in enumerate(files)
    }
