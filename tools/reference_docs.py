"""Write the pages that come from declarations: `python -m tools.reference_docs`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer

from registry_lakehouse.bronze import limits as bronze_limits
from registry_lakehouse.bronze.tables import CHANGE_COLUMNS, LINEAGE
from registry_lakehouse.catalog import all_tables
from registry_lakehouse.cli import app
from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.ingest import limits as landing_limits
from registry_lakehouse.ingest.geocoding.services import national_services
from registry_lakehouse.lake.tables import Column
from registry_lakehouse.server import limits as server_limits
from registry_lakehouse.settings import ENV_PREFIX, Settings
from registry_lakehouse.silver.guards import GUARDS, percent
from registry_lakehouse.silver.rules import RULES
from registry_lakehouse.silver.tables import ATTRIBUTES

DOCS = Path(__file__).parent.parent / "docs"
_GENERATED = "<!-- From here on, `make docs` writes this page. -->\n"


def pages() -> dict[Path, str]:
    """Each page as it should be. What stands above the marker is kept."""
    parts = {
        "commands.md": _commands() + _settings(),
        "data-dictionary.md": _tables(),
        "lookup.md": _server_limits(),
        "quality.md": _rules(),
        "sources.md": _sources() + _signals() + _file_limits(),
    }
    return {
        DOCS / name: (DOCS / name).read_text("utf-8").split(_GENERATED)[0] + _GENERATED + part
        for name, part in parts.items()
    }


def commands(group: Any = None, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each of Typer's commands by its full name, such as `watch add`."""
    parent: Any = group or typer.main.get_command(app)
    for name, command in parent.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def _commands() -> str:
    every = dict(commands())
    text = "\n## Commands\n\n"
    text += ", ".join(f"[`{name}`](#{name.replace(' ', '-')})" for name in every) + "\n"
    for name, command in every.items():
        text += f"\n### {name}\n\n{command.help.replace('<', '&lt;')}\n"
        context = command.context_class(command, info_name=name)
        records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
        if rows := [(f"`{_usage(usage)}`", " ".join(words.split())) for usage, words in records]:
            text += _table(["Argument or option", "Meaning"], rows)
    return text


def _usage(usage: str) -> str:
    """Typer's line for a parameter, without the Python types that it shows."""
    if not usage.startswith("-"):
        return usage.split()[0].upper()
    usage = re.sub(r"<(list\[str\]|str)>", "TEXT", usage)
    return re.sub(r"<(int|float)( range)?>", "N", usage).replace("<path>", "FILE")


def _sources() -> str:
    rows = (
        (
            f"`{c.source}`",
            c.title,
            c.publisher,
            c.file.kind.upper() + " or Parquet" * c.file.also_parquet,
            f"[{c.licence.name}]({c.licence.url})",
            *((c.release.cadence, c.release.day) if c.release else ("", "")),
        )
        for c in load_contracts().values()
    )
    header = ["Source", "What", "Publisher", "Format", "Licence", "Replaced", "Fetched from day"]
    return "\n## All sources\n" + _table(header, rows)


def _signals() -> str:
    contracts = load_contracts()
    rows = []
    for code in contracts.countries:
        register = contracts.register(code)
        signals = [signal for c in contracts.of_country(code) for signal in c.publishes]
        told = ", ".join(signals).replace("_", " ").replace("owners", "each site's company")
        rows.append((f"`{code}`", register.country_name, register.grain.replace("_", " "), told))
    header = ["Code", "Country", "A row is a", "With its side files, it publishes"]
    return "\n## What each register tells\n" + _table(header, rows)


