import datetime as dt
import io
import json
import shutil
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from urllib.parse import unquote
from weakref import WeakSet

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from filelock import FileLock
from pyspark.errors.exceptions.connect import SparkConnectGrpcException
from python_calamine import CalamineWorkbook

from registry_lakehouse.api import Registry
from registry_lakehouse.lake.ops import read_rows
from registry_lakehouse.lake.ops_tables import WATCHED
from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.operations.restore import restore
from registry_lakehouse.privacy.erase import erase
from registry_lakehouse.query import reader
from registry_lakehouse.query.version_keys import value_hashes
from registry_lakehouse.server import limits, lists
from registry_lakehouse.server.indexer import Indexer
from registry_lakehouse_tests.support.registers import siren, siret
from registry_lakehouse_tests.support.suppliers import britain, firm

pytestmark = pytest.mark.xdist_group("screening")

LIST = b"Supplier,Country\nOrmex,GB\nLe Moulin,FR\nBrunt Ltd,GB\n"


def plain(value):
    return json.loads(json.dumps(value, default=str))


def column(response, name):
    return [row[name] for row in response.raise_for_status().json()["rows"]]


def test_it_answers_as_the_python_api_does(client, suppliers):
    registry = Registry(suppliers.settings.root)

    company = client.get("/api/companies/GB/4").json()
    found = client.get("/api/search?q=talvik+bakery&country=GB").json()

    assert company == plain(asdict(registry.show("GB", 4)))
    assert [flag["name"] for flag in company["flags"]] == ["recently_renamed"]
    assert found["rows"] == plain(registry.search("talvik bakery", country="GB").to_pylist())
    assert "Companies House" in found["credit"]
    for name in ("changes", "export"):
        rows = client.get(f"/api/{name}?country=GB&town=Leeds").json()["rows"]
        expected = plain(pa.table(getattr(registry, name)(country="GB", town="Leeds")).to_pylist())
        assert expected and sorted(rows, key=repr) == sorted(expected, key=repr)
    checked = client.post("/api/check?country=GB", json=["4", "99999"]).json()["rows"]
    assert checked == plain(registry.check(["4", "99999"], country="GB").to_pylist())


def test_a_page_may_ask_for_the_neighbours_apart(client):
    paths = ("/api/companies/GB/100?neighbours=false", "/api/companies/GB/100/neighbours")

    assert [client.get(path).json()["others_at_address"] for path in paths] == [None, 49]


def test_a_company_has_its_past_and_its_sites_and_a_person_no_name(client):
    earlier = client.get("/api/companies/GB/4?as_of=2025-06-01").json()
    person = client.get(f"/api/companies/FR/{siren(6)}")

    assert earlier["company"]["company_name"] == "TALVIK BAKERY LTD"
    assert [site["business_id"] for site in person.json()["sites"]] == [siret(6)]
    assert "MARGUERITE" not in person.text
    assert column(client.get("/api/suggest?q=chez+margu"), "company_name") == []


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("westm", "WESTMORLAND JOINERY LTD"),
        ("harbour fu", "HARBOUR FUND IX LP"),
        ("guill", "ETS GUILLET FRERES"),
        ("00000001", "ORMEX LIMITED"),
    ],
)
def test_an_unfinished_name_gets_suggestions(client, typed, name):
    assert column(client.get("/api/suggest", params={"q": typed}), "company_name") == [name]


@pytest.mark.parametrize(
    "body",
    [
        {"json": [{"name": "Ormex"}, {"name": "Le Moulin"}, {"name": "Brunt Ltd"}]},
        {
            "json": ["00000001", "Le Moulin", "Brunt Ltd"],
            "params": {"column": "id", "name_column": "id"},
        },
        {"content": LIST},
        {"files": {"file": ("list.csv", LIST)}},
    ],
    ids=["rows", "values", "a file", "a form"],
)
def test_a_list_is_checked_however_it_is_sent(client, body):
    assert column(client.post("/api/check", **body), "match") == ["found", "review", "review"]


def test_a_list_goes_from_its_columns_through_review_to_a_workbook(client, monkeypatch):
    monkeypatch.setattr(lists, "_FIRST_BATCH", 1)
    files = {"file": ("list.csv", LIST)}
    choices = {"choices": json.dumps({1: ["FR", siren(4)], 2: None})}

    found = client.post("/api/check/columns", files=files).json()
    batches = map(json.loads, client.post("/api/check/progress", files=files).text.splitlines())
    book = client.post("/api/check?format=xlsx", files=files, data=choices)

    assert found["columns"] == {"name_column": "Supplier", "country_column": "Country"}
    assert [[row["match"] for row in b["rows"]] for b in batches] == [["found"], ["review"] * 2]
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(book.content)).get_sheet_by_index(0)
    header, *rows = sheet.to_python()
    shown = [header.index(name) for name in ("Supplier", "match", "matched_by", "city")]
    assert [[row[at] for at in shown] for row in rows] == [
        ["Ormex", "found", "name", "LEEDS"],
        ["Le Moulin", "found", "review", "LILLE"],
        ["Brunt Ltd", "unknown", "", ""],
    ]


