"""The API's questions about companies."""

import datetime as dt
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field, model_validator
from starlette.responses import Response

from registry_lakehouse.api import Timeline
from registry_lakehouse.errors import LakehouseError, NotFoundError, UnavailableError
from registry_lakehouse.lei.ids import parse_lei
from registry_lakehouse.query.changes import KINDS
from registry_lakehouse.query.matching import LONGEST_NAME
from registry_lakehouse.query.one_company import find_company
from registry_lakehouse.query.reader import SYNTHETIC_LABEL
from registry_lakehouse.query.same_address import others_at_address
from registry_lakehouse.query.schemas import CREDIT
from registry_lakehouse.query.show import show
from registry_lakehouse.query.suggest import suggest
from registry_lakehouse.server import limits
from registry_lakehouse.server.live_lake import FixedRegistry, TheLake
from registry_lakehouse.server.responses import Format, Rows, as_json, page, streamed

router = APIRouter(prefix="/api", tags=["Companies"])

_Text = Annotated[str, Field(max_length=LONGEST_NAME)]
_Texts = Annotated[list[_Text], Field(max_length=limits.FILTER_VALUES)]
_SUGGESTIONS = 8


class _Parameters(BaseModel):
    # A mistyped filter would otherwise give every company, and a mistyped date today's facts.
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        # A form sends its empty fields too.
        kept = {k: list(filter(None, v)) if isinstance(v, list) else v for k, v in given.items()}
        return {name: value for name, value in kept.items() if value != ""}


class _Day(_Parameters):
    as_of: dt.date | None = None


class _Company(_Day):
    neighbours: bool = Field(
        True, description="False leaves out `others_at_address`, and is quicker."
    )


class _Search(_Parameters):
    q: _Text = Field(description="A name or an id.")
    country: _Texts = []
    town: _Text | None = None
    postcode: _Text | None = None
    limit: int = Field(20, ge=1, le=limits.SEARCH_RESULTS)


class _Filters(_Parameters):
    nace: _Texts = []
    nace_revision: _Text | None = None
    status: _Texts = []
    town: _Texts = []
    postcode: _Texts = []
    near: str | None = Field(None, pattern="^[^,]+,[^,]+$", description="LATITUDE,LONGITUDE")
    radius_km: float | None = None
    min_employees: int | None = None
    max_employees: int | None = None
    same_address_as: str | None = Field(None, pattern="^[^/]+/.+$", description="CC/ID")
    format: Format = "json"
    limit: int | None = Field(
        None, ge=1, le=limits.PAGE_ROWS, description="For JSON. Without one, all rows are streamed."
    )

    def filters(self) -> dict[str, Any]:
        given = self.model_dump(include=set(_Filters.model_fields) - {"format", "limit"})
        if self.limit and self.format != "json":
            raise LakehouseError("A file holds all rows. Leave out `limit`, or ask for JSON.")
        try:
            given["near"] = self.near and tuple(map(float, self.near.split(",")))
        except ValueError:
            raise LakehouseError("`near` takes two numbers, as in 59.91,10.75.") from None
        address = self.same_address_as
        return given | {"same_address_as": address and tuple(address.split("/", 1))}


class _Changes(_Filters):
    country: _Text
    start: dt.date | None = None
    end: dt.date | None = None
    change: list[Literal[KINDS]] = []  # type: ignore[valid-type]
    offset: int = Field(0, ge=0, le=2**31, description="With a `limit`: the rows to skip.")


class _Export(_Filters, _Day):
    country: _Texts = []


