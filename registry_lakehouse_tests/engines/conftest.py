import os
import re
from dataclasses import replace
from pathlib import Path

import pytest
from filelock import FileLock

from registry_lakehouse import synthetic
from registry_lakehouse.cli.demo import DEMO_MONTHS, DEMO_SCALE, DEMO_SEED
from registry_lakehouse.synthetic import population
from registry_lakehouse.synthetic.places import places
from registry_lakehouse.synthetic.writers import synthetic_modules
from registry_lakehouse_tests.engines.lakes import Cli, only
from registry_lakehouse_tests.engines.servers import connect_server

for name in [name for name in os.environ if name.startswith(("DATABRICKS_", "SPARK_REMOTE"))]:
    del os.environ[name]
os.environ.update(SPARK_CONF_DIR=str(Path(__file__).parent), DATABRICKS_CONFIG_FILE=os.devnull)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Of two workers, one has the Spark Connect server and the other starts local Spark."""
    for item in items:
        group = "server" if "server" in item.fixturenames else "local"
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with connect_server(tmp_path_factory.mktemp("server")) as started:
        yield started


@pytest.fixture(scope="session")
def releases(tmp_path_factory):
    """The demo's, with a quarter of its companies and four of Navarra's years."""
    folder = tmp_path_factory.mktemp("releases")

    def every_town(profile, _):
        return places(profile, DEMO_SCALE)

    # Or no address would be a hotspot, and no two towns would share a postcode.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(population, "places", every_town)
        for module in synthetic_modules().values():
            share = 4 * module.PROFILE.agent_share
            patch.setattr(module, "PROFILE", replace(module.PROFILE, agent_share=share))
        made = synthetic.generate(folder, scale=DEMO_SCALE / 4, months=DEMO_MONTHS, seed=DEMO_SEED)
    (navarra,) = only(made, ["es_navarra"])
    header, *lines = navarra.files[0].read_bytes().splitlines(keepends=True)
    # Each year is a merge. Each of these is written in a way of its own.
    of_years = re.compile(rb"\d+,(2020|2021|2022|%d)\b" % navarra.date.year)
    navarra.files[0].write_bytes(b"".join([header, *filter(of_years.match, lines)]))
    return made


@pytest.fixture(scope="session")
def estonia(releases):
    """Postal codes, and two snapshots of one small register. One month holds both, for one gold."""
    first, second, _ = only(releases, ["ee_companies"])
    start, end = second.date.replace(day=1), second.date.replace(day=28)
    return [
        *only(releases, ["geonames_postal"]),
        replace(only(releases, ["ee_activities"])[0], date=start),
        replace(first, date=start),
        replace(second, date=end),
    ]


@pytest.fixture(scope="session")
def shared_lake(tmp_path_factory, worker_id):
    """A lake to read only, which the first worker that asks for it fills."""
    folder = tmp_path_factory.getbasetemp()
    folder = folder if worker_id == "master" else folder.parent

    def lake(name, fill):
        root, mark = folder / name, folder / f"{name}.filled"
        with FileLock(folder / f"{name}.lock"):
            if not mark.exists():
                fill(Cli(root))
                mark.touch()
        return Cli(root)

    return lake


@pytest.fixture(scope="session")
def estonia_on_embedded(shared_lake, estonia):
    return shared_lake("estonia", lambda lake: lake.land(estonia)("run"))
