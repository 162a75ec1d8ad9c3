import datetime as dt
import errno
import gzip
import hashlib
import json
import random
import threading
import tracemalloc
import zipfile
from codecs import BOM_UTF8
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal

import pytest

from registry_lakehouse.errors import LakehouseError, RefusedError
from registry_lakehouse.ingest import json_arrays, json_reader, limits, storage
from registry_lakehouse.ingest.landing import land
from registry_lakehouse.ingest.snapshots import all_snapshots, list_snapshots
from registry_lakehouse.lake_state import read_plan
from registry_lakehouse.settings import Settings

from .files import CSV, HTML, PARQUET, lake_files, zipped

MAY, JUNE, JULY = (dt.date(2025, month, 1) for month in (5, 6, 7))
EE, GB, FR, NO = "ee_companies", "gb_companies", "fr_establishments", "no_entities"
ARRAY = json.dumps([{"navn": f"Firma {n}"} for n in range(50)], indent=2).encode()


@pytest.fixture
def put(tmp_path, contracts):
    def put(settings, source, files, date=MAY, **options):
        files = files if isinstance(files, dict) else {"data": files}
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        paths = [tmp_path / name for name in files]
        return land(settings, contracts[source], paths, date, **options)

    return put


def stored(snapshot):
    return [(snapshot.folder / file.path).read_bytes() for file in snapshot.manifest.stored]


def records(snapshot):
    lines = b"".join(map(gzip.decompress, stored(snapshot))).splitlines()
    return [json.loads(line, parse_float=Decimal) for line in lines]


def test_a_file_lands_byte_for_byte_under_its_hash_and_a_safe_name(anywhere, put):
    seen = []
    landed = put(anywhere, EE, {"_my [1] file.csv": CSV}, on_progress=lambda *p: seen.append(p))

    folder = f"landing/{EE}/ingest_date=2025-05-01"
    data = f"{folder}/{hashlib.sha256(CSV).hexdigest()[:12]}/my__1__file.csv"
    assert set(lake_files(anywhere)) == {data, f"{folder}/_manifest.json"}
    assert stored(landed.snapshot) == [CSV]
    assert list_snapshots(anywhere.root_path, EE) == [landed.snapshot]
    assert seen == sorted(seen) and seen[-1] == (len(CSV), len(CSV))


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (CSV, "text"),
        (zipped({"readme.html": HTML, "../../escape.csv": CSV}), "zip"),
        (gzip.compress(CSV), "gzip"),
        (PARQUET, "parquet"),
        (CSV.decode().encode("utf-16"), "text"),
        (b"[Export of May]\n" + CSV, "text"),
    ],
    ids=range(6),
)
def test_the_bytes_decide_the_format(settings, put, tmp_path, content, kind):
    snapshot = put(settings, FR, {"stock.csv": content}).snapshot
    assert [file.format for file in snapshot.manifest.stored] == [kind]
    assert stored(snapshot) == [content]
    assert not list(tmp_path.rglob("escape.csv"))


def test_the_same_bytes_land_nothing_but_a_change_back_does(anywhere, put):
    first = put(anywhere, EE, CSV, MAY).snapshot
    before = lake_files(anywhere)
    again = put(anywhere, EE, CSV, JUNE)
    assert (again.is_new, again.snapshot, lake_files(anywhere)) == (False, first, before)

    put(anywhere, EE, CSV + b"1;New\n", JUNE)
    assert not put(anywhere, EE, CSV, MAY).is_new
    assert put(anywhere, EE, CSV, JULY).is_new
    assert [s.date for s in list_snapshots(anywhere.root_path, EE)] == [MAY, JUNE, JULY]


def test_a_correction_keeps_what_it_replaces(anywhere, put):
    first = put(anywhere, EE, CSV).snapshot
    second = put(anywhere, EE, CSV + b"1;New\n").snapshot

    assert list_snapshots(anywhere.root_path, EE) == [second]
    assert stored(first) == [CSV]
    note = first.folder / first.manifest.sha256[:12] / "_superseded.json"
    assert json.loads(note.read_bytes())["sha256"] == first.manifest.sha256

    assert put(anywhere, EE, CSV).is_new
    notes = [path for path in lake_files(anywhere) if path.endswith("_superseded.json")]
    assert [path.split("/")[-2] for path in notes] == [second.manifest.sha256[:12]]


