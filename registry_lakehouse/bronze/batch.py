"""The batch of rows that every reader yields."""

from dataclasses import dataclass, field

import pyarrow as pa


@dataclass(frozen=True)
class CorruptRecord:
    row: int  # its place in the batch, where every value but a readable id is null
    line: int
    reason: str
    text: bytes


@dataclass(frozen=True)
class Batch:
    """Consecutive records of one file, as text under bronze's column names."""

    rows: pa.Table
    corrupt: list[CorruptRecord] = field(default_factory=list)
    blank: int = 0
