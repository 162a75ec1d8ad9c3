import gzip
import json
import threading
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection

import pytest

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.publish.pages import front_files
from registry_lakehouse.publish.server import http_server, listen, site_app
from registry_lakehouse.publish.target import Target
from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.support.command import command
from registry_lakehouse_tests.support.s3 import s3_server

FRONT = front_files(Settings())


def content(number):
    return {"catalog.json": b"[%d]" % number, "EE/2026-01/towns.geojson": b"{}"}


@pytest.fixture(scope="module")
def s3():
    with s3_server("sites") as client:
        yield client


@pytest.fixture(params=["folder", "s3"])
def target(request, tmp_path):
    if request.param == "folder":
        return Target(Settings(site=str(tmp_path / "my site")))
    target = Target(Settings(site=f"s3://sites/{tmp_path.name}/"))
    target.publish = partial(target.publish, s3=request.getfixturevalue("s3"))
    return target


def stored(target):
    target.path.fs.invalidate_cache()
    return {path[len(target.path.path) + 1 :] for path in target.path.fs.find(target.path.path)}


def releases(target):
    return {name[:21] for name in stored(target) if name.endswith("catalog.json")}


def test_the_previous_release_stays_and_older_ones_go(target):
    names = [target.publish(FRONT, content(number)).release for number in range(3)]
    assert (target.release(), releases(target)) == (names[2], set(names[1:]))
    target.path.fs.invalidate_cache()
    assert not (target.path / names[0]).exists()

    assert target.publish(FRONT, content(2)).files_written == 0
    assert releases(target) == set(names[1:])


def test_what_others_put_there_is_never_removed(target):
    first = target.publish(FRONT, content(0)).release
    foreign = {"CNAME", "data/mine.csv", f"{first}/EE/notes.txt", f"data/{'0' * 16}/files.json"}
    for name in foreign:
        (target.path / name).parent.mkdir(parents=True, exist_ok=True)
        (target.path / name).write_text('{"files": ["files.json"]}')

    for number in (1, 2):
        target.publish(FRONT, content(number))

    assert foreign <= stored(target)
    assert first not in releases(target)


def test_somebody_elses_home_page_is_not_overwritten(tmp_path):
    (tmp_path / "index.html").write_text("<h1>Mine</h1>")
    with pytest.raises(LakehouseError, match="not part of a published site"):
        Target(Settings(site=str(tmp_path))).publish(FRONT, content(0))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["<h1>Mine</h1>"]


def test_readers_keep_the_old_release_until_the_new_one_is_whole(tmp_path):
    target, elsewhere = (Target(Settings(site=str(tmp_path / name))) for name in "ab")
    old, new = target.publish(FRONT, content(0)), elsewhere.publish(FRONT, content(1))
    obstacle = target.path / new.release / "EE"
    obstacle.parent.mkdir()
    obstacle.write_text("A file where a folder must be.")

    with pytest.raises(LakehouseError, match="cannot be used"):
        target.publish(FRONT, content(1))
    assert target.release() == old.release

    obstacle.unlink()
    (obstacle.parent / "catalog.json").write_text("[")
    target.publish(FRONT, content(1))
    assert json.loads(target.read(f"{target.release()}/catalog.json")) == [1]


def test_a_bucket_gets_content_types_and_cache_headers(s3):
    release = Target(Settings(site="s3://sites")).publish(FRONT, content(0), s3).release

    def headers(key):
        found = s3.head_object(Bucket="sites", Key=key)
        return found["ContentType"], found["CacheControl"].split(", ")[-1]

    assert headers("index.html") == ("text/html; charset=utf-8", "no-cache")
    assert headers("start.js") == ("text/javascript; charset=utf-8", "no-cache")
    assert headers("current.json") == ("application/json", "no-cache")
    assert headers(f"{release}/EE/2026-01/towns.geojson") == ("application/geo+json", "immutable")


def test_a_missing_bucket_is_one_message(s3):
    with pytest.raises(LakehouseError, match="s3://no-such-place/x cannot be used"):
        Target(Settings(site="s3://no-such-place/x")).publish(FRONT, content(0), s3)


def test_only_the_tiles_own_host_joins_the_security_policy():
    def policy(tiles):
        return front_files(Settings(site_tiles=tiles))["index.html"].decode()

    assert "img-src 'self' data:;" in policy(None)
    assert "data: https://*.example.org;" in policy("https://{s}.example.org/{z}/{x}/{y}.png?k=1")
    with pytest.raises(LakehouseError, match="plain host name"):
        policy('https://a";b/{z}')


@contextmanager
def serving(target):
    server = http_server(site_app(target))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join()


def test_the_server_compresses_and_serves_nothing_but_the_site(target):
    release = target.publish(FRONT, content(7)).release
    (target.path / "private.txt").write_text("Not part of the site.")
    with serving(target) as port, closing(HTTPConnection("127.0.0.1", port)) as connection:

        def get(path, **headers):
            connection.request("GET", path, headers=headers)
            answer = connection.getresponse()
            return answer.status, answer.read()

        assert get("/?view=map") == (200, FRONT["index.html"])
        _, body = get(f"/{release}/catalog.json", **{"Accept-Encoding": "gzip"})
        assert gzip.decompress(body) == b"[7]"
        others = ["/private.txt", f"/{release}/../../private.txt", f"/{release}/EE", "/data/"]
        others += [f"/{release}/%2e%2e/%2e%2e/private.txt", f"/{release}/..%2f..%2fprivate.txt"]
        assert {get(path)[0] for path in others} == {404}

        connection.request("HEAD", f"/{release}/catalog.json")
        head = connection.getresponse()
        names = ("Content-Type", "Content-Length", "Vary", "X-Content-Type-Options")
        sent = [head.headers[name] for name in names]
        assert sent == ["application/json", "3", "Accept-Encoding", "nosniff"]
        assert ("immutable" in head.headers["Cache-Control"], head.read()) == (True, b"")

        with pytest.raises(LakehouseError, match="another --port"):
            listen("127.0.0.1", port)


def test_serve_says_when_nothing_is_published(tmp_path):
    assert "No site is published" in command(tmp_path, "serve", succeeds=False).stderr
