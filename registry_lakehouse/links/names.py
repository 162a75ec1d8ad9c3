"""Normalise company names, so that they can be compared across registers."""

import string
from collections.abc import Iterable
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.contracts import Contract
from registry_lakehouse.silver.text import UNACCENTED, as_column, extracted

_SPELLED = {"æ": "ae", "œ": "oe", "ß": "ss"}
_DROPPED = ".'’"
# The block of every name whose first word may change when it is normalised.
_ANY = "*"


def folded(text: Column | str) -> Column:
    """Lower-case words without accents or punctuation."""
    accented, bases = "".join(UNACCENTED), "".join(UNACCENTED.values())
    plain = F.translate(F.lower(text), accented + _DROPPED, bases)
    for letter, spelling in _SPELLED.items():
        plain = F.replace(plain, F.lit(letter), F.lit(spelling))
    return F.trim(F.regexp_replace(plain, r"[^\p{L}\p{N}]+", " "))


def compact(text: Column | str) -> Column:
    return F.replace(folded(text), F.lit(" "), F.lit(""))


@dataclass(frozen=True)
class NameRules:
    forms: tuple[str, ...]
    branch_words: tuple[str, ...]

    @classmethod
    def of(cls, registers: Iterable[Contract]) -> "NameRules":
        rules = [register.links for register in registers]
        forms = {form for rule in rules for spelled in rule.forms.values() for form in spelled}
        words = {word for rule in rules for word in rule.branch_words}
        return cls(tuple(sorted(forms)), tuple(sorted(words)))

    def with_key(self, rows: DataFrame) -> DataFrame:
        """Adds `name_key`, and `name_form`: the legal form that was taken from the name's end."""
        form = _any_of(self.forms)
        words = F.replace(folded("company_name"), F.lit(" and "), F.lit(" "))
        named = rows.withColumn(
            "words", F.regexp_replace(words, f"( {_any_of(self.branch_words)})+$", "")
        )
        key = F.regexp_replace(F.regexp_replace("words", f" {form}$", ""), f"^(the|{form}) ", "")
        return named.withColumns(
            {
                # Never null, or Spark would work it out for every row just to filter on that.
                "name_key": F.coalesce(key, F.lit("")),
                "name_form": F.coalesce(
                    extracted("words", f" {form}$"), extracted("words", f"^{form} ")
                ),
            }
        ).drop("words")

    def block(self, name: Column | str) -> Column:
        """A name's blocking key: its first word, unless normalising could change that."""
        first = F.lower(F.substring_index(as_column(name), " ", 1))
        is_plain = F.btrim(first, F.lit(string.ascii_lowercase + string.digits)) == ""
        leading = sorted({"the", *(form.split()[0] for form in self.forms)})
        return F.when(is_plain & ~first.isin(leading), first).otherwise(_ANY)

    @staticmethod
    def blocks(key: Column | str) -> Column:
        return F.array(F.substring_index(key, " ", 1), F.lit(_ANY))


def _any_of(phrases: Iterable[str]) -> str:
    # A folded name holds no `#`, so that is the pattern for an empty list.
    return f"({'|'.join(phrases) or '#'})"
