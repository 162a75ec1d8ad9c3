"""Record in manifests which landed files have been searched for the erased units."""

from collections.abc import Iterable
from contextlib import suppress

from upath import UPath

from registry_lakehouse.contracts import Contracts
from registry_lakehouse.ingest.snapshots import (
    MANIFEST,
    SUPERSEDED,
    DamagedManifestError,
    Manifest,
    parse_manifest,
)
from registry_lakehouse.privacy.erasure_list import Erasure, version_of

_MANIFESTS = (MANIFEST, SUPERSEDED)


def scrub_mark(country: str, erasures: Iterable[Erasure], contracts: Contracts) -> str:
    """A hash of the erasures and the layouts, since a new layout may reveal more ids."""
    layouts = (c.digest("file", "layout", "identifier")[:8] for c in contracts.of_country(country))
    return "-".join([country, version_of(erasures), *layouts])


def with_mark(manifest: Manifest, mark: str) -> str:
    """The manifest's marks, one for each country, with this one replacing its country's."""
    country = mark.partition("-")[0]
    others = (m for m in _marks(manifest) if m.partition("-")[0] != country)
    return " ".join(sorted([*others, mark]))


def _marks(manifest: Manifest) -> list[str]:
    return (manifest.scrubbed_for or "").split()


def landed_files(root: UPath, source: str) -> dict[UPath, int]:
    """Every file in the source's landing, with its size."""
    folder = root / "landing" / source
    folder.fs.invalidate_cache()
    found = folder.fs.find(folder.path, detail=True)
    return {
        folder / path.removeprefix(f"{folder.path}/"): details["size"]
        for path, details in sorted(found.items())
    }


def manifests_among(files: Iterable[UPath]) -> dict[UPath, Manifest]:
    """The readable manifests among the files, superseded ones included, by path."""
    found = {}
    for path in (path for path in files if path.name in _MANIFESTS):
        # A damaged one vouches for nothing.
        with suppress(DamagedManifestError):
            found[path] = parse_manifest(path, path.read_bytes()).manifest
    return found


def stored_paths(path: UPath, manifest: Manifest) -> list[UPath]:
    folder = path.parent if path.name == MANIFEST else path.parent.parent
    return [folder / stored.path for stored in manifest.stored]


def unscrubbed_files(root: UPath, source: str, mark: str) -> list[UPath]:
    """The data files that no manifest marks as searched, such as a killed `land`'s."""
    files = landed_files(root, source)
    manifests = manifests_among(files)
    vouched_for = {
        file
        for path, manifest in manifests.items()
        for file, stored in zip(stored_paths(path, manifest), manifest.stored, strict=True)
        if mark in _marks(manifest) and files.get(file) == stored.size
    }
    return [file for file in data_files(files) if file not in vouched_for]


def data_files(files: Iterable[UPath]) -> list[UPath]:
    """The files that landing put there, which lie in `ingest_date=*/<hash>/`."""
    landed = (file for file in files if file.parent.parent.name.startswith("ingest_date="))
    return [file for file in landed if file.name not in _MANIFESTS]


def snapshot_id(folder: UPath) -> str:
    """The id of the snapshot in this folder, whether or not a manifest still names it."""
    return f"{folder.parent.name.removeprefix('ingest_date=')}_{folder.name}"
