"""Run a command as a serverless task, which gets parameters but no environment variables."""

import argparse
import base64
import os
import shlex
import tempfile

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.settings import ENV_PREFIX, Settings, load_settings

_PRIVACY_KEY_SECRET = "privacy-key"


def main() -> None:
    """Returns on success, since Databricks may take even `sys.exit(0)` for a failure."""
    from registry_lakehouse.cli import app
    from registry_lakehouse.ingest.geocoding.services import national_services
    from registry_lakehouse.lake.service_credential import borrow_aws_role

    parser = argparse.ArgumentParser(allow_abbrev=False)
    for required in ("command", "secret_scope", "aws_region"):
        parser.add_argument(f"--{required}", required=True)
    settings = {*Settings.model_fields, *(s.setting for s in national_services().values())}
    for setting in settings:
        parser.add_argument(f"--{setting}")
    given = vars(parser.parse_args())
    for setting in settings:
        if given[setting]:
            os.environ[f"{ENV_PREFIX}{setting.upper()}"] = given[setting]
    os.environ[f"{ENV_PREFIX}PRIVACY_KEY"] = _privacy_key(given["secret_scope"])
    os.environ["AWS_REGION"] = os.environ["AWS_DEFAULT_REGION"] = given["aws_region"]
    borrow_aws_role(load_settings())
    # For Dagster's run history. No disk outlives the task, so the ledger is the lasting record.
    with tempfile.TemporaryDirectory() as home:
        os.environ["HOME"] = home
        app(shlex.split(given["command"]), standalone_mode=False)


def _privacy_key(scope: str) -> str:
    from databricks.sdk import WorkspaceClient

    try:
        secret = WorkspaceClient().secrets.get_secret(scope, _PRIVACY_KEY_SECRET)
    except OSError as error:
        raise LakehouseError(
            f"Cannot read the secret {_PRIVACY_KEY_SECRET} in the scope {scope}. Create it, and "
            f"let the job's principal read it. It said: {error}"
        ) from None
    return base64.b64decode(secret.value).decode()
