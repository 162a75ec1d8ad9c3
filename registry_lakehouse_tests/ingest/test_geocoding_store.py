import pytest

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.ingest.geocoding.store import Result, Store

# As lakes of format 1 hold them.
REQUESTS = (
    '{"key":-9223372036854775807,"street":"Jõe 1","postal_code":null,"city":"Tartu",'
    '"municipality_code":"0793","is_fishing":false,"companies":2,"is_synthetic":false}\n'
    '{"key":2,"street":null,"postal_code":"10111","city":null,'
    '"municipality_code":null,"is_fishing":true,"companies":1,"is_synthetic":false}\n'
)
RESULTS = '{"key":2,"service":"maaamet","outcome":"hit","latitude":59.0,"longitude":24.75}\n'


def stored(settings, **folders):
    for folder, text in folders.items():
        path = settings.root_path / "geocoding" / "EE" / folder / "a.0123456789abcdef.ndjson"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    return Store(settings.root_path, "EE")


def test_stored_files_open_whole_and_lose_an_erased_address(anywhere):
    store = stored(anywhere, requests=REQUESTS, results=RESULTS)
    (request,) = store.waiting()
    assert (request.key, request.street) == (-9223372036854775807, "Jõe 1")
    assert store.results() == [Result(2, "maaamet", "hit", 59.0, 24.75)]

    store.delete({request.key})

    (name,) = store.request_files()
    left = anywhere.root_path / "geocoding" / "EE" / "requests" / name
    assert left.read_text() == REQUESTS.partition("\n")[2]


@pytest.mark.parametrize("text", [RESULTS[:-9], RESULTS.replace("59.0", '"north"'), "[]\n"])
def test_a_damaged_file_is_named(settings, text):
    with pytest.raises(LakehouseError, match=r"a\.0123456789abcdef\.ndjson is damaged"):
        stored(settings, results=text).results()
