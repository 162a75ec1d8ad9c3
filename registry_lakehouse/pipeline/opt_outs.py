"""Applying opt-outs to a country's stored rows."""

from __future__ import annotations

import datetime as dt
from typing import TYPE_CHECKING

from registry_lakehouse.erasure.opt_outs import mask_new_opt_outs
from registry_lakehouse.pipeline.catalog import monthly_tables
from registry_lakehouse.silver.history import History

if TYPE_CHECKING:
    from registry_lakehouse.pipeline.work import Work


def apply_opt_outs(work: Work, history: History) -> None:
    """Mask what opted-out units showed before. Call it after every change to `history`."""
    mask_new_opt_outs(history, dt.date.min, monthly_tables(work.plan.contracts))
