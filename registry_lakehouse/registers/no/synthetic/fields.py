"""The fields and the pretty-printed JSON that Norway's two files share."""

from datetime import date

from registry_lakehouse.synthetic.activities import ACTIVITIES, LABELS
from registry_lakehouse.synthetic.check_digits import weighted_sum
from registry_lakehouse.synthetic.columns import Column, choose, concat, digits, join, pick, when
from registry_lakehouse.synthetic.draws import Numbers
from registry_lakehouse.synthetic.planted import PERSON_MARKER
from registry_lakehouse.synthetic.population import Units

_REV_21_FROM, _SMALL_HEADCOUNTS_WITHHELD_FROM = date(2025, 9, 1), date(2024, 1, 1)
_API = "https://data.brreg.no/enhetsregisteret/api"
_WEIGHTS = (3, 2, 7, 6, 5, 4, 3, 2)


# JSON is built as text. The vocabulary holds nothing that needs escaping.
def json_object(depth: int, members: dict[str, Column]) -> Column:
    """A null member is left out. The first must always be there."""
    indent = "\n" + "  " * (depth + 1)
    lines = (
        concat(f'{"," if position else "{"}{indent}"{key}" : ', value)
        for position, (key, value) in enumerate(members.items())
    )
    return join("", *lines, f"{indent[:-2]}}}")


def json_list(depth: int, *items: Column) -> Column:
    """A null item is left out. The last must always be there."""
    indent = "\n" + "  " * (depth + 1)
    leading = (concat(item, f",{indent}") for item in items[:-1])
    return join("", f"[{indent}", *leading, items[-1], f"{indent[:-2]}]")


def quoted(*parts: Column) -> Column:
    return concat('"', *parts, '"')


def flag(condition: Numbers) -> Column:
    return when(condition, "true", "false")


def coded(code: Column, description: Column) -> Column:
    return json_object(2, {"kode": quoted(code), "beskrivelse": quoted(description)})


def link(depth: int, *path: Column) -> Column:
    return json_object(depth, {"self": json_object(depth + 1, {"href": quoted(_API, *path)})})


def organisation_number(body: Numbers, error: Numbers) -> Column:
    """`error` is added to the check digit. A body that has no check digit gives way to the next."""
    body = body + (-weighted_sum(body, _WEIGHTS) % 11 == 10)
    return digits(body * 10 + (-weighted_sum(body, _WEIGHTS) % 11 + error) % 10)


def entity_number(units: Units) -> Column:
    return organisation_number(units.serial(range(80_000_000, 100_000_000)), units.every(3000, 140))


def activity(positions: Numbers, released: date) -> Column:
    classes = [f"{a.rev21 if released >= _REV_21_FROM else a.rev2}0" for a in ACTIVITIES]
    return coded(pick(classes, positions), pick(LABELS, positions))


def headcount(staff: Numbers, released: date) -> dict[str, Column]:
    least_shown = 5 if released >= _SMALL_HEADCOUNTS_WITHHELD_FROM else 0
    return {
        "antallAnsatte": when(staff >= least_shown, digits(staff)),
        "harRegistrertAntallAnsatte": flag(staff > 0),
    }


def email(units: Units) -> Column:
    address = quoted(when(units.is_person, PERSON_MARKER, "post"), "@", units.domain)
    return when(units.draws.chance("mail", 0.3), address)


def street_line(units: Units) -> Column:
    kind = choose(units.street_draws, "type", {"veien ": 5, "gata ": 3, "vegen ": 2})
    return concat(units.street, kind, digits(units.house_number))
