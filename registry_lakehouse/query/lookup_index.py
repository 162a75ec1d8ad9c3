"""Find versions by id or address, and names by key, without a scan.

The lookup app keeps a store of each file of `silver.company` and `gold.name_index`. Delta never
changes a file, so a store cannot go stale: a load adds files, and an erasure replaces them. While
one of a country's files has no store, the index gives None and the caller asks the engine.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from registry_lakehouse.bronze.record_hash import Hashes
from registry_lakehouse.query.row_store import Numbers, RowStore
from registry_lakehouse.query.schemas import schema_of
from registry_lakehouse.query.version_keys import value_hashes

Store = TypeVar("Store")

# Past this, the engine's scan is as quick.
_MOST_BLOCKS = 6_000


@dataclass(frozen=True)
class FileStores(Generic[Store]):
    """The files of one version of a table, and the stores of those that are ready."""

    files: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by country
    stores: Mapping[str, Store | None] = field(default_factory=dict)  # None where it failed

    @property
    def are_being_made(self) -> bool:
        return any(path not in self.stores for own in self.files.values() for path in own)

    def of(self, countries: Collection[str]) -> list[tuple[str, Store]] | None:
        """None unless each of the countries' files has its store."""
        if not self.files:
            return None
        found = []
        for country in countries:
            for path in self.files.get(country, ()):
                if (store := self.stores.get(path)) is None:
                    return None
                found.append((country, store))
        return found


@dataclass(frozen=True)
class LookupIndex:
    versions: FileStores[RowStore] = field(default_factory=FileStores)
    # Each is two rows: name keys in order, and their company keys.
    names: FileStores[Numbers] = field(default_factory=FileStores)

    @property
    def is_being_made(self) -> bool:
        return self.versions.are_being_made or self.names.are_being_made

    def with_ids(
        self,
        countries: Collection[str],
        column: str,
        ids: Collection[object],
        columns: Sequence[str],
    ) -> pa.Table | None:
        """The named columns of the versions that have one of the ids."""
        if not self.versions.files or len(ids) > _MOST_BLOCKS:
            return None
        wanted = pa.array(ids, schema_of(column).types[0])
        read = [*dict.fromkeys([*columns, column])]
        if (rows := self.with_keys(countries, value_hashes(column, wanted), read)) is None:
            return None
        return rows.filter(pc.is_in(rows[column], wanted)).select(columns)

    def with_keys(
        self, countries: Collection[str], hashes: Hashes, columns: Sequence[str]
    ) -> pa.Table | None:
        """Among others, the versions with one of these hashes of `version_keys`."""
        if (stores := self.versions.of(countries)) is None:
            return None
        found = {store: store.blocks_with(hashes) for _, store in stores}
        if sum(map(len, found.values())) > _MOST_BLOCKS:
            return None
        blocks = (block for store, own in found.items() for block in store.read(own, columns))
        return pa.Table.from_batches(blocks, schema_of(*columns)).combine_chunks()
