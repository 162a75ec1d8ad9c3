"""Count activity and jobs where the work is done."""

from dataclasses import replace

from pyspark.sql import functions as F

from registry_lakehouse.gold.columns import is_active
from registry_lakehouse.gold.gold_table import GoldInputs


def at_workplaces(inputs: GoldInputs) -> GoldInputs:
    """Replace each active company by its open workplaces, if it has any."""
    if inputs.workplaces is None:
        return inputs
    companies, workplaces = (
        inputs.companies.where(is_active()),
        inputs.workplaces.where(is_active()),
    )
    # A workplace stands for its owner, so it counts only where the owner would.
    counted = workplaces.join(
        companies.select(F.col("business_id").alias("legal_entity_id")),
        "legal_entity_id",
        "left_semi",
    )
    without = companies.join(
        workplaces.select(F.col("legal_entity_id").alias("business_id")), "business_id", "left_anti"
    )
    return replace(inputs, companies=counted.unionByName(without), workplaces=None)
