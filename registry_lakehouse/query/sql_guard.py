"""Refuse SQL that writes, or that reads anything but the current state of the lake's tables.

Replaced files and landing still hold what has been masked since, such as an opted-out address.
"""

import re
from itertools import pairwise
from typing import NoReturn

from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import TokenType

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.lake.sql_parser import Statement
from registry_lakehouse.lake.tables import LAYERS

# The table functions that make rows from their arguments alone.
_GENERATOR = re.compile(
    r"(explode|posexplode|inline|variant_explode)(_outer)?"
    r"|range|stack|json_tuple|unnest|generate_series|collations|sql_keywords"
)
_CALLS_JAVA = ("reflect", "try_reflect", "java_method")
_PATH_SIGN = re.compile(r"[/\\.:@]")
# What an engine may read otherwise than sqlglot does, by how it starts.
_UNCHECKABLE = {
    r"""[rR]?(['"])\1\1.*?\1\1\1""": "a string in triple quotes",
    r"""[uU]&['"]""": "a string after U&",
    r"\$": "a string or variable after $",
    r"@": "a version after @",
    r"\|>": "the pipe operator",
}
_ONLY_READS = "`sql` only reads. Give one SELECT, SHOW or DESCRIBE statement."
_WHAT_IS_READ = (
    f"It reads only the tables in {', '.join(LAYERS)} as they are now, since older files can hold "
    "what has been masked since. SHOW TABLES lists them. For an earlier day, filter "
    "silver.company by valid_from and valid_to."
)


def checked_statement(query: str) -> Statement:
    """Only its `bare_text` is safe to run, since engines differ on where a comment ends."""
    try:
        statement = Statement.of(query)
        _check_tokens(statement)
        trees = statement.trees()
    except (SqlglotError, RecursionError) as error:
        raise LakehouseError(
            f"`sql` cannot parse this statement{_place(error)}, and runs only what it can check. "
            f"{_WHAT_IS_READ}"
        ) from None
    for tree in trees:
        is_read = isinstance(tree, exp.Query | exp.Values | exp.Table)
        if not is_read or tree.find(exp.DML, exp.DDL, exp.Into, exp.Command):
            raise LakehouseError(_ONLY_READS)
        for node in tree.walk():
            _check_node(node, query)
    return statement


def _check_tokens(statement: Statement) -> None:
    is_one = all(token.token_type != TokenType.SEMICOLON for token in statement.tokens)
    if not (is_one and (statement.is_query or statement.is_about_catalog)):
        raise LakehouseError(_ONLY_READS)
    for token, following in pairwise(statement.tokens):
        if token.text.lower() in _CALLS_JAVA and following.token_type == TokenType.L_PAREN:
            _refuse(f"{token.text}()")
    for token in statement.tokens:
        for start, what in _UNCHECKABLE.items():
            if re.compile(start, re.S).match(statement.text, token.start):
                _refuse(what)
        # An engine may read `1from` as two words.
        if token.token_type == TokenType.VAR and token.text[0].isdigit():
            _refuse(f"the name {token.text} without backticks")


def _check_node(node: exp.Expr, query: str) -> None:
    if isinstance(node, exp.Version):
        _refuse(f"{node.name} AS OF")
    elif isinstance(node, exp.QueryTransform):
        _refuse("a script's output")
    elif isinstance(node, exp.Table | exp.Lateral):
        _check_source(node, query)
    elif _function(node) == "identifier" and not isinstance(node.parent, exp.Table):
        # It can spell any function's name.
        _refuse("IDENTIFIER() outside FROM")


def _check_source(source: exp.Table | exp.Lateral, query: str) -> None:
    read = source.this
    if isinstance(read, exp.Subquery | exp.Unnest):
        return
    if source.args.get("hints"):
        _refuse("a table with options")
    if isinstance(source, exp.Table) and isinstance(read, exp.Identifier):
        is_string = query[read.meta["start"]] in "'\""
        is_allowed = not is_string and _is_table_name([part.name for part in source.parts])
    elif _function(read) == "identifier":
        names = [argument.name.split(".") for argument in read.expressions if argument.is_string]
        is_allowed = len(read.expressions) == len(names) == 1 and _is_table_name(names[0])
    else:
        is_allowed = bool(_GENERATOR.fullmatch(_function(read))) and not source.args.get("db")
    if not is_allowed:
        parts = source.parts if isinstance(source, exp.Table) else [read]
        _refuse(".".join(part.sql("spark") for part in parts))


def _is_table_name(parts: list[str]) -> bool:
    """Whether it names a layer's table or a WITH clause, and not a file."""
    is_in_layer = len(parts) == 1 or parts[-2].lower() in LAYERS
    return is_in_layer and not any(map(_PATH_SIGN.search, parts))


def _function(node: exp.Expr) -> str:
    return node.name.lower() if isinstance(node, exp.Anonymous) else ""


def _place(error: Exception) -> str:
    found = error.errors if isinstance(error, ParseError) else []
    return f" at {found[0]['highlight']!r} in line {found[0]['line']}" if found else ""


def _refuse(what: str) -> NoReturn:
    raise LakehouseError(f"`sql` does not read {what}. {_WHAT_IS_READ}")
