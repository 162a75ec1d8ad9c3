"""An S3 server on loopback."""

import logging
from contextlib import contextmanager

import boto3
import pytest
import s3fs
from moto.server import ThreadedMotoServer


@contextmanager
def s3_server(bucket="lake"):
    """Yields a boto3 client. Meanwhile the environment sends `s3://<bucket>` to this server."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
    server.start()
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_DEFAULT_REGION": "eu-west-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    try:
        # Only these are put back: an engine that starts meanwhile sets variables that must stay.
        with pytest.MonkeyPatch.context() as patch:
            for name, value in environment.items():
                patch.setenv(name, value)
            # A cached file system would keep an earlier server's address.
            s3fs.S3FileSystem.clear_instance_cache()
            client = boto3.Session().client("s3")
            # All of a process's moto servers share one store.
            if bucket not in [found["Name"] for found in client.list_buckets()["Buckets"]]:
                client.create_bucket(
                    Bucket=bucket, CreateBucketConfiguration={"LocationConstraint": "eu-west-1"}
                )
            try:
                yield client
            finally:
                for page in client.get_paginator("list_objects_v2").paginate(Bucket=bucket):
                    if keys := [{"Key": found["Key"]} for found in page.get("Contents", [])]:
                        client.delete_objects(Bucket=bucket, Delete={"Objects": keys})
    finally:
        s3fs.S3FileSystem.clear_instance_cache()
        server.stop()
