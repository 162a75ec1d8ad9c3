import shutil
from collections import Counter
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from registry_lakehouse.names.keys import key_range
from registry_lakehouse.query import row_store
from registry_lakehouse.query.lookup_index import FileStores, LookupIndex
from registry_lakehouse.query.postings import CopiedPostings, postings_of
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.same_address import at_same_address, why_no_address
from registry_lakehouse.query.schemas import declared_schema
from registry_lakehouse.query.version_keys import address_hashes, keyed
from registry_lakehouse.server import indexer as indexing
from registry_lakehouse.server.indexer import Indexer
from registry_lakehouse.silver.tables import company_table

pytestmark = pytest.mark.xdist_group("demo")

SCHEMA = declared_schema(company_table([]))
VERSION = ["country_code", "business_id", "valid_from"]
IN_ORDER = [(name, "ascending") for name in VERSION]


def index_of(settings):
    indexer = Indexer(settings)
    indexer.refresh()
    return indexer.now()


@pytest.fixture(scope="module")
def index(demo):
    # So that a file has several pieces, and a key several blocks, as in a large register.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(indexing, "_SORTED_ROWS", 1_000)
        patch.setattr(row_store, "_BLOCK_ROWS", 16)
        patch.setattr(row_store, "_BYTES_WORTH_A_FILE", 50_000)
        return index_of(demo.settings)


@pytest.fixture(scope="module")
def versions(demo):
    rows = pa.Table.from_pylist(demo.rows("silver.company"), SCHEMA)
    return rows.sort_by(IN_ORDER)


@pytest.mark.parametrize("column", ["company_key", "business_id", "legal_entity_id", "vat_number"])
def test_an_id_gives_all_of_its_versions_and_no_other(index, versions, column):
    ids = versions[column].drop_null().unique().sort()
    some = ids[:: len(ids) // 300]

    found = index.with_ids(index.versions.files, column, some.to_pylist(), versions.column_names)

    assert found.sort_by(IN_ORDER) == versions.filter(pc.is_in(versions[column], some))


@pytest.mark.parametrize(
    ("country", "line", "fewest"),
    [("FR", "[0-9]", 2), ("FR", "^[^0-9]*$", 1), ("GB", ".", 2), ("IE", ".", 2), ("NO", ".", 2)],
)
def test_an_address_has_the_companies_of_a_scan(demo, index, versions, country, line, fewest):
    own = versions.filter((pc.field("country_code") == country) & pc.field("is_current"))
    own = own.filter(pc.match_substring_regex(own["address_line"], line))
    placed = [company for company in own.to_pylist() if not why_no_address(company)]
    commonest = Counter(company["address_line"] for company in placed).most_common(1)[0][0]
    company = next(company for company in placed if company["address_line"] == commonest)

    scanned, indexed = (
        {unit["business_id"] for unit in at_same_address(r, company, r.dates[country][-1])}
        for r in (Reader(demo.settings), Reader(demo.settings, lambda: index))
    )

    assert len(scanned) >= fewest
    assert indexed == scanned


SEVENS = ["007 RUE HAUTE", "BAT 3, 7 RUE HAUTE", "RUE HAUTE 7"]
LINES = [*SEVENS, "17 RUE HAUTE", "LE BOIS", "LE BOURG", None]


@pytest.mark.parametrize(
    ("line", "is_verbatim", "expected"),
    [
        ("7 RUE HAUTE", False, SEVENS),
        ("BAT 2, 0007B RUE HAUTE", False, SEVENS),
        ("RUE HAUTE 7", True, SEVENS),
        ("Le Bois", True, ["LE BOIS"]),
        ("LE BOIS", False, LINES),
    ],
)
def test_a_town_is_narrowed_by_house_number_or_whole_line(monkeypatch, line, is_verbatim, expected):
    monkeypatch.setattr(row_store, "_BLOCK_ROWS", 1)
    rows = [{"company_key": 1, "municipality_code": "2a004", "address_line": own} for own in LINES]
    store = row_store.RowStore(SCHEMA, [keyed(pa.Table.from_pylist(rows, SCHEMA))])
    index = LookupIndex(FileStores({"FR": ["file"]}, {"file": store}))

    hashes = address_hashes({"municipality_code": "2A004"}, line, is_verbatim)
    found = index.with_keys(["FR"], hashes, ["address_line"])

    assert set(found["address_line"].to_pylist()) == set(expected)


def test_names_have_the_same_postings_as_in_the_table(demo, index):
    stored = postings_of(Reader(demo.settings), ["FR", "GB"])
    copied = postings_of(Reader(demo.settings, lambda: index), ["FR", "GB"])
    keys = {0, *(row["name_key"] for row in demo.rows("gold.name_index", "company_key % 50 = 0"))}
    counts = sorted(stored.counts(keys), key=lambda found: -found[2])
    every = [(country, key) for country, key, _ in counts]

    assert isinstance(copied, CopiedPostings)
    assert counts[0][2] > 3
    assert sorted(copied.counts(keys)) == sorted(counts)
    for asked in ((every, None), (every[:1], 3)):
        assert sorted(copied.of(*asked)) == sorted(stored.of(*asked))
    assert copied.between(*key_range("ra"), 20) == stored.between(*key_range("ra"), 20)


def out_of_memory(*_):
    raise MemoryError("no memory is left")


@pytest.mark.parametrize(
    ("module", "name", "stand_in", "said"),
    [
        (shutil, "disk_usage", lambda _: SimpleNamespace(free=0), "too little room"),
        (indexing, "_pieces", out_of_memory, "no memory is left"),
        (indexing, "open_table", out_of_memory, "no memory is left"),
    ],
)
def test_what_cannot_be_indexed_is_told_and_left_to_the_engine(
    demo, serve, monkeypatch, caplog, module, name, stand_in, said
):
    monkeypatch.setattr(module, name, stand_in)
    indexer = Indexer(demo.settings)
    indexer.refresh()
    client = serve(demo.settings, indexer=indexer)

    assert said in caplog.text
    assert not client.get("/api/lake").json()["is_indexing"]
    assert client.get("/api/companies/GB/1058130").json()["match"] == "found"
