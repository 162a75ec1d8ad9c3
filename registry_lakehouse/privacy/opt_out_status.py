"""When opt-outs need work. Every `run` asks, so this imports nothing heavy.

The ledger's stage `opt_outs` says that the list was complete and every table masked. Its stage
`vacuum` says up to which of those entries the replaced files are gone.
"""

from __future__ import annotations

import datetime as dt
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from registry_lakehouse.lake.ledger import Entry, Step
from registry_lakehouse.planning.plan import Plan
from registry_lakehouse.privacy.withheld import WITHHELD

if TYPE_CHECKING:
    from registry_lakehouse.silver.history import History
    from registry_lakehouse.write_session import WriteSession

_STAGE = "opt_outs"


def apply_opt_outs(session: WriteSession, history: History) -> None:
    """List the opt-outs that `history` shows, and mask every table. Call it after each change."""
    # A replay's rows are staged with the list's masks. What it adds is found after the swap.
    if history.table != session.history(history.country).table:
        return
    own = (e for e in session.plan.ledger.latest("silver") if e.country_code == history.country)
    last = max(own, key=lambda entry: entry.sequence, default=None)
    # A snapshot that changed nothing leaves no date in history.
    _apply(session, history, last.snapshot_date if last and last.outcome == "started" else None)


def mask_if_due(session: WriteSession, country: str) -> None:
    if is_masking_due(session.plan, country):
        _apply(session, session.history(country), None)


def is_masking_due(plan: Plan, country: str) -> bool:
    """In a lake from before the list, after a crash, and after an old file was decoded again."""
    last = plan.ledger.last(_masking_step(country))
    if last is None:
        return _has_opt_outs(plan, country) and bool(plan.accepted(country))
    return last.outcome != "done" or bool(_decoded_since(plan, last))


def due_vacuum(plan: Plan) -> Step | None:
    """The step, once files with old values have outlived the retention."""
    limit = dt.datetime.now(dt.UTC) - dt.timedelta(hours=plan.settings.vacuum_after_hours)
    vacuumed = max((int(entry.inputs) for entry in plan.ledger.done("vacuum", None)), default=0)
    expired = [
        str(entry.sequence)
        for entry in plan.ledger.entries
        if entry.stage == _STAGE and entry.sequence > vacuumed and entry.details.get("hid_values")
        if entry.recorded_at and entry.recorded_at <= limit
    ]
    return Step(stage="vacuum", inputs=expired[-1], fingerprint=expired[-1]) if expired else None


def vacuum_if_due(session: WriteSession) -> None:
    if step := due_vacuum(session.plan):
        from registry_lakehouse.privacy.opt_outs import vacuum_masked_tables

        session.attempt(step, partial(vacuum_masked_tables, session))


def _apply(session: WriteSession, history: History, loading: dt.date | None) -> None:
    from registry_lakehouse.privacy.opt_outs import has_any_opt_out, list_and_mask

    plan, country = session.plan, history.country
    step = _masking_step(country)
    last = plan.ledger.last(step)
    if last is None and not _has_opt_outs(plan, country) and not has_any_opt_out(history):
        return
    decoded = _decoded_since(plan, last) if last and last.outcome == "done" else None
    dates = [loading, *(entry.snapshot_date for entry in plan.accepted(country))]
    # Without the run's id: this is part of another step, whose cost already counts it.
    replace(session, run_id=None).attempt(
        step, partial(list_and_mask, session, history, {d for d in dates if d}, decoded)
    )


def _masking_step(country: str) -> Step:
    return Step(stage=_STAGE, country_code=country, inputs="", fingerprint="")


def _has_opt_outs(plan: Plan, country: str) -> bool:
    return plan.contracts.register(country).source in WITHHELD


def _decoded_since(plan: Plan, masking: Entry) -> list[str]:
    """The snapshots, early enough for the list to reach, that bronze has since been given."""
    return [
        str(entry.snapshot)
        for entry in plan.ledger.latest("bronze")
        if entry.country_code == masking.country_code
        and entry.sequence > masking.sequence
        and entry.outcome not in ("blocked", "withdrawn")
        and str(entry.snapshot_date) <= masking.details.get("until", "")
    ]
