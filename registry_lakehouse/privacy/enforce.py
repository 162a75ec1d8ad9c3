"""Apply the lists of erasures and opt-outs wherever the lake is behind them."""

import logging

from upath import UPath

from registry_lakehouse.errors import RefusedError
from registry_lakehouse.ingest.snapshots import Snapshot
from registry_lakehouse.privacy import opt_outs
from registry_lakehouse.privacy.erasure_list import read_erasures
from registry_lakehouse.privacy.erasure_status import is_due
from registry_lakehouse.privacy.remove_units import remove_listed
from registry_lakehouse.write_session import WriteSession

log = logging.getLogger(__name__)


def enforce_all(session: WriteSession) -> None:
    """Finish killed erasures, scrub new files, and vacuum the files that opt-outs replaced."""
    for country in session.plan.contracts.countries:
        for path in enforce(session, country):
            log.warning(unreadable(path))
    opt_outs.vacuum_if_due(session)


def enforce(session: WriteSession, country: str) -> list[UPath]:
    """Apply the country's erasures and opt-outs. Returns the files that cannot be searched."""
    damaged = _remove_erased(session, country)
    opt_outs.mask_if_due(session, country)
    return damaged


def scrub_before_decoding(session: WriteSession, snapshot: Snapshot) -> None:
    """Apply all countries' erasures, since the file may have landed under the wrong source."""
    own = {snapshot.folder / stored.path for stored in snapshot.manifest.stored}
    for country in read_erasures(session.plan.settings.root_path):
        if damaged := own.intersection(_remove_erased(session, country)):
            raise RefusedError(unreadable(min(damaged, key=str)))


def unreadable(path: UPath) -> str:
    return (
        f"{path} cannot be searched for erased units: it is damaged, or has no header to tell "
        "whose ids it holds. Delete it, and land a sound copy if its snapshot is needed."
    )


def _remove_erased(session: WriteSession, country: str) -> list[UPath]:
    erasures = read_erasures(session.plan.settings.root_path).get(country)
    if not erasures or not is_due(session.plan, country, erasures):
        return []
    return remove_listed(session, country).unreadable