STORED_ZIP = zipped({"a.csv": CSV}, zipfile.ZIP_STORED)
UNFIT = [
    (EE, b"", "empty"),
    (EE, BOM_UTF8 + b"\r\n", "empty"),
    (EE, gzip.compress(b""), "empty"),
    (EE, zipped({}), "holds no data"),
    (EE, HTML, "HTML"),
    (EE, zipped({"error.csv": HTML}), "HTML"),
    (EE, STORED_ZIP[:-30], "cut-off or corrupt"),
    (EE, STORED_ZIP.replace(b"Firm 81", b"Firm 18"), "cut-off or corrupt"),
    (EE, gzip.compress(CSV)[:-4], "cut-off or corrupt"),
    (EE, zipped({"[Content_Types].xml": b"<Types/>", "xl/workbook.xml": b"<w/>"}), "as CSV"),
    (EE, b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1 sheet", "as CSV"),
    (EE, zipped({"a.zip": STORED_ZIP}), "another archive"),
    (EE, zipped({"a.csv": CSV}, zipfile.ZIP_BZIP2), "other than Deflate"),
    (EE, zipped({f"{n}.csv": b"a" for n in range(1001)}), "1,000 files"),
    (EE, ARRAY, "is JSON, but ee_companies comes as CSV"),
    (EE, {"a.csv": CSV, "b.csv": CSV + b"1"}, "one file, but 2"),
    (FR, PARQUET[:-3], "cut-off Parquet"),
    (GB, PARQUET, "is Parquet, but"),
    (GB, {"x-part1_3.zip": CSV, "x-part3_3.zip": CSV + b"3"}, "Part 2 of 3 is missing"),
    (GB, {"x-part1_1.zip": CSV, "x-part1_1 (1).zip": CSV + b"1"}, "Part 1 of 1 is repeated"),
    (GB, {"x-part1_2.zip": CSV, "x-part2_2.zip": CSV}, "is a copy of"),
    (GB, {"x-part1_2.zip": CSV, "x-part2_3.zip": CSV + b"2"}, "one release"),
    (GB, {"may-part1_2.zip": CSV, "june-part2_2.zip": CSV + b"2"}, "one release"),
    (GB, {"x-part1_2.zip": STORED_ZIP, "x-part2_2.zip": STORED_ZIP[:99]}, "part2_2.zip is a cut"),
    (EE, b'[{"organisasjonsnummer": "1", "navn": "A"}]', "looks like a file of no_entities"),
    (EE, b'[{"ariregistri_kood": 1, "yldandmed": {}}]', "looks like a file of ee_activities"),
    (NO, b"nimi;ariregistri_kood\n", "looks like a file of ee_companies"),
    (EE, PARQUET, "a file of fr_establishments or fr_legal_units"),
    (NO, CSV, "comes as one JSON array"),
    (NO, PARQUET, "is Parquet, but"),
    (NO, b'{"error": 500}', "is a JSON object"),
    (NO, b"[ ]", "without records"),
    (NO, ARRAY[:-1], "cut-off or malformed"),
    (NO, gzip.compress(ARRAY[:-40]), "cut-off or malformed"),
    (NO, gzip.compress(ARRAY)[:-4], "cut-off or corrupt"),
    (NO, ARRAY + ARRAY, "cut-off or malformed"),
    (NO, b'[{"navn": "Firma \xf8"}]', "cut-off or malformed"),
    (NO, b'[{"n": 1e99999999999999999999999}]', "cut-off or malformed"),
    (NO, b"[" + b" " * 63_000 + b'{"n": ' + b"7" * 5000 + b"}]", "1,000 digits"),
    (NO, b"[" * 33 + b"]" * 33, "32 levels"),
    (NO, b"[" + (b'{"]}": ' + b" " * 9000) * 40, "32 levels"),
    (NO, b"[" + (b'["]],]]",' + b" " * 9000) * 40, "32 levels"),
    (NO, b"[" * 5000, "32 levels"),
    (NO, b'[{"navn": "' + b"a" * 2**20 + b'"}]', "longer than the limit of 1,048,576 bytes"),
    (NO, ARRAY + b' "Firma', "cut-off or malformed"),
    (NO, b"[[" + b"[]," * 400_000, "longer than the limit of 1,048,576 bytes"),
    (NO, ARRAY[:-1] + b",]", "cut-off or malformed"),
    (NO, b'[{"a": 1},, {"a": 2}]', "cut-off or malformed"),
    (NO, b'[{"a": 1}], [{"a": 2}, {"a": 3}]', "cut-off or malformed"),
]


@pytest.mark.parametrize(("source", "files", "cause"), UNFIT, ids=[case[2] for case in UNFIT])
def test_an_unfit_file_is_refused_and_leaves_nothing(settings, put, source, files, cause):
    with pytest.raises(RefusedError, match=cause) as refusal:
        put(settings, source, files)
    assert "Firm" not in str(refusal.value)
    assert not lake_files(settings)
    assert not (settings.root_path / "landing").exists()


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a.csv": data})])
def test_an_archive_that_expands_too_far_is_refused(settings, put, pack, monkeypatch):
    monkeypatch.setattr(limits, "ANY_RATIO_BYTES", limits.MIB)
    with pytest.raises(RefusedError, match="expands past the limit"):
        put(settings, EE, pack(b"a" * 3_000_000))


def test_brackets_in_text_are_not_nesting_wherever_the_file_is_split(settings, put):
    rows = [{"navn": "[" * 33 + '\\"{' * (n % 40) + "\\"} for n in range(3_000)]
    assert records(put(settings, NO, json.dumps(rows).encode()).snapshot) == rows


def test_an_oversized_record_is_refused(settings, put):
    with pytest.raises(RefusedError, match="limit of 1,048,576 bytes"):
        put(settings, NO, b'[{"navn": "' + b"a" * 9_000_000)


def test_damage_anywhere_in_an_archive_is_refused_or_harmless(settings, put):
    chance = random.Random(1)
    for whole in (zipped({"å.json": ARRAY}), gzip.compress(ARRAY, mtime=0)):
        for _ in range(150):
            damaged = bytearray(whole)
            damaged[chance.randrange(len(whole))] = chance.randrange(256)
            with suppress(RefusedError):
                assert records(put(settings, NO, damaged).snapshot) == json.loads(ARRAY)


def test_a_path_that_is_no_file_is_refused(settings, contracts, tmp_path):
    for paths, cause in [([tmp_path], "folder"), ([tmp_path / "x"], "not exist"), ([], "No file")]:
        with pytest.raises(RefusedError, match=cause):
            land(settings, contracts[EE], paths, MAY)


def test_a_synthetic_date_without_a_partition_is_refused(settings, put):
    month = dt.datetime.now(dt.UTC).date().replace(day=1)
    too_late = (month + dt.timedelta(days=95)).replace(day=1)
    for date, cause in [(dt.date(2014, 12, 31), "first month"), (too_late, "2 months ahead")]:
        with pytest.raises(RefusedError, match=cause):
            put(settings, EE, CSV, date, synthetic=True)
    assert put(settings, EE, CSV, too_late - dt.timedelta(days=1), synthetic=True).is_new


def test_a_real_file_may_be_dated_tomorrow_and_no_later(settings, put):
    today = dt.datetime.now(dt.UTC).date()
    with pytest.raises(RefusedError, match="in the future"):
        put(settings, EE, CSV, today + dt.timedelta(days=2))
    assert not lake_files(settings)
    assert put(settings, EE, CSV, today + dt.timedelta(days=1)).is_new


@pytest.mark.parametrize(
    ("name", "last_day"),
    [("ee-2025-05-01.csv", dt.date(2025, 6, 15)), ("ee-2025-05.csv", dt.date(2025, 7, 15))],
)
def test_a_date_must_be_within_45_days_of_the_files_name(settings, put, name, last_day):
    for date in (dt.date(2025, 3, 16), last_day + dt.timedelta(days=1)):
        with pytest.raises(RefusedError, match=r"gives the date 2025-05.*--date.*rename the file"):
            put(settings, EE, {name: CSV}, date)
    assert not lake_files(settings)
    assert put(settings, EE, {name: CSV}, last_day).is_new
    assert put(settings, EE, {name: CSV + b"1;New\n"}, dt.date(2025, 3, 17)).is_new


@pytest.mark.parametrize("synthetic", [False, True])
def test_a_lake_takes_only_its_own_kind_until_that_is_withdrawn(anywhere, put, synthetic):
    first = put(anywhere, EE, CSV, synthetic=synthetic).snapshot
    before = lake_files(anywhere)
    with pytest.raises(RefusedError, match="REGISTRY_LAKEHOUSE_ROOT to a new folder"):
        put(anywhere, GB, CSV, synthetic=not synthetic)
    assert lake_files(anywhere) == before

    (first.folder / "_manifest.json").unlink()
    assert put(anywhere, GB, CSV, synthetic=not synthetic).is_new


def test_real_files_do_not_land_if_synthetic_ones_land_first(anywhere, put):
    def overtake(*_):
        put(anywhere, GB, {"other": CSV}, synthetic=True)

    with pytest.raises(RefusedError, match="holds synthetic data"):
        put(anywhere, EE, CSV, on_progress=overtake)
    assert {path.split("/")[1] for path in lake_files(anywhere)} == {GB}


def test_only_one_of_a_real_and_a_synthetic_landing_at_once_commits(settings, put, monkeypatch):
    both_are_moving, move = threading.Barrier(2), storage.move

    def move_together(*paths):
        with suppress(threading.BrokenBarrierError):
            both_are_moving.wait(0.5)
        move(*paths)

    monkeypatch.setattr(storage, "move", move_together)
    with ThreadPoolExecutor() as pool:
        tries = [pool.submit(put, settings, s, {s: CSV}, synthetic=s == GB) for s in (EE, GB)]
    assert {type(each.exception()) for each in tries} == {RefusedError, type(None)}
    assert len(all_snapshots(settings.root_path)) == 1


def test_a_mixed_lake_is_listed_and_names_what_to_withdraw(settings, put):
    _, _, odd = (put(settings, source, CSV).snapshot for source in (EE, FR, GB))
    relabelled = odd.manifest.model_copy(update={"synthetic": True})
    (odd.folder / "_manifest.json").write_text(relabelled.model_dump_json())
    assert read_plan(settings).is_synthetic
    for synthetic in (False, True):
        with pytest.raises(RefusedError, match=rf"withdraw SOURCE.* are: {GB} of 2025-05-01\.$"):
            put(settings, EE, CSV + b"1;New\n", JUNE, synthetic=synthetic)


def test_landing_its_files_again_replaces_a_damaged_manifest(anywhere, put):
    files = {MAY: CSV, JUNE: CSV + b"1;New\n"}
    landed = [put(anywhere, EE, content, date).snapshot for date, content in files.items()]
    for snapshot in landed:
        (snapshot.folder / "_manifest.json").write_text("{")
    with pytest.raises(LakehouseError, match="again under the same date"):
        put(anywhere, EE, CSV, JULY)
    for date, content in files.items():
        put(anywhere, EE, content, date)
    assert [s.id for s in list_snapshots(anywhere.root_path, EE)] == [s.id for s in landed]


def test_parts_are_one_snapshot_in_any_order(settings, put):
    parts = {"x-part2_2.zip": zipped({"b.csv": CSV}), "x-part1_2.zip": zipped({"a.csv": CSV})}
    assert stored(put(settings, GB, parts).snapshot) == list(reversed(parts.values()))
    assert not put(settings, GB, dict(reversed(parts.items())), JUNE).is_new


def test_a_file_under_half_the_previous_size_needs_allow_smaller(settings, put):
    put(settings, EE, CSV, MAY)
    assert put(settings, EE, gzip.compress(CSV[:99]), JUNE).is_new
    with pytest.raises(RefusedError, match=r"2025-05-01.*--allow-smaller"):
        put(settings, EE, CSV[:999], JULY)
    assert put(settings, EE, CSV[:999], JULY, allow_smaller=True).is_new


@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, lambda data: zipped({"__MACOSX/._a": b"\0", "a.json": data})]
)
def test_json_keeps_its_values_and_loses_its_contacts(settings, put, pack):
    array = """[
      {"navn": "Ås \\"telefon\\": AS", "telefon": "1", "andel": 12345678901234567.123456789},
      {"eiere": [{"mobil": "2", "navn": "B\\nC", "aktiv": true}]},
      {"aksjer": 123456789012345678901234567890, "tom": null, "halv": "\\ud83d \\ud83d\\udc1f"},
      {"halv": "\\udc1f \\ud83d\\u00c5 \\\\ud83d"}
    ]"""
    assert records(put(settings, NO, pack(BOM_UTF8 + array.encode())).snapshot) == [
        {"navn": 'Ås "telefon": AS', "andel": Decimal("12345678901234567.123456789")},
        {"eiere": [{"navn": "B\nC", "aktiv": True}]},
        {"aksjer": 123456789012345678901234567890, "tom": None, "halv": "? 🐟"},
        {"halv": "? ?Å \\ud83d"},
    ]


