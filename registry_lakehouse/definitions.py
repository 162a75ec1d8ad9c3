"""The Dagster code location."""

from registry_lakehouse.lake.service_credential import borrow_aws_role
from registry_lakehouse.orchestration.code_location import build_definitions
from registry_lakehouse.settings import load_settings

_settings = load_settings()
borrow_aws_role(_settings)
defs = build_definitions(_settings)
