"""Check a snapshot's date, file names and size before it lands."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Sequence

from pydantic import ByteSize

from registry_lakehouse.contracts import Contract
from registry_lakehouse.errors import RefusedError
from registry_lakehouse.ingest.file_name_dates import dates_in
from registry_lakehouse.ingest.snapshots import PublishedFile, Snapshot
from registry_lakehouse.settings import Settings

SYNTHETIC_MONTHS_AHEAD = 2
DAYS_FROM_NAME = 45

_GIVE_THE_DAY = "Give --date as the day that the publisher released the file."
_DATE_OR_NAME = (
    "Correct --date to the day that the publisher released the file. If that is right and the "
    "name is wrong, rename the file."
)
_PART = re.compile(r"(.*)part(\d{1,3})_(\d{1,3})(?!\d)", re.IGNORECASE)


def check_date(
    settings: Settings,
    date: dt.date,
    today: dt.date,
    *,
    synthetic: bool = False,
    advice: str = _GIVE_THE_DAY,
) -> None:
    if date.isoformat() < settings.first_month:
        raise RefusedError(
            f"{date} is before the lake's first month, {settings.first_month}. {advice}"
        )
    # Tomorrow has begun for a publisher east of UTC.
    if not synthetic and date > today + dt.timedelta(days=1):
        raise RefusedError(f"{date} is in the future: today is {today}. {advice}")
    if (date.year - today.year) * 12 + date.month - today.month > SYNTHETIC_MONTHS_AHEAD:
        raise RefusedError(f"{date} is more than {SYNTHETIC_MONTHS_AHEAD} months ahead. {advice}")


def check_named_date(
    name: str, date: dt.date, today: dt.date, *, advice: str = _DATE_OR_NAME
) -> None:
    """Refuse a date that is far from every date in the file's name."""
    nearest = min(dates_in(name, today), key=lambda named: named.days_from(date), default=None)
    if nearest and nearest.days_from(date) > DAYS_FROM_NAME:
        raise RefusedError(
            f"The name {name} gives the date {nearest}, which is more than {DAYS_FROM_NAME} days "
            f"from {date}. {advice}"
        )


def check_names(contract: Contract, names: Sequence[str]) -> None:
    if not names:
        raise RefusedError(f"No file was given. Name the file to land as {contract.source}.")
    if repeated := [name for name, count in Counter(map(str.lower, names)).items() if count > 1]:
        raise RefusedError(f"Two of the files are named {repeated[0]}. Give each file once.")
    if contract.file.count == "parts":
        _check_parts(contract, names)
    elif contract.file.count == "one" and len(names) > 1:
        raise RefusedError(
            f"{contract.source} comes as one file, but {len(names)} were given. "
            "Land each release by itself, with its own date."
        )


def _check_parts(contract: Contract, names: Sequence[str]) -> None:
    parts = [part for name in names if (part := _PART.match(name))]
    if not parts and len(names) == 1:
        return
    if len(parts) < len(names) or len({(part[1], int(part[3])) for part in parts}) > 1:
        raise RefusedError(
            f"These are not the parts of one release: {', '.join(names)}. {contract.source} comes "
            "as one file, or as files whose names differ only in the N of partN_M."
        )
    total = int(parts[0][3])
    given, wanted = Counter(int(part[2]) for part in parts), Counter(range(1, total + 1))
    for numbers, fault in ((given - wanted, "repeated or surplus"), (wanted - given, "missing")):
        if numbers:
            raise RefusedError(
                f"Part {', '.join(map(str, sorted(numbers)))} of {total} is {fault}. "
                f"Give each of the {total} parts once, in one command."
            )


def check_distinct(files: Sequence[PublishedFile]) -> None:
    names: dict[str, str] = {}
    for file in files:
        if file.size and (other := names.setdefault(file.sha256, file.name)) != file.name:
            raise RefusedError(f"{file.name} is a copy of {other}. Give each file once.")


def check_size(files: Sequence[PublishedFile], date: dt.date, landed: Sequence[Snapshot]) -> None:
    """Refuse files under half the previous size, the only sign of a cut-off CSV."""
    formats = {file.format for file in files}
    comparable = [
        snapshot
        for snapshot in landed
        if snapshot.date <= date and {f.format for f in snapshot.manifest.published} == formats
    ]
    if not comparable:
        return
    size = ByteSize(sum(file.size for file in files))
    previous = ByteSize(comparable[-1].size)
    if size * 2 < previous:
        raise RefusedError(
            f"{', '.join(file.name for file in files)}: {size.human_readable()} is under half the "
            f"size of the snapshot of {comparable[-1].date} ({previous.human_readable()}), so "
            "it is probably cut off. Get it from the publisher again. --allow-smaller is only for "
            "a file that you know to be whole, since every unit that it lacks counts as gone."
        )