def test_a_long_array_is_split_in_order_and_never_held_whole(settings, put, monkeypatch):
    monkeypatch.setattr(json_arrays, "PART_BYTES", 8_000_000)
    rows = [{"n": n, "navn": "a" * 4000} for n in range(5000)]
    array = json.dumps(rows).encode()
    tracemalloc.start()
    snapshot = put(settings, NO, array).snapshot
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(array) / 2
    assert len(snapshot.manifest.stored) > 1
    assert records(snapshot) == rows


def test_an_array_that_workers_convert_lands_the_same_or_is_refused(settings, put, monkeypatch):
    monkeypatch.setattr(json_reader, "BLOCK_BYTES", 50)
    rows = [{"n": n} for n in range(2000)]
    array = json.dumps([row | {"telefon": "1"} for row in rows]).encode()
    assert records(put(settings, NO, array).snapshot) == rows
    with pytest.raises(RefusedError, match=r"^data is a cut-off or malformed JSON array"):
        put(settings, NO, array.replace(b"1900", b"19OO"), JUNE)


def test_unchanged_json_is_not_converted_again(settings, put, monkeypatch):
    put(settings, NO, ARRAY)
    monkeypatch.delattr(json_arrays, "write_parts")
    assert not put(settings, NO, ARRAY, JUNE).is_new


