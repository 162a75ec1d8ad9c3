"""Whether opt-outs need masking or a vacuum. Every `run` asks, so it imports no engine.

The ledger's stage `opt_outs` says that the list was complete and every table masked. Its stage
`vacuum` says up to which of those entries the replaced files are gone.
"""

import datetime as dt

from registry_lakehouse.countries import source_rules
from registry_lakehouse.lake.ledger import Entry, Step
from registry_lakehouse.planning.plan import Plan

_STAGE = "opt_outs"


def is_masking_due(plan: Plan, country: str) -> bool:
    """True for a lake older than the list, after a crash, or after decoding an old file."""
    last = plan.ledger.last(masking_step(country))
    if last is None:
        return has_opt_outs(plan, country) and bool(plan.accepted(country))
    return last.outcome != "done" or bool(decoded_since(plan, last))


def due_vacuum(plan: Plan) -> Step | None:
    """The vacuum step, once files with unmasked values have outlived the retention."""
    limit = dt.datetime.now(dt.UTC) - dt.timedelta(hours=plan.settings.vacuum_after_hours)
    vacuumed = max((int(entry.inputs) for entry in plan.ledger.done("vacuum", None)), default=0)
    expired = [
        str(entry.sequence)
        for entry in plan.ledger.entries
        if entry.stage == _STAGE and entry.sequence > vacuumed and entry.details.get("hid_values")
        if entry.recorded_at and entry.recorded_at <= limit
    ]
    return Step(stage="vacuum", inputs=expired[-1], fingerprint=expired[-1]) if expired else None


def masking_step(country: str) -> Step:
    return Step(stage=_STAGE, country_code=country, inputs="", fingerprint="")


def has_opt_outs(plan: Plan, country: str) -> bool:
    return source_rules(plan.contracts.register(country)).withheld is not None


def decoded_since(plan: Plan, masking: Entry) -> list[str]:
    """The snapshots that were decoded after the masking and that the list reaches."""
    return [
        str(entry.snapshot)
        for entry in plan.ledger.latest("bronze")
        if entry.country_code == masking.country_code
        and entry.sequence > masking.sequence
        and entry.outcome not in ("blocked", "withdrawn")
        and str(entry.snapshot_date) <= masking.details.get("until", "")
    ]
