import pytest

from registry_lakehouse import api
from registry_lakehouse_tests.query.rows import STEADY
from registry_lakehouse_tests.support.command import command

pytestmark = pytest.mark.xdist_group("questions")

QUESTIONS = {
    "changes": lambda registry: registry.changes("NO"),
    "check": lambda registry: registry.check([STEADY], country="NO"),
    "export": lambda registry: registry.export(),
    "search": lambda registry: registry.search("acme"),
    "show": lambda registry: registry.show("NO", STEADY),
}


def test_the_public_names_stay():
    assert api.__all__ == [
        "Company",
        "Event",
        "LakehouseError",
        "Link",
        "Registry",
        "Timeline",
        "save",
    ]
    assert all(hasattr(api, name) for name in api.__all__)
    assert [name for name in dir(api.Registry) if not name.startswith("_")] == list(QUESTIONS)


@pytest.mark.parametrize("question", QUESTIONS)
def test_an_empty_lake_says_how_to_fill_it_and_stays_empty(tmp_path, question):
    with pytest.raises(api.LakehouseError, match=r"is empty\. `fetch` or `land`"):
        QUESTIONS[question](api.Registry(tmp_path / "lake"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [(["search", "acme"], "ACME TRADING PLC"), (["export", "--town=Tromsø"], STEADY)],
    ids=["search", "export"],
)
def test_a_fresh_process_starts_the_engine_in_time_and_no_dagster(registers, arguments, expected):
    done = command(registers.settings.root, *arguments, PYTHONPROFILEIMPORTTIME="1")

    assert expected in done.stdout
    assert "pysail" in done.stderr
    assert "dagster" not in done.stderr
    assert "sqlglot" not in done.stderr