def test_a_file_that_grows_while_landing_is_refused(settings, put, tmp_path):
    def grow(*_):
        (tmp_path / "data").write_bytes(CSV + b"1;Late\n")

    with pytest.raises(RefusedError, match="changed while"):
        put(settings, EE, CSV, on_progress=grow)


@pytest.mark.parametrize("moves", range(3))
def test_a_disk_that_fills_at_any_step_keeps_the_earlier_snapshot(
    settings, put, monkeypatch, moves
):
    first = put(settings, EE, CSV).snapshot
    steps = iter([storage.move] * moves)

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(storage, "move", lambda *paths: next(steps, full)(*paths))
        with pytest.raises(LakehouseError, match="Free some space"):
            put(settings, EE, CSV + b"1;New\n")
    assert list_snapshots(settings.root_path, EE) == [first]
    assert stored(put(settings, EE, CSV + b"1;New\n").snapshot) == [CSV + b"1;New\n"]


def test_what_a_killed_landing_left_on_s3_is_cleared(s3, s3_root, put):
    staging = f"{s3_root.removeprefix('s3://lake/')}/_incoming/{EE}"
    s3.create_multipart_upload(Bucket="lake", Key=f"{staging}/half.zip")
    s3.put_object(Bucket="lake", Key=f"{staging}/whole.zip", Body=b"x")
    put(Settings(root=s3_root), EE, CSV)
    assert not s3.list_multipart_uploads(Bucket="lake").get("Uploads")
    assert "Contents" not in s3.list_objects_v2(Bucket="lake", Prefix=staging)


