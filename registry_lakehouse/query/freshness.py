"""Warn when a result may be out of date."""

import datetime as dt

from registry_lakehouse.query.reader import Reader

_SETBACKS = {"blocked": "is blocked", "failed": "failed to load"}


def why_outdated(reader: Reader, country: str, as_of: dt.date | None) -> list[str]:
    """Warn if the snapshot for `as_of` is overdue, or if a newer one did not load."""
    today = dt.datetime.now(dt.UTC).date()
    snapshot, contract = reader.snapshot_date(country, as_of), reader.contracts.register(country)
    day, reasons = min(as_of or today, today), []
    # A file of many years is as old as its last year, whenever it was fetched.
    age = (day - snapshot).days
    if contract.release and age > contract.release.stale_after_days:
        data = f"The {'yearly ' if contract.year_column else ''}data of {country}"
        tense = "is" if day == today else f"was, on {day},"
        reasons.append(
            f"{data} {tense} overdue: it describes {snapshot}, {age:,} days earlier, and newer "
            f"data is expected within {contract.release.stale_after_days} days."
        )
    loaded = reader.load_of(country, snapshot).snapshot_date or snapshot
    setbacks = [
        (entry.snapshot_date, _SETBACKS[entry.outcome])
        for entry in reader.ledger.latest("silver")
        if entry.country_code == country and entry.outcome in _SETBACKS
        if entry.snapshot_date and loaded <= entry.snapshot_date <= (as_of or dt.date.max)
    ]
    if setbacks:
        date, setback = max(setbacks)
        reasons.append(
            f"A newer snapshot of {country}, of {date}, {setback}, so this answer is as of "
            f"{snapshot}. `status` says why."
        )
    return reasons
