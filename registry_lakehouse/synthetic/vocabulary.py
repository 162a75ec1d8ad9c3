"""Invented names of companies, streets and people."""

from itertools import product

import pyarrow as pa

from registry_lakehouse.synthetic.columns import Column, concat, pick
from registry_lakehouse.synthetic.draws import Numbers
from registry_lakehouse.synthetic.planted import PERSON_MARKER


def _spell(*choices: str) -> Column:
    return pa.array(sorted("".join(parts) for parts in product(*map(str.split, choices))))


# All sorted, and heads equally long, so that names sort as their codes do.
_HEADS = _spell("B D F G H J K L M N P R S T V Z", "a e i o u", "l m n r s v")
_TAILS = _spell("b d l m n r t v", "a e i o", "l n r v", "a en ia is o on or um")
_TRADES = _spell(
    "Alfa Atelier Atlas Aurora Capital Central Consult Delta Design Digital Express Forma Global "
    "Group Holding Invest Lab Logistic Media Meridian Nord Nova Partner Prima Pro Projekt Service "
    "Studio System Terra Trade Vector"
)
_GIVEN_NAMES = _spell("AL EL IL OL", "AV EM IN OR", "A E O IS")

WORDS = len(_HEADS) * len(_TAILS)
COMPANY_NAMES = WORDS * len(_TRADES)


def word(codes: Numbers) -> Column:
    return concat(pick(_HEADS, codes // len(_TAILS)), pick(_TAILS, codes % len(_TAILS)))


def company_name(codes: Numbers) -> Column:
    return concat(word(codes // len(_TRADES)), " ", pick(_TRADES, codes % len(_TRADES)))


def surname(codes: Numbers) -> Column:
    return concat(word(codes // len(_TRADES)), f"-{PERSON_MARKER}")


def given_name(codes: Numbers) -> Column:
    return pick(_GIVEN_NAMES, codes % len(_GIVEN_NAMES))
