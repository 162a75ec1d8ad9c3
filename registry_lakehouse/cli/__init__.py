"""The `registry-lakehouse` command. Each command imports what it needs only when it runs."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module

import typer

from registry_lakehouse.cli import watch
from registry_lakehouse.cli.console import fail
from registry_lakehouse.cli.options import StrictCommand
from registry_lakehouse.errors import LakehouseError, gist

# In the order of the help. Each is the function `command` in the file of its name.
COMMANDS = (
    "demo",
    "generate",
    "fetch",
    "land",
    "run",
    "status",
    "check",
    "show",
    "search",
    "changes",
    "export",
    "sql",
    "lookup",
    "serve",
    "ui",
    "geocode",
    "rebuild",
    "restore",
    "withdraw",
    "erase",
    "maintain",
    "cost",
)

app = typer.Typer(
    help="European company registers as one historical, geocoded model. "
    "REGISTRY_LAKEHOUSE_ROOT says where the lake is (default: ./lakehouse).",
    no_args_is_help=True,
    add_completion=False,
    # A traceback's locals could show people's details.
    pretty_exceptions_enable=False,
)
for name in COMMANDS:
    app.command(name, cls=StrictCommand)(import_module(f"{__name__}.{name}").command)
app.add_typer(watch.app, name="watch")


def main() -> None:
    # Importing Dagster and PySpark makes millions of objects that live until the end. Searching
    # them for garbage, then and at exit, costs a short command a quarter of its time.
    gc.set_threshold(100_000, 50, 100)
    atexit.register(gc.freeze)
    # Windows would write to a pipe in its local code page, which lacks many names' letters.
    if os.name == "nt" and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app()
    except LakehouseError as error:
        fail(str(error))
    except OSError as error:
        cause = gist(str(error))
        fail(f"{cause}. Check the path, its permissions and the free space, then try again.")
    except Exception as error:
        # By name, since importing botocore would slow every command down.
        if not type(error).__module__.startswith("botocore."):
            raise
        fail(f"S3 cannot be used: {error}. Check the AWS credentials, region and endpoint.")
