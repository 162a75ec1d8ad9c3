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
from registry_lakehouse.erasure.listing import Erasure, read_erasures, version_of
from registry_lakehouse.erasure.manifests import scrub_mark, unscrubbed_files
from registry_lakehouse.errors import RefusedError
from registry_lakehouse.ingest.snapshots import Snapshot
from registry_lakehouse.lake.ledger import Step
from registry_lakehouse.pipeline import opt_outs
from registry_lakehouse.pipeline.plan import LINKS, STAGES, Plan
from registry_lakehouse.settings import Settings

if TYPE_CHECKING:
    from upath import UPath

    from registry_lakehouse.pipeline.work import Work

log = logging.getLogger(__name__)


def finish_erasures(settings: Settings) -> bool:
    """Do all that erasures and opt-outs still need. True if there was anything."""
    if not is_anything_due(Plan(settings)):
        return False
    from registry_lakehouse.pipeline.work import writing

    with writing(settings) as work:
        finish(work)
    return True


def is_anything_due(plan: Plan) -> bool:
    listed = read_erasures(plan.settings.root_path)
    return (
        any(_is_due(plan, country, erasures) for country, erasures in listed.items())
        or any(opt_outs.is_masking_due(plan, country) for country in plan.contracts.countries)
        or opt_outs.due_vacuum(plan) is not None
    )


def finish(work: Work) -> None:
    """What a killed `erase` left, what has landed since, and the files that opt-outs replaced."""
    for country in work.plan.contracts.countries:
        for path in enforce(work, country):
            log.warning(unreadable(path))
    opt_outs.vacuum_if_due(work)


def enforce(work: Work, country: str) -> list[UPath]:
    """Bring the country into line with both lists. Gives the files that cannot be searched."""
    damaged = _remove_erased(work, country)
    opt_outs.mask_if_due(work, country)
    return damaged


def scrub_before_decoding(work: Work, snapshot: Snapshot) -> None:
    """For every country's list, since the file may have been landed under the wrong source."""
    own = {snapshot.folder / stored.path for stored in snapshot.manifest.stored}
    for country in read_erasures(work.plan.settings.root_path):
        if damaged := own.intersection(_remove_erased(work, country)):
            raise RefusedError(unreadable(min(damaged, key=str)))


def unreadable(path: UPath) -> str:
    return (
        f"{path} cannot be searched for erased units: it is damaged, or has no header to tell "
        "whose ids it holds. Delete it, and land a sound copy if its snapshot is needed."
    )


def _remove_erased(work: Work, country: str) -> list[UPath]:
    erasures = read_erasures(work.plan.settings.root_path).get(country)
    if not erasures or not _is_due(work.plan, country, erasures):
        return []
    from registry_lakehouse.pipeline.erasing_units import remove_listed

    return remove_listed(work, country).unreadable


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
