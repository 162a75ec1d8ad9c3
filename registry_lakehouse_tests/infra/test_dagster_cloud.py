import importlib

import dagster as dg
import pytest
from dagster_cloud_cli.commands.ci.checks import check_dagster_cloud_yaml
from dagster_cloud_cli.config.models import load_dagster_cloud_yaml

from registry_lakehouse.orchestration.code_location import build_definitions
from registry_lakehouse.settings import load_settings
from registry_lakehouse_tests.infra.templates import CHECKOUT

PRODUCTION = {
    "ROOT": "s3://bucket/lake",
    "SITE": "s3://my-bucket",
    "ENGINE": "databricks",
    "DATABRICKS_CATALOG": "registry",
    "DATABRICKS_VOLUME": "/Volumes/registry/files/lake/",
    "ALERT_SMTP": "smtp://localhost",
    "ALERT_URL": "json://localhost",
    "FETCH_FUNCTION": "download",
    "GEOCODE_FUNCTION": "geocode",
    "ALERT_TO": "ops@example.org",
}


def test_dagster_loads_the_file_and_the_location_that_it_names():
    path = CHECKOUT / "dagster_cloud.yaml"
    assert check_dagster_cloud_yaml(path).errors == []
    (location,) = load_dagster_cloud_yaml(path.read_text()).locations
    module = importlib.import_module(location.code_source.module_name)
    dg.Definitions.validate_loadable(module.defs)


@pytest.fixture
def settings_of_a_run(monkeypatch):
    def load(**dagster):
        for name, value in PRODUCTION.items():
            monkeypatch.setenv(f"REGISTRY_LAKEHOUSE_{name}", value)
        for name, value in dagster.items():
            monkeypatch.setenv(f"DAGSTER_CLOUD_{name}", value)
        seen_by_sensors = load_settings()
        assert build_definitions(seen_by_sensors).resources["lakehouse"].settings == seen_by_sensors
        return seen_by_sensors

    return load


@pytest.mark.parametrize(
    ("variables", "name"), [({"PULL_REQUEST_ID": "12"}, "pr_12"), ({}, "my_branch")]
)
def test_a_branch_deployment_has_its_own_root_catalog_and_site(settings_of_a_run, variables, name):
    own = settings_of_a_run(IS_BRANCH_DEPLOYMENT="1", DEPLOYMENT_NAME="My-Branch", **variables)
    assert own.root == f"s3://bucket/lake/_branches/{name}"
    assert own.databricks_volume == f"/Volumes/registry/files/lake/_branches/{name}"
    assert own.databricks_catalog == f"registry_{name}"
    assert (own.site, own.alert_to, own.is_fetching) == (None, None, False)
    assert (own.alert_url, own.fetch_function, own.geocode_function) == (None, None, None)


def test_production_keeps_its_settings(settings_of_a_run):
    own = settings_of_a_run(IS_BRANCH_DEPLOYMENT="0", DEPLOYMENT_NAME="prod")
    assert (own.root, own.site) == (PRODUCTION["ROOT"], PRODUCTION["SITE"])
    assert own.databricks_catalog == "registry"
