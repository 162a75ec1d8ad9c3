"""Read what the planner needs from a lake."""

from registry_lakehouse.planning.plan import Plan
from registry_lakehouse.settings import Settings


def read_plan(settings: Settings) -> Plan:
    return Plan(settings)
