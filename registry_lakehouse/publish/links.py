"""A country's links, counted by home country. The ledger holds the exact counts."""

from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.links.tables import METHODS
from registry_lakehouse.publish.disclosure import Disclosure, Row
from registry_lakehouse.publish.json_table import Document, json_table


def link_counts(linked: Entry | None, disclosure: Disclosure) -> Document:
    """One row for each country that this one was compared with."""
    rows: list[Row] = []
    for home, by_method in linked.details["by_home"].items() if linked else ():
        counts = [by_method.get(method, 0) for method in METHODS]
        parts = (disclosure.part(count, sum(counts)) for count in counts)
        rows.append(
            {"home_country_code": home, "links": disclosure.total(sum(counts), counts)}
            | dict(zip(METHODS, parts, strict=True))
        )
    return json_table(["home_country_code", "links", *METHODS], rows)
