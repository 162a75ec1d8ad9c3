"""Finding a source's release, downloading it and landing it."""

import datetime as dt
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from registry_lakehouse.contracts import Contract
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.ingest import download, resolvers, validation
from registry_lakehouse.ingest.http_client import AbsentError, Web, http_time
from registry_lakehouse.ingest.landing import Arrival, Intake, OnProgress, receiving
from registry_lakehouse.ingest.resolvers import Offer
from registry_lakehouse.ingest.snapshots import Snapshot
from registry_lakehouse.settings import Settings

_LAND_IT = "Check the address. If it is right, download the file and `land` it with its true date."


@dataclass(frozen=True)
class Fetched:
    outcome: Literal["landed", "unchanged", "not_out_yet"]
    snapshot: Snapshot | None
    message: str


def fetch(
    settings: Settings,
    contract: Contract,
    *,
    url: str | None = None,
    today: dt.date | None = None,
    allow_smaller: bool = False,
    on_progress: OnProgress | None = None,
) -> Fetched:
    """Raises RefusedError for unfit content, and a plain LakehouseError for any other fault."""
    today = today or dt.datetime.now(dt.UTC).date()
    with Web(settings) as web, receiving(settings, contract) as intake:
        for offer in _offers(intake, web, url, today):
            validation.check_names(contract, [download.file_name(url) for url in offer.urls])
            try:
                if intake.landed and _is_landed(web, offer, intake.landed[-1]):
                    return _unchanged(intake.landed[-1])
                if offer.date and offer.date > today:
                    # Before the download, which would be repeated every day.
                    validation.check_date(settings, offer.date, today, advice=_LAND_IT)
                arrivals = [
                    download.download(web, url, intake.files, offer.checksum, on_progress)
                    for url in offer.urls
                ]
            except AbsentError:
                if offer.may_be_absent:
                    continue
                raise
            date = _release_date(settings, offer, arrivals, today)
            if same := intake.already_landed(arrivals, date):
                return _unchanged(same)
            validation.check_date(settings, date, today, advice=_LAND_IT)
            if url is not None:
                validation.check_named_date(download.file_name(url), date, today, advice=_LAND_IT)
            snapshot = intake.commit(arrivals, intake.stage(arrivals, date, allow_smaller), date)
            return Fetched("landed", snapshot, f"{contract.source}: landed the release of {date}.")
    message = f"{contract.source}: the release of {today:%Y-%m} is not out yet."
    return Fetched("not_out_yet", None, message)


def fetch_all(
    settings: Settings,
    contracts: Iterable[Contract],
    *,
    today: dt.date | None = None,
) -> dict[str, Fetched | LakehouseError]:
    """Each source's result or failure."""
    results: dict[str, Fetched | LakehouseError] = {}
    for contract in contracts:
        try:
            results[contract.source] = fetch(settings, contract, today=today)
        except LakehouseError as error:
            results[contract.source] = error
    return results


def _offers(intake: Intake, web: Web, url: str | None, today: dt.date) -> list[Offer]:
    if url is not None:
        return [resolvers.direct(url)]
    if not intake.contract.resolver:
        raise LakehouseError(
            f"The contract of {intake.contract.source} has no resolver. Give the file's address "
            "with --url, or use `land`."
        )
    newest = intake.landed[-1].date if intake.landed else None
    return resolvers.resolve(intake.contract.resolver, web, today, newest)


def _is_landed(web: Web, offer: Offer, latest: Snapshot) -> bool:
    """Whether the publisher shows, without a download, that the offer is the latest snapshot."""
    files = latest.manifest.published
    if offer.checksum:
        return len(files) == 1 and offer.checksum in (
            files[0].checksum,
            f"sha256:{files[0].sha256}",
        )
    known = {file.url: file for file in files}
    return set(known) == set(map(download.recorded, offer.urls)) and all(
        download.is_unchanged(web, url, known[download.recorded(url)]) for url in offer.urls
    )


def _release_date(
    settings: Settings, offer: Offer, arrivals: Sequence[Arrival], today: dt.date
) -> dt.date:
    if offer.date:
        return offer.date
    moments = [http_time(arrival.file.last_modified) for arrival in arrivals]
    modified = max(moment.date() if moment else today for moment in moments)
    # Servers that keep no such time say 1970, and a clock can be ahead.
    return modified if settings.first_month <= str(modified) <= str(today) else today


def _unchanged(snapshot: Snapshot) -> Fetched:
    message = f"{snapshot.source}: unchanged since the release of {snapshot.date}."
    return Fetched("unchanged", snapshot, message)
