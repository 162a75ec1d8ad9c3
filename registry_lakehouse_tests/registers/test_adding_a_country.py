"""The files of docs/adding-a-country.md: as a wheel, as one module, and with faults."""

import datetime as dt
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from registry_lakehouse import countries, plugins, registers
from registry_lakehouse.contracts import CatalogueResolver, load_contracts
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.ingest.geocoding.services import service_for
from registry_lakehouse.ingest.landing import land
from registry_lakehouse.ingest.resolvers import resolve
from registry_lakehouse.settings import ENV_PREFIX, load_settings
from registry_lakehouse_tests.support.command import command
from registry_lakehouse_tests.support.registers import estonian

CHECKOUT = Path(__file__).parents[2]
PAGE = (CHECKOUT / "docs" / "adding-a-country.md").read_text()
FILES = dict(re.findall(r"^`atlantis/(\S+)`:\n\n```\w+\n(.*?)```", PAGE, re.M | re.S))
INIT, MAPPING = "atlantis_register/__init__.py", "atlantis_register/mapping.py"
CONTRACT = "atlantis_register/contracts/xa_companies.yml"
POSEIDONIA = (
    "1\tPoseidonia\tPoseidonia\t\t37.5\t-28.0\tP\tPPLC\tXA\t\t\t\t\t\t9000\t\t\tUTC\t2024-01-01\n"
)


def write(folder, files):
    for name, content in files.items():
        if content is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content)
    return folder


def distribution(name="atlantis-register", entry_point="xa = atlantis_register"):
    """What an installer leaves beside a package."""
    folder = f"{name.replace('-', '_')}-1.0.dist-info"
    return {
        f"{folder}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
        f"{folder}/entry_points.txt": f"[registry_lakehouse.registers]\n{entry_point}\n",
    }


def country_with(arguments, imports=""):
    text = FILES[INIT].replace("legal_forms=", f"{arguments}, legal_forms=")
    return {INIT: text.replace("COUNTRY =", f"{imports}\nCOUNTRY =")}


@pytest.fixture
def fresh_process():
    """Forgets the countries that this process has found, before the test and after it."""

    def forget():
        for module in (countries, plugins):
            for function in vars(module).values():
                getattr(function, "cache_clear", lambda: None)()
        load_contracts.cache_clear()
        for name in list(sys.modules):
            if name.startswith(("atlantis_register", "registry_lakehouse.registers.xa")):
                del sys.modules[name]

    forget()
    yield
    forget()


@pytest.fixture
def install(fresh_process, tmp_path, monkeypatch):
    def with_changes(changes):
        monkeypatch.syspath_prepend(write(tmp_path / "site", FILES | distribution() | changes))

    return with_changes


def test_the_manuals_wheel_adds_a_country_to_an_existing_lake(workshop, tmp_path, monkeypatch):
    project, target = write(tmp_path / "atlantis", FILES), tmp_path / "installed"
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=project, check=True
    )
    installer = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable]
    options = ["--offline", "--no-cache", "--no-deps", "--target", target]
    subprocess.run([*installer, *options, *project.glob("dist/*.whl")], check=True)
    workshop.load("ee_companies", "2026-06-04", [estonian(1)])
    (cities := tmp_path / "cities500.txt").write_text(POSEIDONIA)
    workshop.land_file("geonames_cities", "2026-06-01", cities)

    monkeypatch.chdir(tmp_path)
    *_, shown = (
        command(
            workshop.settings.root, *shlex.split(line), PYTHONPATH=f"{CHECKOUT}:{target}"
        ).stdout
        for line in re.findall(r"^registry-lakehouse (.*)", PAGE, re.M)
    )

    assert "Orichalcum Works Ltd" in shown
    columns = "business_id", "company_name", "status", "latitude", "geo_precision"
    rows = workshop.rows("gold.dim_company", "country_code = 'XA'")
    assert sorted(tuple(row[column] for column in columns) for row in rows) == [
        ("000101", "Orichalcum Works Ltd", "active", 37.5, "town"),
        ("000102", "Outer Harbour Ferries Ltd", "closed", 37.5, "town"),
        ("000103", None, "active", 37.5, "town"),
    ]
    assert {row["country_code"] for row in workshop.rows("silver.company")} == {"EE", "XA"}
    assert "Sample Trader" not in str(workshop.rows("bronze.xa_companies"))
    (catalog,) = Path(workshop.settings.root).glob("site/data/*/catalog.json")
    assert "Source: Atlantis Registry" in catalog.read_text()


def test_a_mapping_alone_may_be_one_module(fresh_process, workshop, tmp_path, monkeypatch):
    write(tmp_path, {"registers/xa.py": FILES[MAPPING], "companies.csv": FILES["companies.csv"]})
    folder = write(tmp_path / "contracts", {"xa_companies.yml": FILES[CONTRACT]})
    monkeypatch.setattr(registers, "__path__", [*registers.__path__, str(tmp_path / "registers")])
    workshop.settings = workshop.settings.model_copy(update={"contracts": folder})

    assert "XA" in countries.all_countries()
    assert "registry_lakehouse.registers.xa" not in sys.modules, "it imports Spark"
    contract = load_contracts(folder)["xa_companies"]
    land(workshop.settings, contract, [tmp_path / "companies.csv"], dt.date(2026, 6, 7))
    workshop.load()

    assert {row["business_id"]: row["company_name"] for row in workshop.rows("silver.company")} == {
        "000101": "Orichalcum Works Ltd",
        "000102": "Outer Harbour Ferries Ltd",
        "000103": None,
    }


