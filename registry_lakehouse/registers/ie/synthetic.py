"""The Companies Registration Office's company records."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from registry_lakehouse.synthetic.activities import ACTIVITIES
from registry_lakehouse.synthetic.branches import name_ending
from registry_lakehouse.synthetic.columns import (
    choose,
    concat,
    digits,
    iso_dates,
    pick,
    upper,
    when,
)
from registry_lakehouse.synthetic.files import Rows, csv_file, write_zip
from registry_lakehouse.synthetic.groups import Case
from registry_lakehouse.synthetic.population import Units
from registry_lakehouse.synthetic.postal_areas import Area, pairs
from registry_lakehouse.synthetic.profile import Agent, Profile
from registry_lakehouse.synthetic.towns import Town, nearest, nearest_seat
from registry_lakehouse.synthetic.writers import Identity, ReleaseSpec

_NO_ADDRESS = "********NO ADDRESS DETAILS*******"
_NACE = [f"{int(a.rev2.replace('.', ''))}.0" for a in ACTIVITIES]
_EIRCODE_PAIRS = ["".join(pair) for pair in product("0123456789ACDEFHKNPRTVWXY", repeat=2)]
_LIVE = ("Normal ", "Liquidation", "Examinership", "Strike Off Listed")
_DEAD = {
    "Dissolved": 88,
    "Dissolved-20 years": 4,
    "Dissolved PostMerger": 2,
    "Struck Off": 3,
    "Ceased IRL": 3,
}
_FORMS = (  # type, name ending, weight
    ("LTD - Private Company Limited by Shares", " LIMITED", 60),
    ("Private limited by shares", " LIMITED", 22),
    ("Private", " LIMITED", 4),
    ("DAC - Designated Activity Company (limited by shares)", " DAC", 3),
    ("CLG - Company Limited by Guarantee", " CLG", 5),
    ("ULC - Private Unlimited Company", " UNLIMITED COMPANY", 2),
    ("PLC - Public Limited Company", " PLC", 1),
    ("External company", " B.V.", 2),
    ("Unknown", "", 0.3),
)
_EXTERNAL = 7
_REGIONS = pairs("L Leinster, M Munster, C Connacht, U Ulster")
# A town is put in the county of the nearest of these.
_COUNTY_TOWNS = pairs("""
    Carlow Carlow, Cavan Cavan, Clare Ennis, Cork Cork, Donegal Letterkenny, Dublin Dublin,
    Galway Galway, Kerry Tralee, Kildare Naas, Kilkenny Kilkenny, Laois Portlaoise,
    Leitrim Carrick-on-Shannon, Limerick Limerick, Longford Longford, Louth Dundalk,
    Mayo Castlebar, Meath Navan, Monaghan Monaghan, Offaly Tullamore, Roscommon Roscommon,
    Sligo Sligo, Tipperary Thurles, Waterford Waterford, Westmeath Athlone, Wexford Wexford,
    Wicklow Wicklow""")


def _postal_areas(towns: list[Town]) -> Iterator[Area]:
    hubs = towns[:120]
    keys = [f"{letter}{number}" for number in range(12, 99, 9) for letter in "ACEFHKNPRTVWXY"]
    counties = nearest_seat(towns, _COUNTY_TOWNS)
    for town, hub, county in zip(towns, nearest(towns, hubs), counties, strict=True):
        own = ("D02", "D01", "D04", "D08", "D6W") if hub == 0 else (keys[hub],)
        for district, key in enumerate(own if town == hubs[hub] else own[:1]):
            yield Area.of(town, _REGIONS, key)._replace(
                admin2_name=county, district=district, in_gazetteer=town == hubs[hub]
            )


PROFILE = Profile(
    country="IE",
    production_rows=830_000,
    keeps_dead=True,
    postal_areas=_postal_areas,
    skips_town=lambda town: town.name == "South Dublin",
    # GeoNames' file names no counties.
    postal_rows=lambda area: [("IE", area._replace(admin2_name=""))],
    agents=(Agent("Dublin", 77, "Nameplate"),),
    agent_share=0.06,
    fishing_towns=("Killybegs", "Castletownbere"),
    cases=(
        Case(8, "Irish branch", "likely", ("GB",), " LIMITED"),
        Case(18, "no branch", "look-alike", ("GB",), " LIMITED", is_branch=False),
    ),
)


def write(spec: ReleaseSpec) -> Iterator[Path]:
    lines = csv_file(map(_companies, spec.population.chunks()), spec.layout.columns)
    yield write_zip(spec.folder / "companies.csv.zip", {"companies.csv": lines})


WRITERS = {"ie_companies": write}


def identity(units: Units) -> Identity:
    return Identity(_companies(units)["company_num"])


def _companies(units: Units) -> Rows:
    draws, closed, born = units.draws, units.is_closed, units.born
    # A few records repeat their neighbour's number.
    number = Units(units.population, units.index - units.every(150_000, 120)).serial(
        range(1, 10**6)
    )
    types, endings, weights = zip(*_FORMS, strict=True)
    form = units.roles.legal_form(draws.weighted("form", weights), branch=_EXTERNAL, company=0)
    status = when(closed, choose(draws, "end", _DEAD), pick(_LIVE, units.distress))
    status = when(draws.chance("trimmed", 0.05), pc.utf8_rtrim_whitespace(status), status)
    nace = when(
        draws.chance("coded", 0.9),
        pick(_NACE, units.activity),
        choose(draws, "uncoded", {"0.0": 1, None: 4}),
    )
    dissolved = when(closed & draws.chance("dated", 0.96), iso_dates(units.died))
    restored = ~closed & draws.chance("restored", 0.002)
    last_seen = np.minimum(units.died, units.population.today)
    last_return = born + (last_seen - born) // 365 * 365
    return {
        "company_num": digits(number),
        "company_name": concat(upper(units.name), name_ending(units, pick(endings, form))),
        "company_status_code": digits(np.where(closed, 1158, 1151 + units.distress)),
        "company_status": status,
        "company_type_code": digits(1153 + form),
        "company_type": pick(types, form),
        "company_reg_date": when(draws.chance("undated", 0.002), "1753-01-01", iso_dates(born)),
        "last_ar_date": when(last_return > born, iso_dates(last_return)),
        "comp_dissolved_date": when(restored, iso_dates(born + 1), dissolved),
        "nard": iso_dates(last_return + 365),
        "last_accounts_date": when(last_return > born, iso_dates(last_return - 180)),
        "company_status_date": when(closed, iso_dates(units.died)),
        "nace_v2_code": nace,
        "company_name_eff_date": iso_dates(born),
        "company_type_eff_date": iso_dates(born),
        "princ_object_code": choose(draws, "object", {None: 6, "74.84": 2, "45.21": 1, "70.11": 1}),
        **_address(units),
    }


def _address(units: Units) -> Rows:
    draws, building = units.address_draws, units.building_draws
    kind = choose(units.street_draws, "type", {" Road": 4, " Street": 4, " Park": 1, " Quay": 1})
    line = concat(
        digits(units.house_number), choose(draws, "comma", {" ": 9, ", ": 1}), units.street, kind
    )
    town, county = units.place("town"), upper(units.place("admin2_name"))
    style = draws.weighted("style", (5, 2, 2, 1))
    last = when(style == 0, concat(town, ", ", county, ", Ireland"), concat(town, ", Ireland"))
    last = when(
        style == 2, concat("CO. ", county, ",", county), when(style == 3, concat(",", county), last)
    )
    halves = (pick(_EIRCODE_PAIRS, building.below(half, len(_EIRCODE_PAIRS))) for half in "ab")
    eircode = concat(units.place("postcode"), choose(draws, "gap", {" ": 3, "": 1}), *halves)
    eircode = when(draws.chance("lower case", 0.03), pc.ascii_lower(eircode), eircode)
    eircode = when(draws.chance("junk", 0.005) & ~units.at_agent, "N/A", eircode)
    unknown = draws.chance("no address", 0.01) & ~units.at_agent
    at_home = ~unknown & ~units.is_abroad
    has_eircode = units.at_agent | (draws.uniform("eircode") < np.where(units.is_closed, 0.1, 0.65))
    return {
        "company_address_1": when(
            unknown, _NO_ADDRESS, when(draws.chance("capitals", 0.5), upper(line), line)
        ),
        "company_address_2": when(unknown & (style == 0), _NO_ADDRESS),
        "company_address_3": when(at_home & (style >= 2), upper(town)),
        "company_address_4": when(~unknown, when(at_home, last, "Amsterdam, Netherlands")),
        "eircode": when(at_home & has_eircode, eircode),
    }
