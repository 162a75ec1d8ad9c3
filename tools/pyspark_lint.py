"""Finds PySpark code that works on a laptop and fails, or costs money, on serverless compute.

    python -m tools.pyspark_lint PATH...

Functions and classes that are imported by name are left to ruff's TID251, in pyproject.toml.
An exemption stands on the offending line or the line above, and gives its reason:

    # pyspark-lint: allow collect: one row a country
"""

import ast
import io
import re
import sys
import tokenize
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

RULES = {
    "cast": "In ANSI mode one bad value fails the run. Use try_cast.",
    "throwing-function": "In ANSI mode one bad value fails the run. Use the try_ function.",
    "python-udf": "Python evaluation is slow and billed. Use native expressions.",
    "collect": "This holds every row on the driver. Use lake.results.",
    "cache": "Serverless compute cannot cache. Use Staging.checkpoint.",
    "jvm": "Spark Connect has no RDDs, SparkContext or JVM. Use the DataFrame API.",
    "cross-join": "This multiplies rows. Join on a key.",
    "infer-schema": "Inference reads the data twice, and types change with it. Give the schema.",
    "with-column-loop": "Each call adds a projection to the plan. Use one withColumns or select.",
    "bucket": "A bucket's name belongs in the settings.",
}

_METHODS = {
    "python-udf": "mapInPandas mapInArrow applyInPandas applyInArrow foreach foreachPartition",
    "collect": "collect toPandas toArrow toLocalIterator",
    "cache": "cache persist checkpoint localCheckpoint cacheTable",
    "cross-join": "crossJoin",
}
_ATTRIBUTES = {
    "python-udf": "udf udtf",
    "jvm": "rdd sparkContext _sc _jvm _jsc _jdf _jc _jsparkSession _gateway",
}
_SQL = {
    "cast": r"\bcast\s*\(|::\s*(\w*int|integer|long|double|float|decimal|boolean|date|timestamp)\b",
    "throwing-function": r"\b(to_date|to_timestamp|element_at)\s*\(",
    "cache": r"\bcache\s+(lazy\s+)?table\b",
    "cross-join": r"\bcross\s+join\b",
    "infer-schema": r"\binferSchema\W+true",
}
# Messages spell a root as s3://bucket/prefix.
_BUCKET_URL = re.compile(r"\b(s3[an]?|gs|abfss?)://(?!bucket(?![\w.-]))[a-z0-9]")
_MARK = re.compile(r"#\s*pyspark-lint\b")
_EXEMPTION = re.compile(r"#\s*pyspark-lint: allow (?P<rule>[\w-]+): *\w")
_RUFF_EXEMPTION = re.compile(r"noqa:[A-Z0-9, ]*TID251(, *[A-Z]+[0-9]+)*(?P<reason>.*)")


@dataclass(frozen=True, order=True)
class Finding:
    line: int
    rule: str
    message: str


def lint(source: str) -> list[Finding]:
    tree = ast.parse(source)
    visitor = _Visitor(_imports(tree))
    visitor.visit(tree)
    found = visitor.found
    problems = []
    excused = set()
    for line, covered, comment in _comments(source):
        if (noqa := _RUFF_EXEMPTION.search(comment)) and not re.search(r"\w", noqa["reason"]):
            problems.append(Finding(line, "exemption", "Give the reason after the code."))
        if not _MARK.search(comment):
            continue
        if not (exemption := _EXEMPTION.search(comment)):
            problems.append(Finding(line, "exemption", "Write `pyspark-lint: allow RULE: reason`."))
        elif (covered, exemption["rule"]) in found:
            excused.add((covered, exemption["rule"]))
        else:
            message = f"Nothing here breaks {exemption['rule']}. Remove the comment."
            problems.append(Finding(line, "exemption", message))
    return sorted([*problems, *(Finding(n, rule, RULES[rule]) for n, rule in found - excused)])


def _comments(source: str) -> Iterator[tuple[int, int, str]]:
    """Each comment with its line and the line of code that it is about."""
    waiting: list[tokenize.TokenInfo] = []
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        line = token.start[0]
        if token.type == tokenize.COMMENT and token.line.lstrip().startswith("#"):
            waiting.append(token)
        elif token.type == tokenize.COMMENT:
            yield line, line, token.string
        elif token.type != tokenize.NL:
            yield from ((comment.start[0], line, comment.string) for comment in waiting)
            waiting = []


def _imports(tree: ast.AST) -> dict[str, str]:
    """The top-level package that each imported name comes from."""
    packages = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                module = (node.module or "") if isinstance(node, ast.ImportFrom) else alias.name
                packages[alias.asname or alias.name.split(".")[0]] = module.split(".")[0]
    return packages


