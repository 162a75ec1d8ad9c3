"""Which year a change belongs to, when all that is known is the two snapshots around it."""

import datetime as dt
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

# A month, and the days by which a release may slip.
_SHORT_DAYS = 45

Period = tuple[dt.date, dt.date]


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
    """A snapshot shows the start of its day, so that of 1 January ends the year before."""
    return Counter((start + dt.timedelta(days=n)).year for n in range((end - start).days))