def test_a_listing_sees_what_another_client_has_just_landed(s3, s3_root, put):
    settings = Settings(root=s3_root)
    manifest = put(settings, EE, CSV).snapshot.manifest
    assert len(list_snapshots(settings.root_path, EE)) == 1
    key = f"{s3_root.removeprefix('s3://lake/')}/landing/{EE}/ingest_date={JUNE}/_manifest.json"
    later = manifest.model_copy(update={"date": JUNE})
    s3.put_object(Bucket="lake", Key=key, Body=later.model_dump_json())
    assert [s.date for s in list_snapshots(settings.root_path, EE)] == [MAY, JUNE]


def test_a_missing_bucket_is_explained(s3, put):
    with pytest.raises(LakehouseError, match="Check the bucket"):
        put(Settings(root="s3://no-such-bucket/lake"), EE, CSV)


@pytest.mark.parametrize(("source", "content"), [(EE, CSV), (NO, ARRAY)], ids=["csv", "json"])
def test_a_members_name_never_chooses_where_a_file_is_written(
    settings, put, tmp_path, source, content
):
    members = dict.fromkeys(("../../../escaped.csv", f"{tmp_path}/escaped.csv"), content)
    assert put(settings, source, zipped(members)).is_new
    assert not list(tmp_path.rglob("*escaped*"))
