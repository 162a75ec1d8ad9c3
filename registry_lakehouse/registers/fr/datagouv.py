"""The resolver for data.gouv.fr, whose listing gives each file's checksum."""

from pydantic import BaseModel, Field

from registry_lakehouse.contracts import CatalogueResolver
from registry_lakehouse.ingest.http_client import HttpClient
from registry_lakehouse.ingest.resolvers import (
    Offer,
    Resource,
    choose_resource,
    date_in,
    read_listing,
)


class _Checksum(BaseModel):
    type: str | None = None
    value: str | None = None


class _File(Resource):
    name: str | None = Field(default=None, validation_alias="title")
    checksum: _Checksum | None = None


class _Dataset(BaseModel):
    resources: list[_File]


def resolve(resolver: CatalogueResolver, web: HttpClient) -> list[Offer]:
    listed = read_listing(_Dataset, resolver, web).resources
    # A file's layout, its `dessin`, is listed under the same name.
    data = [file for file in listed if "dessin" not in f"{file.name} {file.url}".lower()]
    file = choose_resource(resolver, data)
    given = file.checksum or _Checksum()
    is_usable = given.value and given.type in ("md5", "sha1", "sha256", "sha512")
    checksum = f"{given.type}:{given.value}".lower() if is_usable else None
    return [Offer((str(file.url),), date_in(file.last_modified), checksum)]
