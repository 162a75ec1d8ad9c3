"""What the server of `forks` does once, so that no command has to."""

import gc
from importlib import import_module
from tempfile import TemporaryDirectory

import dagster as dg

from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.publish.outlines import outlines
from registry_lakehouse_tests.support import dagster_caches

gc.disable()
for module in (
    "registry_lakehouse.cli",
    "registry_lakehouse.lake.engines.embedded",
    "registry_lakehouse.orchestration.runner",
    "registry_lakehouse_tests.support.crashes",
    # Dagster imports these when it first opens an instance.
    "dagster._core.launcher.default_run_launcher",
    "dagster._core.run_coordinator",
    "dagster._core.scheduler",
    "dagster._daemon.daemon",
    "pyarrow.dataset",
    "structlog",
):
    import_module(module)
dagster_caches.install()


@dg.asset
def _anything():
    pass


# One run fills those caches, and imports what Dagster leaves until it is needed.
with TemporaryDirectory() as _home, dg.DagsterInstance.local_temp(_home) as _instance:
    _quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    dg.materialize([_anything], _quiet, _instance)
# Cached, and a second of every run that publishes.
_registers = map(load_contracts(None).register, load_contracts(None).countries)
outlines(tuple(territory for register in _registers for territory in register.territories))
# A fork that searched these objects for garbage would copy every page that holds one.
gc.freeze()
gc.enable()
