"""Copy unchanged months from the last release, so that only changed ones are read from gold."""

from collections.abc import Collection
from dataclasses import dataclass, field

import orjson

from registry_lakehouse.planning.editions import Edition
from registry_lakehouse.publish.disclosure import Figure, Row
from registry_lakehouse.publish.quality import NO_PRECISIONS
from registry_lakehouse.publish.target import CATALOG, Files


@dataclass(frozen=True)
class Reused:
    """The last release's files, and the folders of the months that have not changed since."""

    release: Files = field(default_factory=dict)
    folders: Collection[str] = ()

    def has(self, edition: Edition) -> bool:
        return bool(self.release) and edition.folder in self.folders

    def files(self, edition: Edition, *, is_newest: bool) -> Files:
        prefix = f"{edition.folder}/"
        files = {name: data for name, data in self.release.items() if name.startswith(prefix)}
        if not is_newest:
            # It may have been the newest then.
            files.pop(f"{prefix}towns.geojson", None)
            quality = f"{prefix}quality.json"
            files[quality] = orjson.dumps(orjson.loads(files[quality]) | NO_PRECISIONS)
        return files

    def active_companies(self, edition: Edition) -> Figure:
        counts: dict[str, Figure] = {
            f"{country['code']}/{listed['month']}": listed["active_companies"]
            for country in orjson.loads(self.release[CATALOG])["countries"]
            for listed in country["editions"]
        }
        return counts[edition.folder]

    def changes(self, edition: Edition) -> list[Row]:
        table = orjson.loads(self.release[f"{edition.country}/changes.json"])
        rows = (dict(zip(table["columns"], row, strict=True)) for row in table["rows"])
        return [row for row in rows if row["month"] == f"{edition.month:%Y-%m}"]