class _Visitor(ast.NodeVisitor):
    def __init__(self, imports: dict[str, str]) -> None:
        self.found: set[tuple[int, str]] = set()
        self._imports = imports
        self._uses_pyspark = "pyspark" in imports.values()
        self._in_loop = False

    def visit_Expr(self, node: ast.Expr) -> None:
        is_docstring = isinstance(node.value, ast.Constant)
        if not is_docstring:
            self.generic_visit(node)

    def visit_Constant(self, node: ast.Constant) -> None:
        if isinstance(node.value, str):
            self._check_text(node.lineno, node.value)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> None:
        parts = (str(p.value) if isinstance(p, ast.Constant) else "{}" for p in node.values)
        self._check_text(node.lineno, "".join(parts))
        for part in node.values:
            if not isinstance(part, ast.Constant):
                self.visit(part)

    def visit_For(self, node: ast.For) -> None:
        self.visit(node.iter)
        self._visit_as_loop([*node.body, *node.orelse])

    def _visit_loop(self, node: ast.AST) -> None:
        self._visit_as_loop(list(ast.iter_child_nodes(node)))

    visit_While = visit_ListComp = visit_DictComp = visit_GeneratorExp = _visit_loop

    def visit_Attribute(self, node: ast.Attribute) -> None:
        for rule, names in _ATTRIBUTES.items():
            if node.attr in names.split() and not self._is_of_a_library(node):
                self._add(node, rule)
        self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> None:
        if isinstance(node.func, ast.Attribute) and not self._is_of_a_library(node.func):
            for rule in self._broken_by_method(node.func, node):
                self._add(node.func, rule)
        for keyword in node.keywords:
            if keyword.arg == "inferSchema" and not _is_false(keyword.value):
                self._add(keyword, "infer-schema")
            if keyword.arg == "Bucket" and _text(keyword.value):
                self._add(keyword, "bucket")
        if ast.unparse(node.func) in ("reduce", "functools.reduce"):
            self._visit_as_loop(node.args[:1])
        self.generic_visit(node)

    def _broken_by_method(self, method: ast.Attribute, call: ast.Call) -> Iterator[str]:
        name, arguments = method.attr, call.args
        keywords = {keyword.arg: keyword.value for keyword in call.keywords}
        if ast.unparse(method).endswith("staging.checkpoint"):
            return
        yield from (rule for rule, names in _METHODS.items() if name in names.split())
        if name in ("cast", "astype") and self._may_throw(method.value, arguments):
            yield "cast"
        if name in ("withColumn", "withColumns", "withColumnRenamed") and self._in_loop:
            yield "with-column-loop"
        if name == "join":
            kind = arguments[2] if len(arguments) > 2 else keywords.get("how")
            has_condition = len(arguments) > 1 or "on" in keywords
            if kind and (_text(kind) == "cross" or not has_condition):
                yield "cross-join"
        if name == "option" and len(arguments) == 2:
            key, value = arguments
            if _text(key) == "inferschema" and not _is_false(value):
                yield "infer-schema"

    def _may_throw(self, value: ast.expr, arguments: Sequence[ast.expr]) -> bool:
        # Arrow and NumPy have methods of the same names.
        if not self._uses_pyspark or any(self._is_of_a_library(a) for a in arguments):
            return False
        is_null = ast.unparse(value).split(".")[-1] == "lit(None)"
        is_to_text = bool(arguments) and _text(arguments[0]) == "string"
        return not (is_null or is_to_text)

    def _is_of_a_library(self, node: ast.expr) -> bool:
        """Whether this starts at a library that has nothing to do with Spark: `gc.collect`."""
        while isinstance(node, ast.Attribute | ast.Call):
            node = node.value if isinstance(node, ast.Attribute) else node.func
        package = self._imports.get(node.id) if isinstance(node, ast.Name) else None
        return package in ("gc", "numpy", "pyarrow", "typing")

    def _check_text(self, line: int, text: str) -> None:
        self.found |= {(line, rule) for rule, sql in _SQL.items() if re.search(sql, text, re.I)}
        if _BUCKET_URL.search(text):
            self.found.add((line, "bucket"))

    def _visit_as_loop(self, nodes: Sequence[ast.AST]) -> None:
        was_in_loop, self._in_loop = self._in_loop, True
        for node in nodes:
            self.visit(node)
        self._in_loop = was_in_loop

    def _add(self, node: ast.Attribute | ast.keyword, rule: str) -> None:
        # In a chain of calls, an attribute ends on the line that names it.
        self.found.add((node.end_lineno or node.lineno, rule))


def _text(node: ast.expr) -> str | None:
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return str(ast.literal_eval(node)).lower() if is_text else None


def _is_false(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and str(node.value).lower() == "false"


def main(arguments: Sequence[str]) -> int:
    paths = [Path(argument) for argument in arguments]
    if not paths or not all(path.exists() for path in paths):
        print("Name the Python files or folders to check. Each must exist.", file=sys.stderr)
        return 2
    files = [f for path in paths for f in (sorted(path.rglob("*.py")) if path.is_dir() else [path])]
    lines = []
    for file in files:
        try:
            findings = lint(file.read_text(encoding="utf-8-sig"))
        except SyntaxError as error:
            findings = [Finding(error.lineno or 1, "syntax", error.msg)]
        lines += [f"{file}:{found.line}: {found.rule}: {found.message}" for found in findings]
    print("\n".join(lines) or f"No PySpark findings in {len(files)} files.")
    return 1 if lines else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
