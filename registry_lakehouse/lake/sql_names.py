"""Answering to `layer.name` in SQL without registering anything in a server's catalog."""

import re
from collections.abc import Iterator, Mapping

from registry_lakehouse.lake.ddl import quoted, string
from registry_lakehouse.lake.tables import LAYERS

_COMMENT = r"--[^\r\n]*|/\*"
_TEXT = r"""[rR]'[^']*'|[rR]"[^"]*"|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_DOLLAR_TEXT = r"(?P<tag>\$\w*\$).*?(?P=tag)"
_NAME = r"`(?:[^`]|``)*`|\w+"
_TOKEN = re.compile(rf"(?P<comment>{_COMMENT})|{_TEXT}|{_DOLLAR_TEXT}|\d+\.\d*|{_NAME}|\S", re.S)
_COMMENT_MARK = re.compile(r"/\*|\*/")

# What may follow a table that has no alias.
_CLAUSE = re.compile(
    r"[),]?|anti|cluster|cross|distribute|except|full|group|having|inner|intersect|join|lateral"
    r"|left|limit|minus|natural|offset|on|order|qualify|right|select|semi|sort|union|using|where"
    r"|window"
)


def sql_tokens(query: str) -> Iterator[re.Match[str]]:
    """The words, quoted names, strings and signs of a query, without its comments."""
    at = 0
    while token := _TOKEN.search(query, at):
        at = _comment_end(query, token.start()) if token[0] == "/*" else token.end()
        if not token["comment"]:
            yield token


def _comment_end(query: str, start: int) -> int:
    """Comments nest."""
    depth = 0
    for mark in _COMMENT_MARK.finditer(query, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return len(query)


def with_engine_names(query: str, names: Mapping[str, str]) -> str:
    """The query with each `layer.name` of `names` replaced by what the engine calls it."""
    tokens = list(sql_tokens(query))
    words = [token[0].lower().strip("`") for token in tokens]
    if listing := _listing(" ".join(words), names):
        return listing
    is_query = words[:1] not in (["show"], ["describe"], ["desc"])
    # Backwards, so that earlier positions stay valid.
    for at in reversed(range(len(tokens) - 2)):
        engine_name = names.get("".join(words[at : at + 3]))
        before = words[at - 1] if at else ""
        if engine_name is None or before == ".":
            continue
        after = tokens[at + 3][0].lower() if at + 3 < len(tokens) else ""
        own_name = quoted(words[at + 2])
        if after == ".":
            engine_name = own_name
        elif is_query and not _is_among_tables(words[:at]):
            continue
        elif is_query and before != "table" and _CLAUSE.fullmatch(after):
            engine_name += f" AS {own_name}"
        query = query[: tokens[at].start()] + engine_name + query[tokens[at + 2].end() :]
    return query


def _is_among_tables(earlier: list[str]) -> bool:
    """Elsewhere `gold.town` is a column of something that the query calls `gold`."""
    if earlier[-1:] not in (["from"], ["join"], ["table"], [","], ["("]):
        return False
    depth = 0
    for word in reversed(earlier):
        depth = max(0, depth + (word == ")") - (word == "("))
        if not depth and word in ("from", "join", "table", "select", "where", "by", "having"):
            return word in ("from", "join", "table")
    return False


def _listing(statement: str, names: Mapping[str, str]) -> str | None:
    """SHOW lists this lake, not whatever else the server holds."""
    if re.fullmatch(r"show (databases|schemas|namespaces)", statement):
        layers = [layer for layer in LAYERS if any(n.startswith(f"{layer}.") for n in names)]
        return _rows("namespace", [[layer] for layer in layers])
    if shown := re.fullmatch(rf"show tables(?: (?:in|from) ({'|'.join(LAYERS)}))?", statement):
        tables = [name.split(".") for name in names]
        return _rows("namespace, tableName", [t for t in tables if shown[1] in (None, t[0])])
    return None


def _rows(columns: str, rows: list[list[str]]) -> str:
    listed = rows or [[""] * len(columns.split(","))]
    values = ", ".join(f"({', '.join(map(string, row))})" for row in listed)
    return f"SELECT * FROM VALUES {values} AS listing({columns}) LIMIT {len(rows)}"
