"""Counting activity and jobs where the work is done."""

from dataclasses import replace

from pyspark.sql import functions as F

from registry_lakehouse.gold.counts import is_active
from registry_lakehouse.gold.gold_table import GoldInputs


def at_workplaces(month: GoldInputs) -> GoldInputs:
    """The month with each active company replaced by its open workplaces, if it has any."""
    if month.workplaces is None:
        return month
    companies, workplaces = month.companies.where(is_active()), month.workplaces.where(is_active())
    # A workplace stands for its owner, so it counts only where the owner would.
    counted = workplaces.join(
        companies.select(F.col("business_id").alias("legal_entity_id")),
        "legal_entity_id",
        "left_semi",
    )
    without = companies.join(
        workplaces.select(F.col("legal_entity_id").alias("business_id")), "business_id", "left_anti"
    )
    return replace(month, companies=counted.unionByName(without), workplaces=None)
