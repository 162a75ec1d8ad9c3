"""What is particular to a country stays in its folder, and a folder's front stays light."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import registry_lakehouse
from registry_lakehouse.contracts import Contract
from registry_lakehouse.countries import all_countries
from registry_lakehouse.ingest.geocoding.services import national_services
from registry_lakehouse_tests.registers.test_adding_a_country import CONTRACT, FILES

PACKAGE = Path(registry_lakehouse.__file__).parent
# The one kind of name that no contract gives.
ADJECTIVES = ("british", "estonian", "french", "irish", "norwegian", "spanish")
# An id column whose name has only these words, such as `CompanyNumber`, names no country.
ORDINARY = {"business", "code", "company", "id", "key", "no", "number", "registration", "site"}


def words(text):
    """`readFrenchIds` and `_FRENCH_IDS` both hold ` french ids `."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", text)
    return f" {' '.join(re.findall(r'[a-z0-9]+', spaced.lower()))} "


@pytest.fixture(scope="module")
def find_names(contracts):
    """The countries and sources that a module's string literals and identifiers name."""
    names = {*contracts, *ADJECTIVES, *(service.name for service in national_services().values())}
    names |= {kind for country in all_countries().values() for kind in country.resolvers}
    # The manual says that its example may go into the checkout, so this must pass with it too.
    example = Contract(source="xa_companies", **yaml.safe_load(FILES[CONTRACT]))
    for contract in (contract for contract in [*contracts.values(), example] if contract.country):
        names |= {contract.publisher, contract.identifier.column, *contract.links.known_as}
        names |= set(re.split(r" \(|\)", contract.country_name or ""))
    phrases = {words(name) for name in names if not ORDINARY.issuperset(words(name).split())}
    # A code is also a word or a unit, so it counts alone, in quotes or in a module's path.
    codes = "|".join(contracts.countries)
    code = re.compile(rf"""(?:^|['"])({codes})(?:$|['"])|registers[./]((?i:{codes}))\b""")

    def find(source):
        found = set()
        for text in set(texts(ast.parse(source))):
            spaced = words(text)
            found |= {phrase.strip() for phrase in phrases if phrase in spaced}
            found |= {"".join(groups) for groups in code.findall(text)}
        return found

    return find


def texts(tree):
    """All but comments and docstrings, which may say which publisher does what."""
    statements = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if not (node in statements and isinstance(node, ast.Constant)):
            yield from (value for _, value in ast.iter_fields(node) if isinstance(value, str))


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ('SUFFIXES = {"FR": 5}', {"FR"}),
        ("where = f\"{column} = 'NO'\"", {"NO"}),
        ('if source == "es_navarra": pass', {"es navarra", "navarra"}),
        ("def siret(value): pass", {"siret"}),
        ("_NORWEGIAN_ENDINGS = {}", {"norwegian"}),
        ("settings.geocode_kartverket_url", {"kartverket"}),
        ("from registry_lakehouse.registers.ee import ids", {"ee"}),
        ('"""France does this."""\nsize = f"{n} GB, no more"  # so does Norway', set()),
    ],
)
def test_a_name_is_found_in_literals_and_identifiers(find_names, source, names):
    assert find_names(source) == names


def test_no_code_outside_registers_names_a_country_or_a_source(find_names):
    paths = (path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py"))
    outside = (path for path in paths if path.parts[0] != "registers")
    found = {str(path): find_names((PACKAGE / path).read_text("utf-8")) for path in outside}
    assert {path: names for path, names in found.items() if names} == {}


def test_what_a_lambda_loads_of_a_country_imports_no_engine():
    """The import linter cannot see these, since they are imported by name."""
    program = """
import sys
from registry_lakehouse.countries import all_countries, load_module
for country in all_countries().values():
    for name in filter(None, [country.geocoder, *(r.module for r in country.resolvers.values())]):
        load_module(name)
print(*sys.modules)
"""
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "registry_lakehouse.registers.fr.datagouv" in loaded
    assert not loaded & {"dagster", "deltalake", "pyarrow", "pyspark"}