@router.get("/lake")
def lake_contents(lake: TheLake) -> Response:
    """The registers that the lake holds, with their snapshots. If it is empty, what to run."""

    def describe(registry: FixedRegistry) -> dict[str, object]:
        reader = registry.reader
        credit = reader.credit(reader.newest(reader.dates))
        countries = [
            {
                "code": code,
                "name": reader.contracts.register(code).country_name or code,
                "snapshots": days,
            }
            for code, days in reader.dates.items()
        ]
        return {
            "countries": countries,
            "is_synthetic": SYNTHETIC_LABEL in credit[CREDIT],
            "is_indexing": reader.index.is_being_made,
            **credit,
        }

    try:
        contents = lake.ask(describe)
    except UnavailableError as error:
        contents = {"countries": [], "problem": str(error)}
    uploads = {"most_bytes": limits.UPLOAD_BYTES, "most_rows": limits.LIST_ROWS}
    return as_json(contents | {"changes": KINDS, "uploads": uploads})


@router.get("/companies/{country}/{business_id}", response_model=Timeline)
def company(
    lake: TheLake, country: _Text, business_id: _Text, asked: Annotated[_Company, Query()]
) -> Response:
    """One company, as `show` gives it. With an LEI for the id, the country is `LEI`."""

    def answer(registry: FixedRegistry) -> Timeline:
        is_held = registry.reader.country_named(country) in registry.reader.dates
        if not (is_held or parse_lei(business_id)):
            held = ", ".join(registry.reader.dates)
            raise NotFoundError(f"The lake holds nothing for {country!r}, only for {held}.")
        return show(registry.reader, country, business_id, asked.as_of, neighbours=asked.neighbours)

    return as_json(lake.ask(answer))


@router.get("/companies/{country}/{business_id}/neighbours")
def neighbours(
    lake: TheLake, country: _Text, business_id: _Text, asked: Annotated[_Day, Query()]
) -> Response:
    """A company's `others_at_address` alone."""

    def count(registry: FixedRegistry) -> int | None:
        reader = registry.reader
        code = reader.country(country)
        snapshot = reader.snapshot_date(code, asked.as_of)
        return others_at_address(
            reader, find_company(reader, code, business_id, snapshot).best, snapshot
        )

    return as_json({"others_at_address": lake.ask(count)})


@router.get("/search", response_model=Rows)
def search(lake: TheLake, asked: Annotated[_Search, Query()]) -> Response:
    """The companies with an id, or whose names are nearest, as `search` gives them."""
    options = asked.model_dump(include={"town", "postcode", "limit"})
    found = lake.ask(lambda registry: registry.search(asked.q, country=asked.country, **options))
    return page(found, 0, asked.limit)


@router.get("/suggest", response_model=Rows)
def suggestions(lake: TheLake, q: _Text, country: _Text = "") -> Response:
    """Some companies for a name that is still being typed."""

    def find(registry: FixedRegistry) -> Response:
        reader = registry.reader
        countries = [reader.country(country)] if country else [*reader.dates]
        return page(suggest(reader, q, countries, _SUGGESTIONS), 0, _SUGGESTIONS)

    return lake.ask(find)


@router.get("/changes", response_model=Rows)
def changes(lake: TheLake, asked: Annotated[_Changes, Query()]) -> Response:
    """A country's events after `start` and up to `end`, as `changes` gives them."""
    if asked.offset and not asked.limit:
        raise LakehouseError("`offset` needs a `limit`.")

    def answer(registry: FixedRegistry) -> Response:
        options = asked.model_dump(include={"start", "end", "change"}) | asked.filters()
        events = registry.changes(asked.country, **options)
        if asked.limit:
            return page(events, asked.offset, asked.limit)
        return streamed(events, asked.format, "changes")

    return lake.ask(answer)


@router.get("/export", response_model=Rows)
def export(lake: TheLake, asked: Annotated[_Export, Query()]) -> Response:
    """The companies that meet all the filters, as `export` gives them, in no fixed order."""

    def answer(registry: FixedRegistry) -> Response:
        rows = registry.export(country=asked.country, as_of=asked.as_of, **asked.filters())
        return (
            page(rows, 0, asked.limit) if asked.limit else streamed(rows, asked.format, "companies")
        )

    return lake.ask(answer)
