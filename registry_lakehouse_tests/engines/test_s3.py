"""An s3:// root, on a server on loopback."""

import os

import pytest

from registry_lakehouse_tests.engines.lakes import Cli, differences, model_paths
from registry_lakehouse_tests.support.s3 import s3_server

UNSET = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL")


@pytest.fixture
def s3(tmp_path, monkeypatch):
    # Dagster's history of an S3 lake would otherwise go to the user's home.
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path))
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    with s3_server("lake") as client:
        yield client


@pytest.fixture
def only_a_profile(s3, tmp_path):
    """The variables for a command that has keys, region and endpoint from a profile alone."""
    (tmp_path / "config").write_text(
        f"[profile lake]\nregion = eu-west-1\nendpoint_url = {s3.meta.endpoint_url}\n"
        "aws_access_key_id = testing\naws_secret_access_key = testing\n"
    )
    return dict.fromkeys(UNSET) | {"AWS_PROFILE": "lake", "AWS_CONFIG_FILE": tmp_path / "config"}


def test_a_lake_on_s3_goes_from_embedded_to_spark_with_no_false_version(
    s3, only_a_profile, estonia, estonia_on_embedded
):
    *first, second = estonia
    lake = Cli("s3://lake/registers/my-lake")
    lake.land(first).load_silver()
    on_spark = lake.land([second]).on("spark", memory_limit="4GiB")
    # This JVM ends before the optimising compiler would pay.
    on_spark.load_silver(**only_a_profile, JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1")
    merged = lake.version("silver.company")
    lake("run")
    assert lake.version("silver.company") == merged

    assert differences(model_paths(estonia_on_embedded.path), model_paths(lake.path)) == {}
    query = "SELECT valid_from, count(*) FROM silver.company GROUP BY 1 ORDER BY 1"
    assert lake.sql(query, **only_a_profile) == estonia_on_embedded.sql(query)
    assert "Nothing to do" in lake("run").stdout
    pages = s3.get_paginator("list_objects_v2").paginate(Bucket="lake")
    keys = [found["Key"] for page in pages for found in page["Contents"]]
    assert all(key.startswith("registers/my-lake/") for key in keys)
    assert not [key for key in keys if "/_staging/" in key]


def test_missing_credentials_are_one_line(s3):
    no_keys = dict.fromkeys(UNSET[:2])
    for command in ("status", "run"):
        assert "credentials" in Cli("s3://lake/x").refusal(command, **no_keys)


def test_a_prefix_that_sail_cannot_reach_is_refused(s3):
    assert "cannot reach s3://lake/my lake" in Cli("s3://lake/my lake").refusal("sql", "SELECT 1")


def test_a_missing_bucket_is_one_line(s3):
    assert "bucket" in Cli("s3://no-such-place/x").refusal("run").lower()
