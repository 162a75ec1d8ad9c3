"""The files that ship with the package."""

from importlib.metadata import distribution
from pathlib import Path

_PACKAGE = Path(__file__).parent


def bundled_folder(name: str) -> Path:
    """It is beside the package in a checkout, and inside it in a wheel."""
    in_wheel = _PACKAGE / "_bundled" / name
    return in_wheel if in_wheel.is_dir() else _PACKAGE.parent / name


def site_libraries() -> dict[str, bytes]:
    """Leaflet, Plot and D3, which the build adds to every install, editable ones included."""
    bundled = distribution("registry-lakehouse").locate_file("registry_lakehouse/_bundled")
    libraries = Path(str(bundled), "libraries")
    return {
        f"libraries/{folder.name}/{file.name}": file.read_bytes()
        for folder in sorted(libraries.iterdir())
        for file in sorted(folder.iterdir())
    }
