import pytest

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.query.sql import run_sql
from registry_lakehouse_tests.query.special_cases import OPTED_OUT
from registry_lakehouse_tests.support.registers import siret

pytestmark = pytest.mark.xdist_group("special")


def test_an_opted_out_address_cannot_be_read_from_an_earlier_version(special_lake):
    def ask(source):
        query = f"SELECT DISTINCT address_line FROM {source} WHERE business_id = '{site}'"
        pieces = run_sql(special_lake.settings, query)
        return [row["address_line"] for piece in pieces for row in piece.to_pylist()]

    site = siret(OPTED_OUT)
    assert any(row["address_line"] for row in special_lake.first_rows if row["business_id"] == site)

    assert ask("silver.company") == [None]
    with pytest.raises(LakehouseError, match="does not read VERSION AS OF"):
        ask(f"silver.company VERSION AS OF {special_lake.first_version}")
