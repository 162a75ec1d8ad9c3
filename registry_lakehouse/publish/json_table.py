"""A published table, which is `columns` and `rows`, and helpers for ordering its rows."""

from collections.abc import Iterable, Sequence
from typing import Any

from registry_lakehouse.publish.disclosure import Row

Document = dict[str, Any]


def json_table(columns: Sequence[str], rows: Iterable[Row]) -> Document:
    """Keep only the named columns, so that no exact count is published by accident."""
    return {"columns": list(columns), "rows": [[row[name] for name in columns] for row in rows]}


def grouped(rows: Iterable[Row], *columns: str) -> dict[tuple[Any, ...], list[Row]]:
    """Group the rows by these columns, in the order of their values, nulls last."""
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[name] for name in columns), []).append(row)
    return {key: groups[key] for key in sorted(groups, key=lambda k: [(v is None, v) for v in k])}


def number_or_zero(figure: object) -> float:
    """A published figure as a sort key. An order by exact figures would give them away."""
    return figure if isinstance(figure, int | float) else 0
