"""How a table is declared. Its DDL, constraints and documentation all come from this."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

Layer = Literal["bronze", "silver", "gold", "ops"]
LAYERS: tuple[Layer, ...] = ("bronze", "silver", "gold", "ops")

SqlType = Literal["string", "boolean", "int", "bigint", "double", "date", "timestamp"]


@dataclass(frozen=True)
class Column:
    name: str
    type: SqlType
    description: str = ""


@dataclass(frozen=True)
class Table:
    layer: Layer
    name: str
    description: str
    columns: tuple[Column, ...]
    partition_by: tuple[str, ...] = ()
    # Used instead of partitions where liquid clustering is on.
    cluster_by: tuple[str, ...] = ()
    constraints: Mapping[str, str] = field(default_factory=dict, hash=False)

    @property
    def full_name(self) -> str:
        return f"{self.layer}.{self.name}"

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def ddl(self) -> str:
        return ", ".join(f"`{column.name}` {column.type}" for column in self.columns)

    @property
    def statistics_columns(self) -> list[str]:
        """Statistics outlive deleted rows in the Delta log, so only dates have them."""
        return [
            column.name
            for column in self.columns
            if column.type in ("date", "timestamp") and column.name not in self.partition_by
        ]

    def without(self, names: Collection[str]) -> "Table":
        return replace(self, columns=tuple(c for c in self.columns if c.name not in names))


COUNTRY_CODE = Column("country_code", "string", "The register's country.")
MONTH = Column("month", "date", "The first day of the ingest month.")