def _file_limits() -> str:
    landing, bronze, mib = landing_limits, bronze_limits, landing_limits.MIB
    rows = {
        "A download": f"{landing.DOWNLOAD_BYTES // mib // 1024} GiB",
        "An archive's content": f"{landing.EXPANDED_BYTES // mib // 1024} GiB, "
        f"and {landing.ZIP_MEMBERS:,} members",
        "Expansion of zip, gzip or Parquet": f"{landing.EXPANSION_RATIO} times, "
        f"once past {landing.ANY_RATIO_BYTES // mib} MiB",
        "JSON": f"{landing.JSON_DEPTH} levels, and {landing.JSON_DIGITS:,} digits a number",
        "A record": f"{landing.RECORD_BYTES // mib} MiB, and {bronze.RECORD_LINES} lines",
        "A field": f"{bronze.FIELD_BYTES // 1024} KiB",
        "Columns": f"{bronze.COLUMNS:,}, of which {bronze.ADDED_COLUMNS} added; "
        f"{bronze.NAME_LENGTH} characters a name",
        "A batch of Parquet rows, as text": f"{bronze.BATCH_BYTES // mib} MiB",
    }
    text = "\n## Limits on files\n\nReal files are far below these.\n"
    return text + _table(["What", "At most"], rows.items())


def _server_limits() -> str:
    limits = server_limits
    rows = {
        "A request": f"{limits.UPLOAD_BYTES / 1e6:g} MB, "
        f"or {limits.RECONCILE_BYTES / 1e6:g} MB for `/reconcile`",
        "A list": f"{limits.LIST_ROWS:,} rows, {limits.LIST_COLUMNS} columns "
        f"and {limits.LIST_CELLS:,} cells",
        "A workbook to download": f"{limits.WORKBOOK_ROWS:,} rows",
        "A search": f"{limits.SEARCH_RESULTS} results",
        "A page": f"{limits.PAGE_ROWS:,} rows",
        "A reconciliation batch": f"{limits.RECONCILE_QUERIES} queries, "
        f"or {limits.EXTENDED_IDS:,} ids to extend",
        "Open connections": limits.CONNECTIONS,
        "The wait to change a watch list during a load": f"{limits.LOCK_WAIT_SECONDS} seconds",
    }
    return "\n## Limits\n" + _table(["What", "At most"], rows.items())


def _tables() -> str:
    text = "\n## bronze.*\n\nOne table a source: the contract's columns as text, and these.\n"
    text += _columns(LINEAGE)
    text += "\n`bronze.<source>_changes` holds how later snapshots differ, and has these too.\n"
    text += _columns(CHANGE_COLUMNS)
    for table in all_tables(load_contracts()):
        if table.layer == "bronze":
            continue
        text += f"\n## {table.full_name}\n\n{table.description}\n"
        columns = table.columns
        if table.layer == "gold" and ATTRIBUTES[0] in columns:
            text += "\nThe columns of `silver.company`, less its history and grid, and these.\n"
            columns = tuple(column for column in columns if column not in ATTRIBUTES)
        text += _columns(columns)
    return text


def _columns(columns: Iterable[Column]) -> str:
    return _table(
        ["Column", "Type", "Meaning"], ((f"`{c.name}`", c.type, c.description) for c in columns)
    )


def _settings() -> str:
    described = []
    for name, field in Settings.model_fields.items():
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        one_of = f" One of {', '.join(f'`{choice}`' for choice in choices)}." if choices else ""
        described.append((name, field.default, f"{field.description}{one_of}"))
    for code, service in national_services().items():
        country = load_contracts().register(code).country_name
        described.append(
            (service.setting, service.public_url, f"The geocoder for {country}, or `off`.")
        )
    rows = (
        (f"`{name.upper()}`", "" if default is None else f"`{default}`", description)
        for name, default, description in described
    )
    heading = f"\n## Settings\n\nEach is an environment variable that starts with `{ENV_PREFIX}`.\n"
    return heading + _table(["Setting", "Default", "Meaning"], rows)


def _rules() -> str:
    rules = ((f"`{r.name}`", r.level, f"{r.abort_rate:.0%}", r.description) for r in RULES)
    guards = (
        (f"`{g.name}`", percent(g.limit.base), f"{g.limit.per_month:.0%}", g.description)
        for g in GUARDS
    )
    return (
        "\n## Rules\n"
        + _table(["Rule", "Level", "Abort rate", "Broken when"], rules)
        + "\n## Guards\n"
        + _table(["Guard", "Limit", "More for each month", "Stops a load when"], guards)
    )


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    escaped = ([str(cell).replace("|", r"\|") for cell in line] for line in lines)
    return "\n" + "".join(f"| {' | '.join(line)} |\n" for line in escaped)


if __name__ == "__main__":
    for path, page in pages().items():
        path.write_text(page, "utf-8")
