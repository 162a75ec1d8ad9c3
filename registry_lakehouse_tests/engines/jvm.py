"""One JVM for most suites: local Spark to its own process, and a Spark Connect server to others.

A JVM spends half of its first minutes compiling, so the suites warm up one.
"""

import atexit
import os
import socket
import subprocess
import sys
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import SparkSession

from registry_lakehouse.lake.engines.local_spark import local_session
from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.support.forks import FORKS, redirect_output, set_command

# A server's owner may have chosen anything, and sessions must not depend on it.
UNHELPFUL_DEFAULTS = {
    "spark.sql.ansi.enabled": "false",
    "spark.sql.session.timeZone": "America/Los_Angeles",
    "spark.sql.parquet.datetimeRebaseModeInRead": "EXCEPTION",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "LEGACY",
}


@dataclass(frozen=True)
class Jvm:
    url: str
    warehouse: Path
    working_folder: Path
    logs: tuple[Path, Path]
    process: Executor

    def run(self, entry, arguments, environment):
        """Run a command in the JVM's own Python process, and give what `subprocess.run` would."""
        starts = [len(log.read_text()) for log in self.logs]
        status = self.process.submit(_run, entry, arguments, environment).result()
        texts = (log.read_text()[start:] for log, start in zip(self.logs, starts, strict=True))
        return subprocess.CompletedProcess(arguments, status, *texts)


@contextmanager
def start_jvm(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    warehouse = folder / "warehouse"
    options = {
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        # Each session would load classes and compile code afresh.
        "spark.sql.artifact.isolation.enabled": "false",
        "spark.sql.shuffle.partitions": 1,
        "spark.sql.warehouse.dir": str(warehouse),
    }
    environment = dict(os.environ)
    environment.pop("SPARK_CONNECT_MODE_ENABLED", None)
    logs, working_folder = (folder / "stdout", folder / "stderr"), folder / "working"
    working_folder.mkdir()
    with ProcessPoolExecutor(1, FORKS) as process:
        process.submit(_start, options, environment, logs, working_folder).result()
        try:
            yield Jvm(f"sc://127.0.0.1:{port}", warehouse, working_folder, logs, process)
        finally:
            process.submit(atexit._run_exitfuncs).result()


def _start(options, environment, logs, working_folder):
    redirect_output(*logs)
    set_command([], environment)
    os.chdir(working_folder)

    def build(config):
        spark = SparkSession.builder.config(map=config | options | UNHELPFUL_DEFAULTS).getOrCreate()
        # The server's sessions keep the defaults, and the local one gets the product's values.
        for key in UNHELPFUL_DEFAULTS:
            spark.conf.set(key, config[key])
        return spark

    local_session(Settings(memory_limit="4GiB"), build)


def _run(entry, arguments, environment):
    set_command(arguments, environment)
    try:
        entry()
    except SystemExit as end:
        return end.code or 0
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0
