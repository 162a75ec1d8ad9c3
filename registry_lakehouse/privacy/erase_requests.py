"""Parse the ids given to `erase`. No message repeats an id."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from registry_lakehouse.contracts import Contract
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.privacy.erased_ids import comparable_id
from registry_lakehouse.privacy.erasure_list import Scope
from registry_lakehouse.silver.id_parsing import parse_id


@dataclass(frozen=True)
class Request:
    scope: Scope
    unit_id: str  # in its comparable form


def parse_requests(
    typed: Sequence[str],
    contract: Contract,
    key: Callable[[], bytes],
    is_known: Callable[[str], bool],
    refusal: str = "Nothing was erased",
) -> list[Request]:
    """Refuse an id with a wrong check digit, unless the register itself published it."""
    requests = []
    for place, text in enumerate(typed, 1):
        parsed = parse_id(text, contract, key)
        if parsed and parsed.column != "vat_number":
            scope: Scope = "unit" if parsed.column == "business_id" else "entity"
            requests.append(Request(scope, comparable_id(parsed.value)))
            continue
        as_written = comparable_id(text.encode(errors="replace").decode())
        if not parsed and as_written and is_known(as_written):
            requests.append(Request("unit", as_written))
            continue
        problem = (
            "is a VAT number. Give the unit's own id, which `show` finds from it"
            if parsed
            else f"cannot be an id in the register of {contract.country_name}, by its shape or "
            "its check digit. Check it, and put quotes around an id that has spaces"
        )
        raise LakehouseError(f"{refusal}: {ordinal(place, len(typed))} {problem}.")
    return requests


def ordinal(place: int, of: int) -> str:
    return "the id" if of == 1 else f"id {place} of {of}"