def test_a_column_without_a_header_is_named_by_its_number(client):
    content = b"Supplier,,Country\nOrmex,00000001,GB\nOrmex,00000005,GB\n"

    columns = client.post("/api/check/columns", content=content).json()["columns"]
    answer = client.post("/api/check", content=content, params=columns)

    assert columns["column"] == "#2"
    assert column(answer, "business_id") == ["00000001", "00000005"]


@pytest.mark.parametrize("file_format", ["csv", "json"])
def test_an_abandoned_download_stops_its_query(client, monkeypatch, file_format):
    has_ended, batch = threading.Event(), pa.record_batch({"id": range(50_000)})

    def without_end():
        try:
            while True:
                yield batch
        finally:
            has_ended.set()

    rows = [pa.RecordBatchReader.from_batches(batch.schema, without_end())]
    monkeypatch.setattr(Registry, "export", lambda *_, **__: rows.pop())
    with client.stream("GET", f"/api/export?format={file_format}") as response:
        next(response.iter_bytes())

    assert has_ended.wait(60)


def test_a_call_that_the_engine_drops_is_made_once_more(serve, suppliers, monkeypatch):
    client = serve(suppliers.settings)
    stream, dropped = (
        reader.stream_result,
        'RPC that terminated with:\n\tstatus\n\tdetails = "reset"',
    )
    faults = [SparkConnectGrpcException(dropped)] * 3

    def unreliable(rows):
        if faults:
            raise faults.pop()
        return stream(rows)

    monkeypatch.setattr(reader, "stream_result", unreliable)

    assert "reset" in client.get("/api/search?q=ormex").json()["error"]
    assert column(client.get("/api/search?q=ormex"), "business_id") == ["00000001"]


def test_changes_come_in_pages_and_an_export_as_a_stream(client):
    every = client.get("/api/changes?country=GB").json()["rows"]
    second = client.get("/api/changes?country=GB&limit=2&offset=2").json()
    text = client.get("/api/export?country=GB&format=csv")
    parquet = client.get("/api/export?same_address_as=GB/100&format=parquet")

    assert (second["rows"], second["next_offset"]) == (every[2:4], 4)
    assert ",'=<B>BOLD</B> LTD," in text.text
    assert "Companies House" in unquote(text.headers["X-Credit"])
    assert pq.read_metadata(io.BytesIO(parquet.content)).num_rows == 50


