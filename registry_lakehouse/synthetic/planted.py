"""The structure that the generator plants, for tests to find again."""

from typing import NamedTuple

import numpy as np

from registry_lakehouse.synthetic.activities import ACTIVITIES

# In every natural person's name and street, and nowhere else.
PERSON_MARKER = "PRIVATUS"

# Of each case in a profile's `cases`, at production size and at least from the demo's scale up.
COPIES_OF_A_CASE = 2000
DEMO_COPIES_OF_A_CASE = 10

FISHING_CLASSES = ("03.11", "03.12", "03.21", "03.22")
IS_FISHING = np.array([activity.rev2 in FISHING_CLASSES for activity in ACTIVITIES])
FISHING_SHARE_IN_THOSE_TOWNS = 0.85


class Risk(NamedTuple):
    yearly_closure_rate: float
    distressed_share: float


# By NACE Rev. 2.1 section.
SECTION_RISK = {
    "A": Risk(0.05, 0.015),
    "B": Risk(0.07, 0.04),
    "C": Risk(0.08, 0.05),
    "D": Risk(0.04, 0.02),
    "E": Risk(0.07, 0.04),
    "F": Risk(0.13, 0.11),
    "G": Risk(0.12, 0.07),
    "H": Risk(0.15, 0.09),
    "I": Risk(0.19, 0.14),
    "J": Risk(0.11, 0.05),
    "K": Risk(0.11, 0.04),
    "L": Risk(0.06, 0.03),
    "M": Risk(0.04, 0.02),
    "N": Risk(0.09, 0.04),
    "O": Risk(0.13, 0.08),
    "P": Risk(0.02, 0.005),
    "Q": Risk(0.08, 0.03),
    "R": Risk(0.05, 0.015),
    "S": Risk(0.09, 0.04),
    "T": Risk(0.10, 0.05),
    "U": Risk(0.10, 0.02),
    "V": Risk(0.03, 0.005),
}

# Shares of a register in one month. Closures follow SECTION_RISK.
MONTHLY_CHURN = {
    "new": 0.007,
    "renamed": 0.001,
    "moved": 0.002,
    "activity": 0.001,
    "status": 0.001,
    "missing_for_a_month": 0.0004,
}
