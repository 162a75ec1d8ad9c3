"""`restore` and `rebuild` from end to end, against lakes that never needed them."""

import pytest

from registry_lakehouse_tests.support.contents import contents, files, site
from registry_lakehouse_tests.support.crashes import Command, Everything
from registry_lakehouse_tests.support.registers import british, write_file

pytestmark = [pytest.mark.faults, pytest.mark.xdist_group("months")]

RESTORE = ("restore", "--country", "ee", "--to", "2026-02-03")


def of_country(root, country):
    found = contents(root, without=["bronze"]).items()
    rows = {name: {row: n for row, n in rows.items() if country in row} for name, rows in found}
    return {name: its_rows for name, its_rows in rows.items() if its_rows}


def test_restore_ends_at_the_date_and_touches_no_other_country(months, root, tmp_path):
    january, february = months
    february.copy(root, loaded=True)
    file = write_file(tmp_path / "gb.csv", "gb_companies", [british(1), "cut,off"])
    Command(root, ("land", "gb_companies", file, "--date", "2026-02-05")).succeed()
    Command(root, ("run",)).succeed()

    def untouched():
        stored = files(root).items()
        kept = {n: h for n, h in stored if "=GB/" in n or n.startswith(("landing", "bronze"))}
        return kept, of_country(root, "GB")

    before, published = untouched(), site(root)

    output = Command(root, RESTORE).succeed().output

    assert "EE is back at its snapshot of 2026-01-04" in output
    assert "loads 2026-02-04 again" in output
    assert of_country(root, "EE") == of_country(january.loaded_lake, "EE")
    assert untouched() == before
    estonian_pages = {name for name in site(root) if name.startswith("EE/")}
    assert estonian_pages == {name for name in january.sites[1] if name.startswith("EE/")}
    assert site(root) != published
    assert "2026-02-04 is withdrawn" in Command(root, ("status",)).succeed().output


def test_a_late_month_and_a_killed_rebuild_end_as_if_it_had_come_in_time(months, root):
    january, february = months
    Command(root, february.landing).succeed()
    Command(root, ("run",)).succeed()
    before = contents(root)
    Command(root, january.landing).succeed()
    rebuild = ("rebuild", "--country", "EE")

    assert Command(root, rebuild, Everything(until="WRITE silver/company")).end().was_killed
    assert before["silver.company"] != february.rows[1]["silver.company"]
    assert contents(root)["silver.company"] == february.rows[1]["silver.company"]
    assert "rebuild --country EE" in Command(root, ("run",)).end().output

    Command(root, rebuild).succeed()
    february.assert_loaded(root)


@pytest.mark.parametrize(
    ("until", "then"), [("WRITE silver/company", "run"), ("removed:landing", "withdraw")]
)
def test_a_killed_withdrawal_ends_as_if_the_month_had_never_landed(months, root, until, then):
    january, february = months
    february.copy(root, loaded=True)
    withdraw = ("withdraw", "ee_companies", "--date", "2026-02-04")

    assert Command(root, withdraw, Everything(until=until)).end().was_killed
    february.assert_whole(root)
    assert "withdrawal of 2026-02-04 has not ended" in Command(root, ("status",)).succeed().output

    Command(root, withdraw if then == "withdraw" else ("run",)).succeed()
    january.assert_loaded(root)
