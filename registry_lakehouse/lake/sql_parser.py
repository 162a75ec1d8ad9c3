"""Parse a user's SQL with sqlglot. It is slow to import, so import this only where SQL is given.

The engine gets the user's own text and never sqlglot's rendering, which rewrites functions.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from sqlglot import exp
from sqlglot.dialects.spark import Spark
from sqlglot.errors import ParseError
from sqlglot.tokenizer_core import Token, TokenType

_CATALOG_VERBS = (TokenType.SHOW, TokenType.DESCRIBE, TokenType.DESC)
_QUERY_STARTS = (
    TokenType.L_PAREN,
    TokenType.SELECT,
    TokenType.WITH,
    TokenType.VALUES,
    TokenType.TABLE,
    TokenType.FROM,
)
_QUOTED = (TokenType.IDENTIFIER, TokenType.STRING)
_SELECT_ALL = ((TokenType.SELECT, "SELECT"), (TokenType.STAR, "*"), (TokenType.FROM, "FROM"))


class _Tokenizer(Spark.Tokenizer):
    # Otherwise all that follows SHOW is one token.
    COMMANDS = set()  # noqa: RUF012


class _Parser(Spark.Parser):  # type: ignore[misc, valid-type]
    # Each call then keeps its name and all its arguments, whichever engine defines it.
    FUNCTIONS = {}  # type: ignore[var-annotated]  # noqa: RUF012


@dataclass(frozen=True)
class Statement:
    """One statement as sqlglot's tokens, without its comments and hints."""

    text: str
    tokens: list[Token]

    @classmethod
    def of(cls, text: str) -> "Statement":
        tokens = [t for t in _Tokenizer("spark").tokenize(text) if t.token_type != TokenType.HINT]
        while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
            tokens.pop()
        return cls(text, tokens)

    @property
    def is_query(self) -> bool:
        return any(token.token_type in _QUERY_STARTS for token in self.tokens[:1])

    @property
    def is_about_catalog(self) -> bool:
        return any(token.token_type in _CATALOG_VERBS for token in self.tokens[:1])

    @property
    def bare_text(self) -> str:
        """The text with spaces in place of all that is not a token."""
        bare = ""
        for token in self.tokens:
            bare = bare.ljust(token.start) + self.text[max(len(bare), token.start) : token.end + 1]
        return bare

    def trees(self) -> list[exp.Expr]:
        """The query's syntax tree, or for SHOW and DESCRIBE a table for each name."""
        parser = _Parser(dialect="spark")
        tokens = self.tokens
        if self.is_about_catalog:
            kinds = [token.token_type for token in tokens]
            if TokenType.SELECT not in kinds:
                # sqlglot knows few of their forms, but they are only words and names.
                return [parser.parse_into(exp.Table, name, self.text)[0] for name in _names(tokens)]
            tokens = tokens[2 if tokens[1].text.lower() == "query" else 1 :]
        return [tree for tree in parser.parse(list(_with_selects(tokens)), self.text) if tree]


def _with_selects(tokens: list[Token]) -> Iterator[Token]:
    """Spell `TABLE t`, which sqlglot does not parse, as `SELECT * FROM t`."""
    for token, following in pairwise([*tokens, tokens[-1]]):
        if token.token_type == TokenType.TABLE and following.token_type in (
            TokenType.VAR,
            *_QUOTED,
        ):
            for kind, text in _SELECT_ALL:
                yield Token(kind, text, token.line, token.col, token.start, token.end)
        else:
            yield token


def _names(tokens: list[Token]) -> list[list[Token]]:
    """The dotted or quoted names in a SHOW or DESCRIBE statement."""
    runs = [[tokens[0]]]
    for before, token in pairwise(tokens):
        if TokenType.DOT in (before.token_type, token.token_type):
            runs[-1].append(token)
        elif token.token_type not in _QUOTED and not token.text[0].isalpha():
            raise ParseError(f"Unexpected {token.text}")
        elif (before.token_type, token.token_type) != (TokenType.LIKE, TokenType.STRING):
            runs.append([token])
    return [run for run in runs if len(run) > 1 or run[0].token_type in _QUOTED]
