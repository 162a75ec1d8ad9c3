import json

import pytest

from registry_lakehouse_tests.support.registers import siren

pytestmark = pytest.mark.xdist_group("screening")


def test_a_batch_gets_candidates_and_a_match_only_where_check_finds_one(client):
    queries = {
        "name": {"query": "Ormex", "type": "company"},
        "id": {"query": siren(1)},
        "two": {"query": "Le Moulin"},
        "town": {"query": "Le Moulin", "limit": 1, "properties": [{"pid": "town", "v": ["Lille"]}]},
        "abroad": {"query": "Ormex", "properties": [{"pid": "country", "v": {"id": "Sweden"}}]},
        "own id": {"query": "GB/00000001", "properties": [{"pid": "country", "v": "n/a"}]},
        "either": {"query": "Ormex", "properties": [{"pid": "country", "v": ["IE", "UK"]}]},
        "blank": {"query": float("nan"), "properties": [{"pid": "town", "v": None}]},
        "person": {"query": "Chez Marguerite"},
        "nameless": {"properties": [{"pid": "postcode", "v": 1000}]},
    }

    answer = client.post("/reconcile", data={"queries": json.dumps(queries)}).json()

    assert {key: [(c["id"], c["match"]) for c in own["result"]] for key, own in answer.items()} == {
        **{key: [("GB/00000001", True)] for key in ("name", "own id", "either")},
        "id": [(f"FR/{siren(1)}", True)],
        "two": [(f"FR/{siren(3)}", False), (f"FR/{siren(4)}", False)],
        "town": [(f"FR/{siren(4)}", True)],
        **{key: [] for key in ("abroad", "blank", "person", "nameless")},
    }


def test_the_manifest_leads_to_each_service(client):
    manifest = client.get("/reconcile").json()

    def ask(service, **parameters):
        return client.get(
            service["service_url"] + service["service_path"], params=parameters
        ).json()

    (company,) = ask(manifest["suggest"]["entity"], prefix="bold")["result"]
    preview = client.get(manifest["preview"]["url"].replace("{{id}}", company["id"]))
    proposed = ask(manifest["extend"]["propose_properties"])["properties"]
    extension = json.dumps({"ids": ["GB/00000007", "nothing"], "properties": proposed})
    rows = client.post("/reconcile", data={"extend": extension}).json()["rows"]

    assert "<h2>=&lt;B&gt;BOLD&lt;/B&gt; LTD</h2>" in preview.text
    assert [p["id"] for p in ask(manifest["suggest"]["property"], prefix="Post")["result"]] == [
        "postcode"
    ]
    assert rows["GB/00000007"]["flags"] == [{"str": "insolvency"}]
    assert rows["GB/00000007"]["last_seen"] == [{"date": "2026-02-03T00:00:00Z"}]
    assert rows["nothing"]["status"] == []


@pytest.mark.parametrize(
    ("form", "status"),
    [
        ({"queries": json.dumps({n: {"query": "a"} for n in range(101)})}, 413),
        ({"queries": " " * 1_000_001}, 413),
        ({"extend": json.dumps({"ids": ["a"] * 1_001, "properties": []})}, 413),
        ({"queries": "[" * 10_000}, 400),
        ({"queries": '{"q": {"query": ["a"]}}'}, 400),
        ({"extend": '{"ids": [], "properties": [{"id": "owner"}]}'}, 400),
        ({"other": ""}, 400),
    ],
    ids=[
        "too many",
        "too long",
        "too many ids",
        "nested",
        "no text",
        "unknown property",
        "no question",
    ],
)
def test_a_bad_request_is_refused(client, form, status):
    assert client.post("/reconcile", data=form).status_code == status
