"""Countries that separately installed packages add through an entry point."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path

from registry_lakehouse.errors import LakehouseError, describe

# The entry-point group, which is also the package of the built-in countries.
REGISTERS = "registry_lakehouse.registers"


@dataclass(frozen=True)
class Plugin:
    country: str
    package: str
    distribution: str

    def contracts_folder(self) -> Path:
        """Found without importing the package."""
        try:
            spec = find_spec(self.package)
        except Exception as error:
            raise self.error(f"{self.package} cannot be found. {describe(error)}") from error
        if not (spec and spec.submodule_search_locations):
            raise self.error(f"its entry point must name a package, and {self.package} is none")
        return Path(next(iter(spec.submodule_search_locations)), "contracts")

    def error(self, problem: str) -> LakehouseError:
        return LakehouseError(
            f"The installed package {self.distribution} cannot add the country {self.country}: "
            f"{problem.rstrip('.')}. Correct or uninstall it."
        )


@cache
def installed_plugins() -> dict[str, Plugin]:
    """By country code."""
    plugins: dict[str, Plugin] = {}
    for plugin in map(_plugin, entry_points(group=REGISTERS)):
        if not re.fullmatch("[A-Z]{2}", plugin.country):
            raise plugin.error("its entry point must be named by a country code of two letters")
        if plugin.country in plugins:
            raise plugin.error(f"{plugins[plugin.country].distribution} adds it too")
        plugins[plugin.country] = plugin
    return plugins


def _plugin(point: EntryPoint) -> Plugin:
    distribution = point.dist.name if point.dist else point.value
    return Plugin(point.name.upper(), point.value.partition(":")[0].strip(), distribution)
