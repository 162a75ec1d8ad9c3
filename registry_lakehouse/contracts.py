"""The typed model of contracts/*.yml: all that is known of a source, as data."""

import hashlib
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidationError,
    model_validator,
)

from registry_lakehouse.bundled import bundled_folder
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.plugins import Plugin, installed_plugins

Signal = Literal[
    "closed_units",
    "legal_dates",
    "activity",
    "activity_labels",
    "headcount",
    "dormancy",
    "strike_off",
    "liquidation",
    "insolvency",
    "owners",
    "workplaces",
    "successions",
    "leis",
    "parents",
]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Licence(Model):
    name: str
    url: str
    credit: str


class FileFormat(Model):
    """How records are written inside the publisher's file, whatever wraps it."""

    kind: Literal["csv", "tsv", "json"]  # tsv has neither header nor quoting
    delimiter: str = ","
    also_parquet: bool = False
    # How many files make a snapshot: one, one or every `partN_M`, or any number.
    count: Literal["one", "parts", "any"] = "one"


class StaticResolver(Model):
    kind: Literal["static"]
    urls: tuple[str, ...] = Field(min_length=1)


class TemplateResolver(Model):
    """A URL with the release's `{date}` in it."""

    kind: Literal["template"]
    url: str = Field(pattern=r"\{date\}")
    index_url: str | None = None  # a page that links the current file
    days: tuple[int, ...] = (1,)  # of the month, tried when the page does not help


class CatalogueResolver(Model):
    """A resource in a dataset's listing: by id, else by its file's name or a word of its own."""

    kind: str  # `ckan`, `gleif`, or one that a country's folder supplies
    url: str
    resource_ids: tuple[str, ...] = ()  # the preferred one first, as with formats
    name: str
    formats: tuple[str, ...] = Field(min_length=1)


def _resolver_model(resolver: Any) -> str:
    kind = resolver.get("kind") if isinstance(resolver, dict) else getattr(resolver, "kind", None)
    return kind if kind in ("static", "template") else "catalogue"


Resolver = Annotated[
    Annotated[StaticResolver, Tag("static")]
    | Annotated[TemplateResolver, Tag("template")]
    | Annotated[CatalogueResolver, Tag("catalogue")],
    Discriminator(_resolver_model),
]


class Release(Model):
    day: int = Field(ge=1, le=28)  # of the month, from which a new file is looked for
    # How often the publisher replaces its file.
    cadence: Literal["daily", "monthly", "yearly"] = "monthly"
    stale_after_days: int = Field(default=45, gt=0)
    # Where the publisher limits how often it is asked.
    seconds_between_requests: int = Field(default=0, ge=0, le=300)


class Layout(Model):
    columns: tuple[str, ...]
    # Each other known layout, by name, as the columns that it lacks.
    variants: dict[str, tuple[str, ...]] = {}
    # With `drop`, bronze keeps no other column, and landing no other key of JSON.
    added_columns: Literal["allow", "fail", "drop"]
    # What every record fills. In JSON no other key is certain, and in CSV an `NA` here is a name.
    required: tuple[str, ...] = ()
    date_format: str = "yyyy-MM-dd"
    date_columns: tuple[str, ...] = ()
    # Where R's `NA` and a decimal comma cannot be text.
    number_columns: tuple[str, ...] = ()
    # Codes of a fixed number of digits, whose leading zeros a spreadsheet drops.
    widths: dict[str, int] = {}
    # Columns with codes such as 01.10, which a spreadsheet turns into 1.1.
    dotted_codes: tuple[str, ...] = ()


class NoChange(Model):
    """What a publisher rewrites in records that have not changed. No mapping may depend on it."""

    columns: tuple[str, ...] = ()
    # By column, the values that mean the same as none.
    same_as_empty: dict[str, tuple[str, ...]] = {}


class Identifier(Model):
    column: str
    pattern: str
    # For a site whose own id does not show its legal entity's.
    owner_column: str | None = None
    # For a record about two units, the second one's id.
    other_column: str | None = None


class Privacy(Model):
    """How to tell a person's row from the row alone, and what to mask in it before bronze."""

    # A row is masked unless this column holds what `codes.legal_form` lists for an entity.
    person_column: str | None = None
    # Masked whatever `codes.legal_form` says.
    person_values: tuple[str, ...] = ()
    # For a column that is not the legal form: the values that show an entity.
    entity_values: tuple[str, ...] = ()
    empty_is_entity: bool = False
    # Where that takes code: the module of the country's folder whose `find_persons` tells.
    module: str | None = Field(default=None, pattern=r"^[a-z][a-z0-9_]*$")
    masked: tuple[str, ...] = ()
    # By masked column, a pattern for the part that stays, such as the postcode in an address.
    kept: dict[str, str] = {}
    # Contact fields, which are dropped from every record while it is landed.
    dropped: tuple[str, ...] = ()
    # Whether personal ids become pseudonyms, which takes the lake's privacy key.
    pseudonymises: bool = False


