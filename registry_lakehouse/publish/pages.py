"""The site's own files: `web/` and its JavaScript libraries."""

import html
import re

from registry_lakehouse.bundled import bundled_folder, site_libraries
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.publish.target import FRONT, INDEX, POINTER
from registry_lakehouse.settings import ENV_PREFIX, Settings

_TILES_ORIGIN = re.compile(r"(https?://)(\{s\}\.)?([A-Za-z0-9.-]+(:\d+)?)/")


def front_files(settings: Settings) -> dict[str, bytes]:
    files = {name: (bundled_folder("web") / name).read_bytes() for name in FRONT if name != POINTER}
    files[INDEX] = files[INDEX].replace(b" TILES_ORIGIN", _tiles_origin(settings).encode())
    return files


def app_files() -> dict[str, bytes]:
    """The scripts and styles, which each release holds so that they always match its data."""
    web = bundled_folder("web")
    own = (path for kind in ("js", "css") for path in web.glob(f"app/**/*.{kind}"))
    return {path.relative_to(web).as_posix(): path.read_bytes() for path in own} | site_libraries()


def _tiles_origin(settings: Settings) -> str:
    if not settings.site_tiles:
        return ""
    found = _TILES_ORIGIN.match(settings.site_tiles)
    if not found:
        raise LakehouseError(
            f"{ENV_PREFIX}SITE_TILES must start with a plain host name, as in "
            "https://tiles.example.org/{z}/{x}/{y}.png."
        )
    return html.escape(f" {found[1]}{'*.' if found[2] else ''}{found[3]}")
