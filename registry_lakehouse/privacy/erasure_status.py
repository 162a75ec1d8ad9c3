"""Whether erasures and opt-outs still need work. Every `run` asks, so it imports no engine.

An erasure is on the list first. The ledger then follows the list through two stages: `erasure`
when landing and the tables are clean, and `sweep` when the aggregates have been made again and
their old files are gone. Whatever is behind the list is done again, which mends any crash.
"""

from collections.abc import Collection

from registry_lakehouse.lake.ledger import Step
from registry_lakehouse.planning.plan import LINKS, STAGES, Plan
from registry_lakehouse.privacy import opt_out_status
from registry_lakehouse.privacy.erasure_list import Erasure, read_erasures, version_of
from registry_lakehouse.privacy.scrub_marks import scrub_mark, unscrubbed_files


def is_anything_due(plan: Plan) -> bool:
    listed = read_erasures(plan.settings.root_path)
    return (
        any(is_due(plan, country, erasures) for country, erasures in listed.items())
        or any(opt_out_status.is_masking_due(plan, country) for country in plan.contracts.countries)
        or opt_out_status.due_vacuum(plan) is not None
    )


def erasure_step(stage: str, country: str, erasures: Collection[Erasure]) -> Step:
    version = version_of(erasures)
    return Step(stage=stage, country_code=country, inputs=version, fingerprint=version)


def is_ready_to_sweep(plan: Plan, country: str, erasures: Collection[Erasure]) -> bool:
    return not plan.current_result(erasure_step("sweep", country, erasures)) and not any(
        task.partition and task.stages not in (STAGES, (LINKS,)) for task in plan.tasks([country])
    )


def is_due(plan: Plan, country: str, erasures: Collection[Erasure]) -> bool:
    root, mark = plan.settings.root_path, scrub_mark(country, erasures, plan.contracts)
    return (
        not plan.current_result(erasure_step("erasure", country, erasures))
        or is_ready_to_sweep(plan, country, erasures)
        or any(unscrubbed_files(root, source, mark) for source in plan.contracts)
    )
