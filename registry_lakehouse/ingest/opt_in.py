"""The sources and countries that the operator has opted in to scheduled fetching and geocoding."""

from collections.abc import Collection, Sequence

from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.ingest.snapshots import all_snapshots
from registry_lakehouse.lake.metadata import geocoded_countries, note_geocoded_countries
from registry_lakehouse.settings import ENV_PREFIX, Settings

ALL = "all"


def named_sources(settings: Settings) -> list[str]:
    sources = list(load_contracts(settings.contracts))
    return _parse_names("FETCH_SOURCES", settings.fetch_sources, sources)


def named_countries(settings: Settings) -> list[str]:
    countries = load_contracts(settings.contracts).countries
    return _parse_names("GEOCODE_COUNTRIES", settings.geocode_countries, countries)


def sources_to_fetch(settings: Settings) -> set[str]:
    """The sources that the lake already has, and those that the setting names."""
    landed = {snapshot.source for snapshot in all_snapshots(settings.root_path)}
    return landed | set(named_sources(settings))


def countries_to_geocode(settings: Settings) -> list[str]:
    """The setting's countries, else all if a schedule is set, else those given to `geocode`."""
    if settings.geocode_countries:
        return named_countries(settings)
    has_schedule = "geocode_schedule" in settings.model_fields_set
    noted = geocoded_countries(settings.root_path)
    takes_all = ALL in noted or (has_schedule and settings.geocode_schedule != "off")
    return [c for c in load_contracts(settings.contracts).countries if takes_all or c in noted]


def choose_to_geocode(settings: Settings, countries: Sequence[str]) -> bool:
    """Opt a real lake in for these countries, or all, and say whether that changed anything."""
    landed = all_snapshots(settings.root_path)
    if not landed or any(snapshot.manifest.synthetic for snapshot in landed):
        return False
    before = countries_to_geocode(settings)
    note_geocoded_countries(settings.root_path, countries or [ALL])
    return countries_to_geocode(settings) != before


def _parse_names(setting: str, value: str | None, known: Collection[str]) -> list[str]:
    given = (value or "").replace(",", " ").lower().split()
    if unknown := set(given) - {ALL, *map(str.lower, known)}:
        raise LakehouseError(
            f"{ENV_PREFIX}{setting} names {min(unknown)!r}, which is unknown. Give `{ALL}`, or "
            f"some of these with commas between them: {', '.join(known)}."
        )
    return [name for name in known if ALL in given or name.lower() in given]
