"""Archives a small synthetic lake as this code writes it, for later releases to open.

Run `python -m registry_lakehouse_tests.formats.archive_lake` for a release that raises
FORMAT_VERSION. The archive of a format that has been released is never made again.
"""

import lzma
import sys
import tarfile
import tempfile
from pathlib import Path

from upath import UPath

from registry_lakehouse.ingest.geocoding.store import Result, Store
from registry_lakehouse.lake.metadata import FORMAT_VERSION
from registry_lakehouse.synthetic.marker import MARKER_FILE, MARKER_TEXT
from registry_lakehouse_tests.privacy.byte_search import holders
from registry_lakehouse_tests.support.command import command

ARCHIVES = Path(__file__).parent
_FIXTURES = ARCHIVES.parents[1] / "fixtures"
# The site is made again from gold, and the rest is not part of the format.
_KEPT = ("_lake.json", "_privacy.key", "landing", "bronze", "silver", "gold", "ops")
_KEPT += ("geocoding",)


def fill(root, folder):
    for release in sorted(_FIXTURES.glob("*/????-??-??")):
        files = sorted(release.iterdir())
        command(root, "land", release.parent.name, *files, "--date", release.name)
    # A second month of one country, so that there are closed versions.
    (first,) = _FIXTURES.glob("ee_companies/*/*")
    second = folder / "ee_companies" / "2026-07-04" / first.name
    second.parent.mkdir(parents=True)
    second.write_bytes(b"".join(first.read_bytes().splitlines(keepends=True)[:-1]))
    (folder / MARKER_FILE).write_text(MARKER_TEXT)
    command(root, "land", "ee_companies", second, "--date", second.parent.name)
    # Addresses are queued, by `run`, but never sent. One gets a made-up answer.
    command(root, "run")
    store = Store(UPath(root), "EE")
    store.add_results(
        "sweep",
        [
            Result(
                max(store.waiting(), key=lambda r: r.street or "").key, "maaamet", "hit", 59.0, 25.0
            )
        ],
    )
    command(root, "run")
    command(root, "maintain", REGISTRY_LAKEHOUSE_VACUUM_AFTER_HOURS="0")


def archive(root, target):
    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    # A table's first commit notes where it was made, which no reader uses.
    for commit in root.glob("*/*/_delta_log/*.json"):
        commit.write_text(commit.read_text().replace(root.as_uri(), "file:///lake"))
    paths = [str(root.parent), str(ARCHIVES.parents[1]), sys.prefix]
    found = [file for files in holders(root, paths).values() for file in files]
    if naming := [file for file in found if file.startswith(_KEPT)]:
        raise SystemExit(f"These files name a folder of this machine: {', '.join(naming)}")
    with tarfile.open(target, "w:xz", preset=9 | lzma.PRESET_EXTREME) as packed:
        for name in _KEPT:
            packed.add(root / name, name, filter=anonymous)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        fill(Path(temporary, "lake"), Path(temporary))
        archive(Path(temporary, "lake"), ARCHIVES / f"format-{FORMAT_VERSION}.tar.xz")
