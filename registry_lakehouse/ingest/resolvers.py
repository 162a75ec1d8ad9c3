"""Where a source's current files are."""

import datetime as dt
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from registry_lakehouse.contracts import (
    CatalogueResolver,
    Resolver,
    StaticResolver,
    TemplateResolver,
)
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.ingest.http_client import Web, shown

_ISO_DATE = r"\d{4}-\d\d-\d\d"
_DOCUMENTATION = re.compile(r"dictionary|documentation|dessin|description|readme", re.IGNORECASE)


@dataclass(frozen=True)
class Offer:
    """The files of one release."""

    urls: tuple[str, ...]
    date: dt.date | None = None
    checksum: str | None = None  # as `sha1:<hex>`
    may_be_absent: bool = False


def resolve(resolver: Resolver, web: Web, today: dt.date, newest: dt.date | None) -> list[Offer]:
    """What to try, best first. `newest` is the date of the latest snapshot."""
    if isinstance(resolver, StaticResolver):
        return [Offer(resolver.urls)]
    if isinstance(resolver, TemplateResolver):
        return [
            Offer((resolver.url.replace("{date}", str(date)),), date, may_be_absent=True)
            for date in _template_dates(resolver, web, today, newest)
        ]
    return [_from_catalogue(resolver, web)]


def direct(url: str) -> Offer:
    return Offer((url,), _date_in(url.partition("?")[0].rpartition("/")[2]))


def _date_in(text: str | None) -> dt.date | None:
    if found := re.search(_ISO_DATE, text or ""):
        with suppress(ValueError):
            return dt.date.fromisoformat(found[0])
    return None


def _template_dates(
    resolver: TemplateResolver, web: Web, today: dt.date, newest: dt.date | None
) -> list[dt.date]:
    linked = _linked_date(resolver, web, today)
    if linked and linked >= today.replace(day=1):
        return [linked]
    days = sorted((day for day in resolver.days if 0 < day <= today.day), reverse=True)
    # While this month's is late, last month's is worth having if it was never landed.
    missed = [linked] if linked and (newest is None or linked > newest) else []
    return [today.replace(day=day) for day in days] + missed


def _linked_date(resolver: TemplateResolver, web: Web, today: dt.date) -> dt.date | None:
    if not resolver.index_url:
        return None
    try:
        page = web.page(resolver.index_url)
    except LakehouseError:
        return None  # the usual days are tried instead
    name = re.escape(resolver.url.rpartition("/")[2]).replace(re.escape("{date}"), _ISO_DATE)
    dates = (_date_in(link.decode()) for link in re.findall(name.encode(), page))
    return max((date for date in dates if date and date <= today), default=None)


class _Checksum(BaseModel):
    type: str | None = None
    value: str | None = None


class _Resource(BaseModel):
    id: str | None = None
    title: str | None = Field(default=None, validation_alias=AliasChoices("title", "name"))
    type: str | None = None
    format: str | None = None
    url: str | None = None
    last_modified: str | None = None
    checksum: _Checksum | None = None


class _Listing(BaseModel):
    """A dataset as data.gouv.fr gives it, or as CKAN does inside `result`."""

    resources: list[_Resource] = Field(
        validation_alias=AliasChoices("resources", AliasPath("result", "resources"))
    )


def _from_catalogue(resolver: CatalogueResolver, web: Web) -> Offer:
    try:
        listing = _Listing.model_validate_json(web.page(resolver.url))
    except ValidationError:
        raise LakehouseError(
            f"{shown(resolver.url)} did not answer with a {resolver.kind} list of files. "
            "Try again later, or give the file's address with --url."
        ) from None
    resource = _choose(resolver, [resource for resource in listing.resources if resource.url])
    given = resource.checksum or _Checksum()
    is_usable = given.value and given.type in ("md5", "sha1", "sha256", "sha512")
    checksum = f"{given.type}:{given.value}".lower() if is_usable else None
    return Offer((str(resource.url),), _date_in(resource.last_modified), checksum)


def _choose(resolver: CatalogueResolver, resources: Sequence[_Resource]) -> _Resource:
    by_id = {resource.id: resource for resource in resources}
    if chosen := next((by_id[key] for key in resolver.resource_ids if key in by_id), None):
        return chosen
    # Not \b, since an underscore ends the word in StockEtablissement_utf8.zip.
    word = re.compile(rf"(?<![^\W_]){re.escape(resolver.name)}(?![^\W_])", re.IGNORECASE)
    named = [
        resource
        for resource in resources
        if word.search(f"{resource.title} {_file_name(resource)}")
        and not _DOCUMENTATION.search(f"{resource.type} {resource.title} {_file_name(resource)}")
    ]
    for wanted in resolver.formats:
        if found := [r for r in named if wanted.lower() in (r.format or "").lower().split(".")]:
            return max(found, key=lambda resource: resource.last_modified or "")
    raise LakehouseError(
        f"{shown(resolver.url)} lists no {' or '.join(resolver.formats)} file named "
        f"{resolver.name}. Correct the contract's resolver, or give the file's address with --url."
    )


def _file_name(resource: _Resource) -> str:
    return str(resource.url).partition("?")[0].rpartition("/")[2]
