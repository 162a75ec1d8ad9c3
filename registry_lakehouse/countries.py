"""The object through which stages learn what is special about a country, and its look-up."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, cast

from registry_lakehouse.contracts import Contract
from registry_lakehouse.errors import LakehouseError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class TypedId(NamedTuple):
    """A value to look for in one column of `silver.company`.

    Only `business_id` is sure to name a single unit: a legal entity may have many sites.
    """

    column: Literal["business_id", "legal_entity_id", "vat_number"]
    value: str


KeySource = Callable[[], bytes]
# Takes an id in capitals, without spaces or punctuation.
IdRule = Callable[[str, KeySource], TypedId | None]


@dataclass(frozen=True)
class SideFile:
    rows: DataFrame
    contract: Contract


class MappingModule(Protocol):
    def to_canonical(self, rows: DataFrame, contract: Contract, **side: SideFile) -> DataFrame:
        """`rows` has its date columns typed. Side files that have landed come by source id."""

    def to_workplaces(self, rows: DataFrame, contract: Contract, owners: DataFrame) -> DataFrame:
        """Only for a side file of workplaces. `owners` are the accepted canonical rows."""


@dataclass(frozen=True, kw_only=True)
class Country:
    """What a country's folder exports as `COUNTRY`.

    Lambdas and quick commands import it, so modules that need Spark or Arrow are given by name.
    """

    mapping: str
    # The module that writes its synthetic releases.
    synthetic: str | None = None
    parse_id: IdRule | None = None

    def load_mapping(self) -> MappingModule:
        return cast(MappingModule, import_module(self.mapping))


@cache
def country(code: str) -> Country:
    """A country that needs only a mapping may be that one module instead of a folder."""
    name = f"registry_lakehouse.registers.{code.lower()}"
    if find_spec(name) is None:
        raise LakehouseError(f"The country {code} needs a module {name}. Add it.")
    return getattr(import_module(name), "COUNTRY", None) or Country(mapping=name)