class CodeList(Model):
    """Our word for each of a register's codes. Case is ignored; the longest prefix wins."""

    exact: dict[str, tuple[str, ...]] = {}
    prefix: dict[str, tuple[str, ...]] = {}
    # What every code looks like, where a short prefix would also fit a date or another list's code.
    pattern: str | None = None

    def word_for(self, code: str) -> str | None:
        """Our word for one code, as `silver.codes.lookup` gives it for a column."""
        key = " ".join(code.upper().split())
        if self.pattern and not re.fullmatch(self.pattern, key):
            return None
        exact = (word for word, codes in self.exact.items() if key in map(str.upper, codes))
        starts = {p.upper(): word for word, prefixes in self.prefix.items() for p in prefixes}
        longest = max(filter(key.startswith, starts), key=len, default="")
        return next(exact, starts.get(longest))


class Limit(Model):
    """A share that grows with the time between two snapshots. 1 or more never stops a load."""

    base: float = Field(ge=0)
    per_month: float = Field(default=0, ge=0)


class Quality(Model):
    abort_rates: dict[str, float] = {}
    min_share_of_previous: float = Field(default=0.8, ge=0, le=1)
    # By a guard's name, or `guard.column` for one column. See docs/quality.md.
    limits: dict[str, Limit] = {}
    # For a side or reference file: the columns that the guards compare. By default, all.
    compared_columns: tuple[str, ...] = ()
    # For a side file: the column of each unit's registration date.
    registration_column: str | None = None
    # For records without an id of their own: their key, and a column whose values are judged apart.
    key_columns: tuple[str, ...] = ()
    group_column: str | None = None


class Territory(Model):
    """A box that domestic positions lie in, under its GeoNames country code."""

    code: str
    south: float
    north: float
    west: float
    east: float


class Grid(Model):
    """A projection of GRS 80: Lambert's conic when it has parallels, else transverse Mercator."""

    central_meridian: float
    standard_parallels: tuple[float, float] | None = None
    origin_latitude: float = 0  # conic only
    scale: float = 0.9996  # Mercator only
    false_easting: float = 500_000
    false_northing: float = 0


class Geocoding(Model):
    """How addresses are matched with GeoNames. The defaults need only `territories`."""

    # The projections of the register's coordinates, by EPSG code.
    grids: dict[int, Grid] = {}
    # Its first group is the register's part of a GeoNames code.
    postcode_pattern: str | None = None
    # Its first group is a postcode's district.
    district_pattern: str | None = None
    # A named town under 150,000 people is sharper than its district.
    town_beats_district: bool = False
    # An unknown village without a postcode takes the district that two thirds of the companies with
    # the same village and county give.
    infer_district: bool = False
    # How far a town can lie from its postcode.
    reach_km: float = Field(default=40, gt=0)
    # Where to look for the town, in order.
    name_columns: tuple[Literal["city", "locality"], ...] = Field(
        default=("city", "locality"), min_length=1
    )
    # A pattern to remove from names, such as `CEDEX 01`.
    name_noise: str | None = None
    # The postal file's levels that hold the register's codes, finest first, at most two.
    municipality_levels: tuple[Literal["admin1", "admin2", "admin3"], ...] = ()
    # A whole city's code, with a pattern for its districts' codes.
    municipality_parts: dict[str, str] = {}
    # Codes that the postal file lacks, with their GeoNames ids.
    municipality_cities: dict[str, int] = {}
    # A code starts with its county's code, which settles namesakes.
    municipality_starts_with_county: bool = False
    # A code counts only if the rest of the address agrees.
    municipalities_renumbered: bool = False
    # The level that the register calls a county.
    county_level: Literal["admin1", "admin2", "admin3"] = "admin2"
    # Whether a town found by name alone must lie in that county.
    county_must_match: bool = False
    # Boxes for counties that GeoNames does not name. Towns and districts are held against them.
    counties: tuple[Territory, ...] = ()


Words = Annotated[str, Field(pattern=r"^[a-z0-9]+( [a-z0-9]+)*$")]


class Links(Model):
    """The rules for links between registers. Words are in lower case, without accents or dots."""

    # The country as other registers write it, beside its code.
    known_as: tuple[str, ...] = ()
    # How each legal form is written in a name.
    forms: dict[str, tuple[Words, ...]] = {}
    # Those of them that so many countries use that they point to none.
    shared_forms: tuple[Words, ...] = ()
    # What a branch here adds to its firm's name.
    branch_words: tuple[Words, ...] = ()
    # Whether the register shows a branch form, a home country or an address abroad.
    has_branches: bool = False