@pytest.mark.parametrize(
    ("path", "body", "status", "said"),
    [
        ("/api/companies/GB/99999", None, 404, "in no snapshot"),
        ("/api/companies/DE/1", None, 404, "only for FR, GB"),
        ("/api/companies/GB/1?as_of=soon", None, 400, "as_of"),
        ("/api/search?q=a&limit=101", None, 400, "100"),
        (f"/api/search?q={'a' * 301}", None, 400, "300"),
        ("/api/export?" + "town=a&" * (limits.FILTER_VALUES + 1), None, 400, "100"),
        ("/api/export?twon=Leeds", None, 400, "twon"),
        ("/api/export?near=a,b", None, 400, "two numbers"),
        ("/api/watch/none", None, 404, "no watch list"),
        ("/lookup/../../pyproject.toml", None, 404, "no such address"),
        ("/api/check", {"content": b""}, 400, "is empty"),
        ("/api/check", {"json": {"ids": [[1]]}}, 400, "JSON array"),
        ("/api/check", {"content": b"1\n" * (limits.LIST_ROWS + 1)}, 413, "100,000"),
        ("/api/check", {"content": b"a," * limits.LIST_COLUMNS + b"id"}, 413, "500 columns"),
        ("/api/companies/GB/1?asof=2025-06-01", None, 400, "asof"),
        ("/api/check", {"content": bytes(limits.UPLOAD_BYTES + 1)}, 413, "20,000,000"),
        ("/api/check", {"files": {"file": LIST}, "data": {"choices": '{"9":null}'}}, 400, "no row"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_a_refusal_says_why(client, path, body, status, said):
    response = client.post(path, **body) if body else client.get(path)

    assert (response.status_code, said in response.json()["error"]) == (status, True)


@pytest.mark.parametrize("limit", ["LIST_CELLS", "WORKBOOK_ROWS"])
def test_a_list_or_its_workbook_may_be_only_so_large(client, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)

    response = client.post("/api/check?format=xlsx", content=LIST)

    assert (response.status_code, "The limit is 2 " in response.json()["error"]) == (413, True)


def test_a_list_is_refused_while_too_many_wait(client, monkeypatch):
    monkeypatch.setattr(limits, "_PLACES", threading.Semaphore(0))

    assert "Too many lists" in client.post("/api/check", content=LIST).json()["error"]


def test_a_watch_list_is_not_changed_while_a_load_holds_the_lake(
    serve, suppliers, workshop, monkeypatch
):
    monkeypatch.setattr(limits, "LOCK_WAIT_SECONDS", 0)
    shutil.copytree(suppliers.settings.root, workshop.settings.root)
    client = serve(workshop.settings)

    # As another process holds it.
    with FileLock(str(workshop.settings.root_path / "_locks" / "writer.lock")):
        refusal = client.post("/api/watch/mine", content=LIST)

    assert (refusal.status_code, "Try again" in refusal.json()["error"]) == (503, True)
    assert client.get("/api/watch").json() == []


def test_a_list_that_is_saved_twice_at_once_holds_each_company_once(serve, suppliers, workshop):
    shutil.copytree(suppliers.settings.root, workshop.settings.root)
    client = serve(workshop.settings)

    def save(name):
        return client.post(f"/api/watch/{name}", content=LIST).raise_for_status()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(save, "aabbcc"))

    stored = [
        (row["list_name"], row["business_id"])
        for row in read_rows(workshop.settings.root_path, WATCHED)
    ]
    assert len(stored) == len(set(stored)) > 0


def test_a_connection_past_the_limit_is_refused(serve, settings, monkeypatch):
    monkeypatch.setattr(limits, "CONNECTIONS", 2)
    client = serve(settings)
    assert client.get("/openapi.json").status_code == 200

    with socket.create_connection((client.base_url.host, client.base_url.port)):
        # The server accepts the idle connection in its own time.
        statuses = (client.get("/openapi.json").status_code for _ in range(100))
        assert 503 in statuses


def test_openapi_describes_each_route(client):
    paths = client.get("/openapi.json").json()["paths"]

    assert {"/api/companies/{country}/{business_id}", "/api/export", "/reconcile"} < set(paths)
    assert "text/csv" in paths["/api/check"]["post"]["requestBody"]["content"]


def test_an_empty_lake_says_what_to_run(serve, settings):
    client = serve(settings)

    assert "`demo`" in client.get("/api/lake").json()["problem"]
    assert client.get("/api/search?q=ormex").status_code == 503


def test_a_lake_that_is_made_anew_with_as_many_commits_is_noticed(serve, workshop):
    client = serve(workshop.settings)
    for day in ("2026-01-03", "2026-02-03"):
        shutil.rmtree(workshop.settings.root, ignore_errors=True)
        workshop.load("gb_companies", day, [firm(1, "ORMEX LIMITED")])

        assert client.get("/api/lake").json()["countries"][0]["snapshots"] == [day]


def test_a_load_a_restore_and_an_erasure_show_at_once_and_whole(serve, suppliers, workshop):
    shutil.copytree(suppliers.settings.root, workshop.settings.root)
    indexer, seen = Indexer(workshop.settings), set()
    client = serve(workshop.settings, indexer=indexer)
    indexer.refresh()

    def shown():
        answer = client.get("/api/companies/GB/1").raise_for_status().json()
        return answer["company"]["company_name"], answer["last_seen"], len(answer["events"])

    client.post("/api/watch/mine", content=LIST).raise_for_status()
    before, after = shown(), ("XEMRO LIMITED", "2026-03-03", 2)
    with ThreadPoolExecutor(1) as pool:
        rows = [firm(1, "XEMRO LIMITED"), *britain(2)[1:]]
        loading = pool.submit(workshop.load, "gb_companies", "2026-03-03", rows)
        while not loading.done():
            seen.add(shown())
    assert seen <= {before, after}
    assert client.get("/api/lake").json()["is_indexing"]
    assert shown() == after
    indexer.refresh()
    assert not client.get("/api/lake").json()["is_indexing"]
    assert shown() == after
    assert column(client.get("/api/watch/mine"), "change") == ["renamed"]

    with writing(workshop.settings) as session:
        restore(session, "GB", dt.date(2026, 2, 3), hold=True)
    assert shown() == before

    assert client.delete("/api/watch/mine").status_code == 204
    assert client.get("/api/watch").json() == []
    indexer.refresh()
    erased = value_hashes("business_id", pa.array(["00000001"]))
    copies = WeakSet(s for _, s in indexer.now().versions.of(["GB"]) if s.blocks_with(erased))
    with writing(workshop.settings) as session:
        erase(session, "GB", ["00000001"])
    assert client.get("/api/companies/GB/1").status_code == 404
    assert copies
    with indexer.kept_fresh():
        deadline = time.monotonic() + 60
        while copies and time.monotonic() < deadline:
            time.sleep(0.05)
    assert not copies
