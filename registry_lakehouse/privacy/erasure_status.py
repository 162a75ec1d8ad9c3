"""Whether an erasure still needs work. Every `run` asks, so this imports nothing heavy.

An erasure is on the list first. The ledger then follows the list through two stages: `erasure`
when landing and the tables are clean, and `sweep` when the aggregates have been made again and
their old files are gone. Whatever is behind the list is done again, which mends any crash.
"""

from __future__ import annotations

import logging
from collections.abc import Collection
from typing import TYPE_CHECKING

from registry_lakehouse.contracts import Contract
from registry_lakehouse.errors import RefusedError
from registry_lakehouse.ingest.snapshots import Snapshot
from registry_lakehouse.lake.ledger import Step
from registry_lakehouse.lake_state import read_plan
from registry_lakehouse.planning.plan import LINKS, STAGES, Plan
from registry_lakehouse.privacy import opt_out_status
from registry_lakehouse.privacy.erasure_list import Erasure, read_erasures, version_of
from registry_lakehouse.privacy.scrub_marks import scrub_mark, unscrubbed_files
from registry_lakehouse.settings import Settings

if TYPE_CHECKING:
    from upath import UPath

    from registry_lakehouse.write_session import WriteSession

log = logging.getLogger(__name__)


def finish_erasures(settings: Settings) -> bool:
    """Do all that erasures and opt-outs still need. True if there was anything."""
    if not is_anything_due(read_plan(settings)):
        return False
    from registry_lakehouse.operations.recovery import writing

    with writing(settings) as session:
        finish(session)
    return True


def is_anything_due(plan: Plan) -> bool:
    listed = read_erasures(plan.settings.root_path)
    return (
        any(_is_due(plan, country, erasures) for country, erasures in listed.items())
        or any(opt_out_status.is_masking_due(plan, country) for country in plan.contracts.countries)
        or opt_out_status.due_vacuum(plan) is not None
    )


def finish(session: WriteSession) -> None:
    """What a killed `erase` left, what has landed since, and the files that opt-outs replaced."""
    for country in session.plan.contracts.countries:
        for path in enforce(session, country):
            log.warning(unreadable(path))
    opt_out_status.vacuum_if_due(session)


def enforce(session: WriteSession, country: str) -> list[UPath]:
    """Bring the country into line with both lists. Gives the files that cannot be searched."""
    damaged = _remove_erased(session, country)
    opt_out_status.mask_if_due(session, country)
    return damaged


def scrub_before_decoding(session: WriteSession, snapshot: Snapshot) -> None:
    """For every country's list, since the file may have been landed under the wrong source."""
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
    if not erasures or not _is_due(session.plan, country, erasures):
        return []
    from registry_lakehouse.privacy.erase import remove_listed

    return remove_listed(session, country).unreadable


def erasure_step(stage: str, country: str, erasures: Collection[Erasure]) -> Step:
    version = version_of(erasures)
    return Step(stage=stage, country_code=country, inputs=version, fingerprint=version)


def is_ready_to_sweep(plan: Plan, country: str, erasures: Collection[Erasure]) -> bool:
    return not plan.settled(erasure_step("sweep", country, erasures)) and not any(
        task.partition and task.stages not in (STAGES, (LINKS,)) for task in plan.tasks([country])
    )


def sources_of(plan: Plan, country: str) -> list[Contract]:
    return [plan.contracts.register(country), *plan.contracts.side_files(country)]


def _is_due(plan: Plan, country: str, erasures: Collection[Erasure]) -> bool:
    root, mark = plan.settings.root_path, scrub_mark(country, erasures, plan.contracts)
    return (
        not plan.settled(erasure_step("erasure", country, erasures))
        or is_ready_to_sweep(plan, country, erasures)
        or any(unscrubbed_files(root, source, mark) for source in plan.contracts)
    )
