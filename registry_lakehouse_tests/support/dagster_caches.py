"""Spare the tests a second of every Dagster run, by caching what Dagster computes anew.

Its SQLite storage makes an engine for every statement, which then compiles its SQL again, and it
loads all migration scripts for every run. What is stored does not change. The demo and the
daemon's test run without these caches.
"""

from functools import cache, lru_cache

import sqlalchemy
from alembic.config import Config
from alembic.script import ScriptDirectory
from dagster._core.storage.event_log.sqlite import sqlite_event_log
from dagster._core.storage.runs.sqlite import sqlite_run_storage
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS

_FIRST = sqlalchemy.create_engine("sqlite://")
# A dialect learns the version of SQLite at its first connection.
_FIRST.connect().close()
_COMPILED = sqlalchemy.util.LRUCache(2000)
_load_scripts = cache(ScriptDirectory.from_config)


@lru_cache(maxsize=16)
def _engine(url):
    engine = sqlalchemy.create_engine(
        url,
        poolclass=sqlalchemy.NullPool,
        connect_args={"timeout": SQLITE_BUSY_TIMEOUT_SECONDS},
        execution_options={"compiled_cache": _COMPILED},
    )
    # A compiled statement is cached for one dialect object.
    engine.dialect = _FIRST.dialect
    # It holds no connection, so there is nothing to dispose of.
    engine.dispose = lambda: None
    return engine


@cache
def _config(script_location):
    config = Config()
    config.set_main_option("script_location", script_location)
    return config


def _scripts(config):
    return _load_scripts(_config(config.get_main_option("script_location")))


def install():
    for storage in (sqlite_event_log, sqlite_run_storage):
        storage.create_engine = lambda url, **_: _engine(url)
    ScriptDirectory.from_config = _scripts
