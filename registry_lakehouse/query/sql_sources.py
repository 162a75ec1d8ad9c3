"""Refuse SQL that reads anything but the current state of the lake's tables.

Replaced files and landing still hold what has been masked since, such as an opted-out address.
This works on tokens because sqlglot rejects valid Spark SQL, such as `TABLE t`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NoReturn

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.lake.sql_names import sql_tokens
from registry_lakehouse.lake.tables import LAYERS

# The table functions that make rows from their arguments alone.
_GENERATOR = re.compile(
    r"(explode|posexplode|inline|variant_explode)(_outer)?"
    r"|range|stack|json_tuple|unnest|generate_series|collations|sql_keywords"
)
_CALLS_JAVA = ("reflect", "try_reflect", "java_method")
_CLOCKS = ("version", "system_version", "timestamp", "system_time")
# Between their brackets, FROM introduces no table.
_FROM_FUNCTIONS = ("extract", "overlay", "substr", "substring", "trim")
_ENDS_TABLES = re.compile(
    r"select|with|where|group|having|window|qualify|order|sort|cluster|distribute|limit"
)
_NAME = re.compile(r"`.*`|\w+", re.S)
_TRIPLE_QUOTED = re.compile(r"""[rR]?(['"])\1\1.*?\1\1\1""", re.S)
_TEXT = re.compile(r"""(r?['"]|\$).*""", re.S)


@dataclass
class _Brackets:
    """Where the scan stands within one pair of brackets."""

    function: str = ""
    clause: str = ""  # `from`, `values`, or empty for any other


def check_sources(query: str) -> None:
    tokens = list(sql_tokens(query))
    if any(_TRIPLE_QUOTED.match(query, token.start()) for token in tokens):
        raise LakehouseError(
            "Engines differ on where a string in triple quotes ends. Use single quotes, and "
            "write one within the string as \\'."
        )
    words = ["", "", *(token[0].lower() for token in tokens), "", "", ""]
    for at, word in enumerate(words[:-3]):
        following = words[at + 1 : at + 3]
        if word in _CLOCKS and following == ["as", "of"]:
            _refuse(f"{word.upper()} AS OF")
        if word == "changes" and following[0] == "from" and following[1] in _CLOCKS:
            _refuse("CHANGES FROM")
        if word == "@":
            _refuse("a version after @")
        if word == "with" and following[0] == "(":
            _refuse("a table with options")
        if word.strip("`") in _CALLS_JAVA and following[0] == "(":
            _refuse(f"{word}()")
    for at in _source_places(words):
        _check_source(words, at)


def _source_places(words: list[str]) -> Iterator[int]:
    """The place of the first word of each table, file or table function that is read."""
    stack, is_expected = [_Brackets()], False
    for at, word in enumerate(words[2:-3], 2):
        here, before, was_expected, is_expected = stack[-1], words[at - 1], is_expected, False
        if before == "." and _NAME.fullmatch(word):
            continue
        if word == "(":
            stack.append(_Brackets(before, "from" if was_expected else ""))
            is_expected = was_expected
        elif word == ")":
            stack = stack[:-1] or stack
        elif word == "from":
            is_comparison = before == "distinct" and words[at - 2] in ("is", "not")
            if not is_comparison and here.function not in _FROM_FUNCTIONS:
                here.clause, is_expected = "from", True
        elif word == "join":
            here.clause, is_expected = "from", True
        elif word == "table" or (was_expected and word == "lateral"):
            is_expected = True
        elif word == ",":
            is_expected = here.clause == "from"
        elif was_expected and word == "values":
            here.clause = "values"
        elif _ENDS_TABLES.fullmatch(word) or (before, word) == ("|", ">"):
            # Spark lets a keyword be an alias.
            if before != "as" and words[at + 1] != ",":
                here.clause = ""
        elif was_expected:
            yield at
        elif here.clause == "values" and _NAME.fullmatch(word) and before not in (",", "values"):
            # The alias, after which a comma starts another table and not another row.
            here.clause = "values" if word[0].isdigit() else "from"


def _check_source(words: list[str], start: int) -> None:
    end = start + 1
    while words[end] == ".":
        end += 2
    written = "".join(words[start:end])
    parts = [word.strip("`") for word in words[start:end:2]]
    if words[end] == "(":
        if written == "identifier" and words[end + 2] == ")" and _TEXT.match(words[end + 1]):
            parts = words[end + 1][1:-1].split(".")
        elif _GENERATOR.fullmatch(".".join(parts)):
            return
        else:
            _refuse(f"{written}()")
    is_path = _TEXT.match(written) or re.search(r"[/\\.:@]", parts[-1])
    if is_path or (len(parts) > 1 and parts[-2] not in LAYERS):
        _refuse(written)


def _refuse(what: str) -> NoReturn:
    raise LakehouseError(
        f"`sql` does not read {what}. It reads only the tables in {', '.join(LAYERS)} as they are "
        "now, since older files can hold what has been masked since. SHOW TABLES lists them. For "
        "an earlier day, filter silver.company by valid_from and valid_to."
    )
