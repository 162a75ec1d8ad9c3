"""The periods between snapshots, and the month or year that each one's changes count in."""

import datetime as dt
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from registry_lakehouse.gold.events import dates_described
from registry_lakehouse.lake.ledger import Entry

# A month, and the days by which a release may slip.
_SHORT_DAYS = 45

Period = tuple[dt.date, dt.date]


def period_of_month(loads: Sequence[Entry], month: dt.date) -> Period | None:
    """From the last date before the month's loads to their last. None with nothing to compare."""
    earlier = dates_described(load for load in loads if load.month and load.month < month)
    own = dates_described(load for load in loads if load.month == month)
    if not own:
        return None
    after = earlier[-1] if earlier else own[0]
    return (after, own[-1]) if after < own[-1] else None


def periods_by_year(snapshots: Sequence[dt.date]) -> dict[int | None, Period]:
    """The first and last snapshot that each year's changes lie between.

    Changes whose year can't be told are under None, which spans all such periods.
    """
    periods = list(pairwise(snapshots))
    days = {period: _days_by_year(*period) for period in periods}
    unclear = {p for p in periods if len(days[p]) > 1 and days[p].total() > _SHORT_DAYS}
    lost = sum((days[period] for period in unclear), Counter[int]())
    spans: dict[int | None, Period] = {}
    for period in periods:
        ((main, _),) = days[period].most_common(1)
        # The rest of a year that has lost months would pass for the whole of it.
        year = None if period in unclear or lost[main] > _SHORT_DAYS else main
        spans[year] = (spans.get(year, period)[0], period[1])
    return spans


def _days_by_year(start: dt.date, end: dt.date) -> Counter[int]:
    """Count the days in each year, leaving out the end: a snapshot shows the start of its day."""
    return Counter((start + dt.timedelta(days=n)).year for n in range((end - start).days))
