"""Finish what killed commands, erasures and opt-outs have left to do, if anything."""

from registry_lakehouse.lake_state import read_plan
from registry_lakehouse.privacy.erasure_status import is_anything_due
from registry_lakehouse.settings import Settings


def finish_pending_work(settings: Settings) -> bool:
    """Returns whether there was anything to finish."""
    plan = read_plan(settings)
    if not (plan.unfinished_operations() or is_anything_due(plan)):
        return False
    # These import the engine, which a `run` with nothing to do should not wait for.
    from registry_lakehouse.operations.recovery import writing
    from registry_lakehouse.privacy.enforce import enforce_all

    with writing(settings) as session:
        enforce_all(session)
    return True