class Contract(Model):
    source: str = Field(pattern=r"^[a-z][a-z0-9_]*$")
    # Raise it when the code for this source gives other rows. History is then replayed.
    version: int = Field(default=1, ge=1)
    title: str
    publisher: str
    licence: Licence
    role: Literal["register", "side", "reference", "lei"]
    country: str | None = Field(default=None, pattern=r"^[A-Z]{2}$")
    country_name: str | None = None
    grain: Literal["legal_entity", "site"] = "legal_entity"
    # For a side file, what it adds to its register.
    publishes: tuple[Signal, ...] = ()
    # Where the register drops a closed unit after so many years.
    keeps_closed_years: int | None = Field(default=None, gt=0)
    # Set by `as_loaded`: what a load lacks, and the side file that would have added it.
    lacks: dict[Signal, str] = {}
    # Where an address has its house number. Without it, no address hotspots are sought.
    house_number: Literal["before_street", "after_street"] | None = None
    # Whether `C/` opens a street's name, as in Spanish, and not a care-of name.
    c_means_street: bool = False
    # Set when one file holds every year, each describing 1 January.
    year_column: str | None = None
    resolver: Resolver | None = None
    # Files that the country adds to a reference source's `static` resolver, by its source id.
    reference_urls: dict[str, tuple[str, ...]] = {}
    release: Release | None = None
    # For a side file: by how many days it may follow the register's snapshot that it belongs to.
    grace_days: int = Field(default=3, ge=0, le=31)
    file: FileFormat
    layout: Layout
    no_change: NoChange = Field(default_factory=NoChange)
    identifier: Identifier | None = None
    # Set for every source with natural persons in it, even if no row alone shows one.
    privacy: Privacy | None = None
    codes: dict[str, CodeList] = {}
    # For `show`: what a status means, where our word for it says too little.
    status_meanings: dict[str, str] = {}
    headcount_bands: dict[str, tuple[int, int | None]] = {}
    quality: Quality = Field(default_factory=Quality)
    territories: tuple[Territory, ...] = ()
    geocoding: Geocoding = Field(default_factory=Geocoding)
    links: Links = Field(default_factory=Links)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.role in ("register", "side") and not (self.country and self.identifier):
            raise ValueError("a register or side file needs `country` and `identifier`")
        owner_column = self.identifier.owner_column if self.identifier else None
        if "workplaces" in self.publishes and not (owner_column and self.file.kind == "json"):
            raise ValueError("a file of workplaces must be JSON, with `identifier.owner_column`")
        named = [*self.layout.date_columns, *self.layout.required, *filter(None, [owner_column])]
        named += [*self.layout.number_columns, *self.layout.widths, *self.layout.dotted_codes]
        named += [column for lacks in self.layout.variants.values() for column in lacks]
        named += [*self.quality.compared_columns, *self.quality.key_columns]
        named += filter(None, [self.quality.registration_column, self.quality.group_column])
        named += [*self.no_change.columns, *self.no_change.same_as_empty]
        if self.privacy:
            named += [*self.privacy.masked, *filter(None, [self.privacy.person_column])]
            named += self.privacy.kept
        if unknown := sorted(set(named) - set(self.layout.columns)):
            raise ValueError(f"{', '.join(unknown)} is not among `layout.columns`")
        privacy = self.privacy or Privacy()
        if privacy.person_column and not (privacy.entity_values or "legal_form" in self.codes):
            raise ValueError(
                "`privacy.person_column` needs `codes.legal_form` or `privacy.entity_values`, "
                "or every row would be masked"
            )
        return self

    @property
    def keeps_changes(self) -> bool:
        """Whether bronze keeps a later snapshot as its changes, and not whole."""
        return self.role in ("register", "side") and not self.year_column

    @property
    def has_own_table(self) -> bool:
        """Whether a side file's rows are kept apart, and not joined to its register's."""
        return not {"workplaces", "successions"}.isdisjoint(self.publishes)

    @property
    def legal_forms(self) -> CodeList:
        return self.codes.get("legal_form", CodeList())

    def digest(self, *fields: str) -> str:
        """A hash of the named parts, so that a reworded title puts nothing out of date."""
        parts = self.model_dump_json(include=set(fields), exclude_defaults=True)
        return hashlib.sha256(parts.encode()).hexdigest()