def test_a_package_adds_its_postal_file_to_the_gazetteers(install):
    url = "https://example.org/XA.zip"
    install({CONTRACT: FILES[CONTRACT] + f"reference_urls: {{geonames_postal: ['{url}']}}\n"})
    *built_in, added = load_contracts()["geonames_postal"].resolver.urls
    assert added == url and any(other.endswith("/EE.zip") for other in built_in)


def test_a_copy_of_a_contract_keeps_the_code_lists_that_it_leaves_out(install, tmp_path):
    install({})
    copy = re.sub("  status: .*\n", "", FILES[CONTRACT]).replace("[Ltd]", "[Ltd, Co]")
    codes = load_contracts(write(tmp_path / "own", {"xa_companies.yml": copy})).register("XA").codes
    assert codes["status"].word_for("Live") == "active"
    assert codes["legal_form"].word_for("Co") == "private_limited"


def test_a_packages_address_words_apply_to_its_country_alone(install):
    imports = "from registry_lakehouse.address_words import AddressWords"
    install(country_with("address_words=AddressWords(boxes=('AMPHORA',))", imports))
    own, other = (countries.address_words(load_contracts().register(c)) for c in ("XA", "EE"))
    assert set(own.boxes) == {"AMPHORA", *other.boxes} and "AMPHORA" not in other.boxes


def test_a_packages_geocoder_has_a_setting_of_its_own(install, monkeypatch):
    geocoder = (
        "from dataclasses import replace\n"
        "from registry_lakehouse.ingest.geocoding.services import NOMINATIM\n"
        "SERVICE = replace(NOMINATIM, name='oracle', public_url='http://127.0.0.1/oracle')\n"
    )
    named = country_with("geocoder=f'{__name__}.geocoder'")
    install(named | {"atlantis_register/geocoder.py": geocoder})
    assert service_for("XA", load_settings()).url(load_settings()) == "http://127.0.0.1/oracle"
    monkeypatch.setenv(f"{ENV_PREFIX}GEOCODE_ORACLE_URL", "off")
    assert service_for("XA", load_settings()) is None


def test_a_package_supplies_a_resolver_and_an_unknown_one_is_named(install):
    portal = (
        "from registry_lakehouse.ingest.resolvers import Offer\n"
        "def resolve(resolver, web): return [Offer((f'{resolver.url}/{resolver.name}.csv',))]\n"
    )
    named = country_with(
        "resolvers={'portal': OwnResolver(module=f'{__name__}.portal')}",
        "from registry_lakehouse.countries import OwnResolver",
    )
    install(named | {"atlantis_register/portal.py": portal})
    fields = {"url": "https://example.org", "name": "firms", "formats": ("csv",)}
    today = dt.date(2026, 6, 7)

    (offer,) = resolve(CatalogueResolver(kind="portal", **fields), None, today, None)
    assert offer.urls == ("https://example.org/firms.csv",)
    with pytest.raises(LakehouseError, match="no resolver 'portla'"):
        resolve(CatalogueResolver(kind="portla", **fields), None, today, None)


def test_a_mapping_that_cannot_read_workplaces_is_named(install):
    install({})
    with pytest.raises(LakehouseError, match="mapping has no function to_workplaces"):
        countries.country("XA").mapping_function("to_workplaces")


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        (distribution(entry_point="atlantis = atlantis_register"), "code of two letters"),
        (distribution(entry_point="xa = atlantis_regitser"), "atlantis_regitser is none"),
        (distribution(entry_point="xa = atlantis_regitser.xa"), "cannot be found"),
        (distribution(entry_point="xa = atlantis_register.mapping"), "must name a package"),
        (distribution(entry_point="ee = atlantis_register"), "that country is built in"),
        (distribution(entry_point="xb = atlantis_register"), "xa_companies is for XA"),
        (distribution(name="atlantis-too"), "adds it too"),
        ({CONTRACT: None}, "must hold one contract of a register"),
        ({CONTRACT: FILES[CONTRACT].replace("role:", "roll:")}, "role: Field required"),
        ({CONTRACT.replace("xa_", "ee_"): FILES[CONTRACT]}, "already a source ee_companies"),
        ({INIT: ""}, "must set COUNTRY"),
        ({INIT: "import orichalcum"}, "No module named 'orichalcum'"),
        ({MAPPING: "def to_canonical("}, "atlantis_register.mapping failed with SyntaxError"),
        ({MAPPING: ""}, "has no function to_canonical"),
        (
            country_with(
                "address_words=AddressWords(is_shared=True)",
                "from registry_lakehouse.address_words import AddressWords",
            ),
            "may not be shared",
        ),
    ],
)
def test_a_broken_or_clashing_package_is_named_with_its_fault(install, changes, problem):
    install(changes)
    with pytest.raises(LakehouseError, match=f"package atlantis-.*{problem}.*uninstall it"):
        load_contracts()
        countries.country("XA").mapping_function("to_canonical")
