import gc
import os
import sys
from pathlib import Path
from subprocess import CompletedProcess

import pytest

# As in the command line: Dagster and PySpark bring millions of objects that are never garbage.
gc.set_threshold(100_000, 50, 100)

# For `.ci/run`, which says why.
if "TEST_ONE_CORE_A_WORKER" in os.environ and (worker := os.environ.get("PYTEST_XDIST_WORKER")):
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, [cores[int(worker.removeprefix("gw")) % len(cores)]])

# Set before any library reads them: tests reach no other host and no real account.
for name in [name for name in os.environ if name.startswith(("REGISTRY_LAKEHOUSE_", "AWS_"))]:
    del os.environ[name]
os.environ.pop("DAGSTER_HOME", None)
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="eu-west-1",
    AWS_EC2_METADATA_DISABLED="true",
    DAGSTER_DISABLE_TELEMETRY="1",
)
for name in ("SCHEDULE", "KARTVERKET_URL", "MAAAMET_URL", "CARTOCIUDAD_URL", "GEOPLATEFORME_URL"):
    os.environ[f"REGISTRY_LAKEHOUSE_GEOCODE_{name}"] = "off"


@pytest.fixture(scope="session", autouse=True)
def _dagster_caches():
    # Without importing Dagster for tests that do not use it.
    if "dagster" in sys.modules:
        from registry_lakehouse_tests.support import dagster_caches

        dagster_caches.install()


@pytest.fixture(scope="session")
def contracts():
    from registry_lakehouse.contracts import load_contracts

    return load_contracts()


@pytest.fixture
def settings(tmp_path):
    from registry_lakehouse.settings import Settings

    return Settings(root=str(tmp_path / "lake"))


@pytest.fixture
def lake(settings):
    from registry_lakehouse.lake.engines import open_lake

    return open_lake(settings)


@pytest.fixture(scope="session")
def spark():
    from registry_lakehouse.lake.engines import open_lake
    from registry_lakehouse.settings import Settings

    return open_lake(Settings()).spark


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's lake, to read only. Mark its users `xdist_group("demo")`, so it is made once."""
    from registry_lakehouse.settings import Settings
    from registry_lakehouse_tests.support.command import command
    from registry_lakehouse_tests.support.workshop import Workshop

    # While working on a test, name a kept lake here. `demo` only brings it up to date.
    root = os.environ.get("TEST_DEMO_LAKE") or tmp_path_factory.mktemp("demo") / "lake"
    lake = Workshop(Settings(root=str(root)), None)
    # `.ci/try-install` leaves the output beside a demo that it has just made.
    kept = [Path(f"{root}.{stream}") for stream in ("stdout", "stderr")]
    if kept[0].exists():
        lake.output = CompletedProcess("demo", 0, *(path.read_text() for path in kept))
    else:
        lake.output = command(lake.settings.root, "demo")
    return lake


@pytest.fixture(scope="session")
def suppliers(tmp_path_factory):
    """`support.suppliers` through gold, to read only. Mark its users `xdist_group("screening")`."""
    from registry_lakehouse.settings import Settings
    from registry_lakehouse_tests.support.suppliers import FRANCE, britain, load_france
    from registry_lakehouse_tests.support.workshop import Workshop

    folder = tmp_path_factory.mktemp("screening")
    lake = Workshop(Settings(root=str(folder / "lake")), folder)
    lake.land("gb_companies", "2025-01-03", britain(1))
    lake.land("gb_companies", "2026-02-03", britain(2))
    load_france(lake, "2026-02-02", FRANCE)
    lake.run()
    return lake


@pytest.fixture
def workshop(settings, tmp_path):
    from registry_lakehouse_tests.support.workshop import Workshop

    return Workshop(settings, tmp_path)