class Contracts(dict[str, Contract]):
    """Every contract, by source id."""

    def __missing__(self, source: str) -> Contract:
        raise LakehouseError(f"There is no source {source!r}. Choose from: {', '.join(self)}.")

    @property
    def countries(self) -> list[str]:
        return sorted(c.country for c in self.values() if c.role == "register" and c.country)

    def register(self, country: str) -> Contract:
        for contract in self.values():
            if contract.role == "register" and contract.country == country:
                return contract
        raise LakehouseError(
            f"There is no country {country!r}. Choose from: {', '.join(self.countries)}."
        )

    def side_files(self, country: str) -> list[Contract]:
        return [c for c in self.values() if c.role == "side" and c.country == country]

    def of_country(self, country: str) -> list[Contract]:
        """The register, then its side files."""
        return [self.register(country), *self.side_files(country)]

    def side_file(self, country: str, signal: Signal) -> Contract | None:
        return next((c for c in self.side_files(country) if signal in c.publishes), None)

    def as_loaded(self, country: str, side_sources: Collection[str]) -> Contract:
        """The register's contract, with the signals that the given side files add."""
        register, sides = self.register(country), self.side_files(country)
        added = [signal for c in sides if c.source in side_sources for signal in c.publishes]
        publishes = (*register.publishes, *added)
        lacks = {s: c.source for c in sides for s in c.publishes if s not in publishes}
        return register.model_copy(update={"publishes": publishes, "lacks": lacks})

    @property
    def references(self) -> list[Contract]:
        return [c for c in self.values() if c.role == "reference"]

    @property
    def lei_files(self) -> list[Contract]:
        return [c for c in self.values() if c.role == "lei"]

    def lei_file(self, signal: Signal) -> Contract:
        return next(c for c in self.lei_files if signal in c.publishes)


@cache
def load_contracts(overrides: Path | None = None) -> Contracts:
    """The built-in contracts, those of installed packages, and the operator's, which win."""
    if overrides and not overrides.is_dir():
        raise LakehouseError(f"The contracts folder {overrides} does not exist.")
    found = _read_folder(bundled_folder("contracts"))
    for plugin in installed_plugins().values():
        found |= _read_plugin(plugin, found)
    if overrides:
        for source, own in _read_folder(overrides).items():
            # A mapping reads its code lists by name, and a copy can be older than one of them.
            codes = found.get(source, own).codes | own.codes
            found[source] = own.model_copy(update={"codes": codes})
    contracts = Contracts(sorted(found.items()))
    for contract in list(contracts.values()):
        _add_reference_urls(contracts, contract)
    return contracts


@cache
def gazetteer_sources() -> tuple[str, str]:
    """The ids of the built-in sources of postal codes and of cities, known by their keys."""
    built_in = _read_folder(bundled_folder("contracts")).values()
    by_key = {contract.quality.key_columns: contract.source for contract in built_in}
    return by_key[("postal_code",)], by_key[("geoname_id",)]


def _read_folder(folder: Path) -> dict[str, Contract]:
    return {path.stem: _parse(path, path.read_bytes()) for path in sorted(folder.glob("*.yml"))}


def _read_plugin(plugin: Plugin, known: dict[str, Contract]) -> dict[str, Contract]:
    if any(contract.country == plugin.country for contract in known.values()):
        raise plugin.error("that country is built in")
    folder = plugin.contracts_folder()
    try:
        added = _read_folder(folder)
    except LakehouseError as error:
        raise plugin.error(str(error)) from None
    for source, contract in added.items():
        if source in known:
            raise plugin.error(f"there is already a source {source}")
        if contract.country not in (plugin.country, None):
            raise plugin.error(f"its contract {source} is for {contract.country}")
    if sum(contract.role == "register" for contract in added.values()) != 1:
        raise plugin.error(f"{plugin.package}/contracts must hold one contract of a register")
    return added


def _add_reference_urls(contracts: Contracts, contract: Contract) -> None:
    for source, urls in contract.reference_urls.items():
        if source not in (reference.source for reference in contracts.references):
            raise LakehouseError(
                f"The contract {contract.source} is wrong. reference_urls: {source} is not a "
                "reference source."
            )
        # An operator may have chosen to fetch it in another way, or not at all.
        if isinstance(resolver := contracts[source].resolver, StaticResolver):
            every = tuple(dict.fromkeys([*resolver.urls, *urls]))
            update = {"resolver": resolver.model_copy(update={"urls": every})}
            contracts[source] = contracts[source].model_copy(update=update)


@cache
def _parse(path: Path, text: bytes) -> Contract:
    try:
        fields = yaml.load(text, Loader=yaml.CSafeLoader)
        return Contract(source=path.stem, **fields)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, p['loc']))}: {p['msg']}" for p in error.errors())
        raise LakehouseError(f"The contract {path} is wrong. {problems}.") from None
    except (yaml.YAMLError, TypeError) as error:
        raise LakehouseError(f"The contract {path} is not a YAML mapping: {error}") from None
