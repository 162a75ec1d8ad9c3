"""Companies House's basic company data."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, product
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from registry_lakehouse.synthetic import vocabulary
from registry_lakehouse.synthetic.activities import ACTIVITIES
from registry_lakehouse.synthetic.branches import name_ending, stated_home
from registry_lakehouse.synthetic.columns import (
    NULL,
    Column,
    choose,
    concat,
    dates,
    day_first_dates,
    digits,
    join,
    pick,
    upper,
    when,
)
from registry_lakehouse.synthetic.draws import Numbers
from registry_lakehouse.synthetic.files import Rows, text_bytes, write_zip
from registry_lakehouse.synthetic.groups import Case
from registry_lakehouse.synthetic.population import INSOLVENCY, Units
from registry_lakehouse.synthetic.postal_areas import Area, districts, pairs
from registry_lakehouse.synthetic.profile import Agent, Profile
from registry_lakehouse.synthetic.towns import Town, nearest
from registry_lakehouse.synthetic.writers import Identity, ReleaseSpec

# The one inward code of each district that the gazetteer has in full.
_LISTED_INWARD_CODE = "1AA"
_INWARD_CODES = ["".join(code) for code in product("123456789", *["ABDEFGHJLNPQRSTUWXYZ"] * 2)]
_PADDED_HEADER = re.compile(
    r"CompanyNumber|.*AddressLine2|Prev.*CompanyName|PreviousName_2.CONDATE|ConfStmtLast.*"
)
_SIC = [f"{a.rev2.replace('.', '')}0 - {a.label}" for a in ACTIVITIES]
_STATUSES = ("Active", "Liquidation", None, "Active - Proposal to Strike off")
_INSOLVENCIES = {
    "In Administration": 5,
    "In Administration/Administrative Receiver": 1,
    "Live but Receiver Manager on at least one charge": 2,
    "Voluntary Arrangement": 2,
    "RECEIVERSHIP": 1,
    "ADMINISTRATION ORDER": 1,
    "VOLUNTARY ARRANGEMENT / RECEIVER MANAGER": 1,
}
_FORMS = (  # category, name ending, weight
    ("Private Limited Company", " LTD", 52),
    ("Private Limited Company", " LIMITED", 40),
    ("PRI/LTD BY GUAR/NSC (Private, limited by guarantee, no share capital)", " LIMITED", 2),
    (
        "PRI/LBG/NSC (Private, Limited by guarantee, no share capital, use of 'Limited' exemption)",
        "",
        1,
    ),
    ("Limited Liability Partnership", " LLP", 1.2),
    ("Limited Partnership", " LP", 1),
    ("Community Interest Company", " CIC", 0.7),
    ("Charitable Incorporated Organisation", "", 0.7),
    ("Public Limited Company", " PLC", 0.3),
    ("Private Unlimited Company", "", 0.2),
    ("Registered Society", " SOCIETY", 0.3),
    ("Overseas Entity", " S.A.", 0.4),
    ("Other company type", "", 0.2),
)
_REGIONS = pairs("ENG England, SCT Scotland, WLS Wales, NIR Northern Ireland")
_COUNTRIES = {"CY": "CYPRUS", "FR": "FRANCE", "IE": "IRELAND", "NO": "NORWAY"}


def _postal_areas(towns: list[Town]) -> Iterator[Area]:
    hubs = towns[:400]
    free = dict.fromkeys(map("".join, product("ABCDEFGHKLMNOPRSTUWY", "ABCDEFGHKLMNOPQRSTUVWXY")))
    letters = []
    for hub in hubs:
        wished = (hub.name[0] + letter for letter in hub.name[1:].upper())
        letters.append(next(code for code in chain(wished, free) if code in free))
        del free[letters[-1]]
    used: Counter[int] = Counter()
    for town, position in zip(towns, nearest(towns, hubs), strict=True):
        for district in districts(town, 100_000):
            used[position] += 1
            outward = f"{letters[position]}{min(used[position], 99)}"
            yield Area.of(town, _REGIONS, outward)._replace(district=district)


PROFILE = Profile(
    country="GB",
    production_rows=5_700_000,
    postal_areas=_postal_areas,
    postal_rows=lambda area: [
        ("GB", area),
        ("GB_full.csv", area._replace(postcode=f"{area.postcode} {_LISTED_INWARD_CODE}")),
    ],
    agents=(
        Agent("London", 71, "Brassplate"),
        Agent("London", 20, "Maildrop"),
        Agent("Edinburgh", 5, "Pigeonhole"),
    ),
    agent_share=0.04,
    fishing_towns=("Peterhead", "Fraserburgh", "Brixham"),
    cases=(
        Case(6, "stated country", "likely", ("IE",), states="IE"),
        Case(7, "stated country and address", "likely", ("FR",), "", states="FR", address="home's"),
        Case(12, "trading name", "too weak", ("NO",), " AS", states="NO", shares_name=False),
        Case(13, "common name", "look-alike", ("FR", "FR", "FR"), " SARL", states="FR"),
        Case(16, "another country", "look-alike", ("IE",), states="CY"),
    ),
)


def write(spec: ReleaseSpec) -> Iterator[Path]:
    columns = spec.layout.columns
    header = ",".join(f" {name}" if _PADDED_HEADER.fullmatch(name) else name for name in columns)
    count = 3 if spec.population.month == 1 else 1
    for number, chunks in enumerate(spec.population.by_name(count), 1):
        stem = f"BasicCompanyDataAsOneFile-{spec.date:%Y-%m}-01"
        if count > 1:
            stem = f"BasicCompanyData-{spec.date:%Y-%m}-01-part{number}_{count}"
        lines = chain([f"{header}\n".encode()], (_lines(units, columns) for units in chunks))
        yield write_zip(spec.folder / f"{stem}.zip", {f"{stem}.csv": lines})


WRITERS = {"gb_companies": write}


def _lines(units: Units, columns: Sequence[str]) -> bytes:
    rows = _companies(units)
    fields = join('","', *(rows.get(name, NULL) for name in columns))
    return text_bytes(concat('"', fields, when(units.every(5000, 300), '"\n\n', '"\n')))


def _date(days: Numbers) -> Column:
    return day_first_dates(days, "/")


def identity(units: Units) -> Identity:
    rows = _companies(units)
    place = join(" ", rows["RegAddress.PostTown"], rows["RegAddress.PostCode"])
    return Identity(rows["CompanyNumber"], rows["RegAddress.AddressLine1"], place)


def _companies(units: Units) -> Rows:
    draws, today, born = units.draws, units.population.today, units.born
    categories, endings, weights = zip(*_FORMS, strict=True)
    form = draws.weighted("form", weights)
    roles, is_branch = units.roles, units.roles.branches()
    form = roles.legal_form(form, branch=len(_FORMS) - 1, company=form % 2)
    origin = roles.text(lambda case: _COUNTRIES.get(case.states or ""))
    # Already escaped for CSV, or on purpose not.
    oddity = when(units.every(700, 70), ' ""UK""', when(units.every(900, 90), " & CO, A\\B", ""))
    oddity = when(units.every(5000, 400), "\n", when(units.every(5000, 500), ' "UK', oddity))
    prefix = choose(draws, "prefix", {"SC": 12, "NI": 3, "OC": 2, "SL": 1, "IP": 0.2, "R0": 0.1})
    # Only six digits follow a prefix, so only the first million can have one.
    serial = units.serial(range(1, 17_000_000))
    prefixed = (serial < 10**6) & draws.chance("prefixed", 0.8)
    number = when(prefixed, concat(prefix, digits(serial, 6)), digits(serial, 8))
    number = when(
        units.every(100_000, 150), concat("SP", digits(units.index // 10**5, 2), "BENS"), number
    )
    number = when(is_branch, concat("FC", digits(roles.member, 6)), number)
    status = when(
        units.distress == INSOLVENCY,
        choose(draws, "procedure", _INSOLVENCIES),
        pick(_STATUSES, units.distress),
    )
    dormant = draws.uniform("dormant") < np.where(units.at_agent, 0.3, 0.1)
    no_activity = {
        "None Supplied": 4,
        "74990 - Non-trading company": 1,
        "98000 - Residents property management": 2,
        "7499 - Non-trading company": 0.3,
        "4521 - General construction": 0.3,
    }
    sic = when(
        draws.chance("no activity", 0.06),
        choose(draws, "why", no_activity),
        pick(_SIC, units.activity),
    )
    sic = when(dormant & draws.chance("dormant code", 0.3), "99999 - Dormant Company", sic)
    accounts = choose(
        draws, "accounts", {"MICRO ENTITY": 4, "TOTAL EXEMPTION FULL": 3, "FULL": 0.4}
    )
    anniversary = born + (today - born) // 365 * 365
    has_filed = anniversary > born
    year_end = dates(born - 90)
    was_renamed = units.changes("renamed") > 0
    has_old_name = was_renamed | draws.chance("old name", 0.1)
    charges = digits(draws.weighted("charges", (86, 8, 4, 2)))
    old_name = concat(upper(vocabulary.company_name(units.earlier_name_code(1))), " LIMITED")
    return {
        "CompanyName": concat(upper(units.name), oddity, name_ending(units, pick(endings, form))),
        "CompanyNumber": number,
        **_own_or_home_address(units, origin),
        "CompanyCategory": pick(categories, form),
        "CompanyStatus": status,
        "CountryOfOrigin": when(is_branch, origin, "United Kingdom"),
        "IncorporationDate": when(units.every(50_000, 600), "01/01/1327", _date(born)),
        "Accounts.AccountRefDay": pc.day(year_end).cast("string"),
        "Accounts.AccountRefMonth": pc.month(year_end).cast("string"),
        "Accounts.NextDueDate": _date(anniversary + 640),
        "Accounts.LastMadeUpDate": when(has_filed, _date(anniversary - 90)),
        "Accounts.AccountCategory": when(
            dormant, "DORMANT", when(has_filed, accounts, "NO ACCOUNTS FILED")
        ),
        "Returns.NextDueDate": _date(born + 393),
        "Mortgages.NumMortCharges": charges,
        "Mortgages.NumMortOutstanding": charges,
        "Mortgages.NumMortPartSatisfied": "0",
        "Mortgages.NumMortSatisfied": "0",
        "SICCode.SicText_1": sic,
        "SICCode.SicText_2": when(
            draws.chance("two codes", 0.2), pick(_SIC, draws.below("second code", len(_SIC)))
        ),
        "LimitedPartnerships.NumGenPartners": "0",
        "LimitedPartnerships.NumLimPartners": "0",
        "URI": concat("http://business.data.gov.uk/id/company/", number),
        "PreviousName_1.CONDATE": when(
            has_old_name, _date((born + units.population.month_starts[0]) // 2)
        ),
        "PreviousName_1.CompanyName": when(has_old_name, old_name),
        "ConfStmtNextDueDate": _date(anniversary + 379),
        "ConfStmtLastMadeUpDate": when(has_filed, _date(anniversary)),
    }


def _own_or_home_address(units: Units, origin: Column) -> Rows:
    home, is_stated = stated_home(units), units.roles.branches(lambda case: case.address)
    stated = {"AddressLine1": home.street, "PostTown": home.place, "Country": origin}
    return {
        name: when(is_stated, stated.get(name.removeprefix("RegAddress."), NULL), column)
        for name, column in _address(units).items()
    }


def _address(units: Units) -> Rows:
    draws, street, abroad = units.address_draws, units.street_draws, units.is_abroad
    kind = choose(street, "type", {" ROAD": 5, " STREET": 3, " LANE": 1, " CLOSE": 1, " WAY": 1})
    after_number = choose(draws, "comma", {" ": 17, ", ": 2, "  ": 1})
    line = concat(digits(units.house_number), after_number, upper(units.street), kind)
    inward = pick(_INWARD_CODES, street.below("inward", len(_INWARD_CODES)))
    inward = when(street.chance("listed", 0.2), _LISTED_INWARD_CODE, inward)
    outward = units.place("postcode")
    postcode = concat(outward, choose(draws, "gap", {" ": 98, "": 1, "   ": 1}), inward)
    postcode = when(draws.chance("outward only", 0.002), outward, postcode)
    junk = choose(draws, "junk", {"XXXX XXX": 1, "KY1-1103": 1, "N15 4 RY": 1, None: 5})
    postcode = when(draws.chance("no postcode", 0.004), junk, postcode)
    country = when(draws.chance("nation", 0.5), upper(units.place("admin1_name")), "UNITED KINGDOM")
    return {
        "RegAddress.AddressLine1": line,
        "RegAddress.AddressLine2": when(
            draws.chance("second line", 0.35) & ~units.at_agent,
            upper(vocabulary.word(street.below("locality", vocabulary.WORDS))),
        ),
        "RegAddress.PostTown": when(abroad, "GEORGE TOWN", upper(units.place("town"))),
        "RegAddress.Country": when(
            abroad, "CAYMAN ISLANDS", when(draws.chance("country", 0.75), country)
        ),
        "RegAddress.PostCode": when(abroad, "KY1-1103", postcode),
    }
