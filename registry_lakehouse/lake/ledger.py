"""The ledger: what has been processed, from which inputs, and how it ended."""

import datetime as dt
import json
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Literal

from upath import UPath

from registry_lakehouse.lake.ops import read_rows, write_rows
from registry_lakehouse.lake.tables import COUNTRY_CODE, MONTH, Column, Table

LEDGER = Table(
    "ops",
    "ledger",
    "One row for every attempt at a step. Rows are only ever added.",
    (
        Column("sequence", "bigint", "The order of the entries."),
        Column(
            "stage",
            "string",
            "The step's stage, or an operator's `approval`, `restore` or `withdrawal`.",
        ),
        COUNTRY_CODE,
        MONTH,
        Column("source", "string", "The source, for steps that take one snapshot."),
        Column("snapshot_date", "date", "That snapshot's date."),
        Column("snapshot", "string", "That snapshot's date and hash."),
        Column("inputs", "string", "A hash of the data that went in."),
        Column("fingerprint", "string", "A hash of the inputs, the contract and the versions."),
        Column(
            "outcome",
            "string",
            "`started`, `done`, `blocked` by its input, `failed`, or `withdrawn` when a restore, "
            "a withdrawal or retention took the result away.",
        ),
        Column("message", "string", "Why it was blocked, failed or withdrawn."),
        Column("rows", "bigint", "Rows that came out."),
        Column("bytes", "bigint", "Published bytes behind the step. For the site, its own size."),
        Column("seconds", "double", "How long it took."),
        Column("details", "string", "The stage's own counts, as JSON."),
        Column("run_id", "string", "The Dagster run."),
        Column("recorded_at", "timestamp", "When it ended."),
    ),
)

Outcome = Literal["started", "done", "blocked", "failed", "withdrawn"]


@dataclass(frozen=True, kw_only=True)
class Step:
    """A unit of work. It is up to date when the ledger holds its fingerprint."""

    stage: str
    country_code: str | None = None
    month: dt.date | None = None
    source: str | None = None
    snapshot_date: dt.date | None = None
    snapshot: str | None = None
    inputs: str
    fingerprint: str

    @property
    def subject(self) -> tuple[object, ...]:
        """What the step is about, whichever file or code it was tried with."""
        return self.stage, self.country_code, self.source, self.snapshot_date or self.month

    def ended(self, outcome: Outcome, **facts: Any) -> "Entry":
        step = {column.name: getattr(self, column.name) for column in fields(Step)}
        return Entry(**step, outcome=outcome, **facts)


@dataclass(frozen=True, kw_only=True)
class Entry(Step):
    outcome: Outcome
    message: str | None = None
    rows: int | None = None
    bytes: int | None = None
    seconds: float | None = None
    details: dict[str, Any] = field(default_factory=dict, hash=False)
    run_id: str | None = None
    sequence: int = 0
    recorded_at: dt.datetime | None = None

    @property
    def is_final(self) -> bool:
        """Whether the same attempt would end the same way."""
        return self.outcome in ("done", "blocked")

    @property
    def side_snapshots(self) -> dict[str, str]:
        """The side files that went into this load, as snapshot ids by source."""
        return dict(self.details.get("side_files", {}))

    @property
    def snapshots(self) -> dict[str, str]:
        """All files that went into this load, as snapshot ids by source."""
        return {str(self.source): str(self.snapshot), **self.side_snapshots}


class LedgerEntries:
    """A ledger in memory, indexed for the planner's questions."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._last: dict[tuple[object, ...], Entry] = {}
        self._last_final: dict[tuple[object, ...], Entry] = {}
        self._ever_done: dict[tuple[object, ...], Entry] = {}
        # By stage and country first, since planning asks for those once a month of history.
        self._last_done: dict[tuple[object, ...], dict[tuple[object, ...], Entry]] = {}

    def last(self, step: Step) -> Entry | None:
        return self._last.get(step.subject)

    def last_final(self, step: Step) -> Entry | None:
        return self._last_final.get(step.subject)

    def last_done(self, step: Step) -> Entry | None:
        return self._last_done.get(step.subject[:2], {}).get(step.subject)

    def ever_done(self, step: Step) -> Entry | None:
        """The last result for the step's subject, even if it was withdrawn since."""
        return self._ever_done.get(step.subject)

    def done(self, stage: str, country: str | None) -> list[Entry]:
        """Each subject's last result unless it was withdrawn, oldest snapshot or month first."""
        found = self._last_done.get((stage, country), {}).values()
        return sorted(found, key=lambda entry: entry.snapshot_date or entry.month or dt.date.min)

    def latest(self, stage: str) -> list[Entry]:
        """The last entry for each of the stage's subjects, however it ended."""
        return [entry for entry in self._last.values() if entry.stage == stage]

    def record(self, *entries: Entry) -> list[Entry]:
        """Store the entries in one commit."""
        first = self.entries[-1].sequence + 1 if self.entries else 1
        now = dt.datetime.now(dt.UTC)
        numbered = [replace(e, sequence=n, recorded_at=now) for n, e in enumerate(entries, first)]
        self._store(numbered)
        for entry in numbered:
            self._remember(entry)
        return numbered

    def _store(self, entries: list[Entry]) -> None:
        """In memory there is nowhere to store them."""

    def _remember(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._last[entry.subject] = entry
        # Work that is due again after a withdrawal must not look like its first attempt.
        if entry.is_final or entry.outcome == "withdrawn":
            self._last_final[entry.subject] = entry
        if entry.outcome == "withdrawn":
            self._last_done.get(entry.subject[:2], {}).pop(entry.subject, None)
        if entry.outcome == "done":
            self._ever_done[entry.subject] = entry
            self._last_done.setdefault(entry.subject[:2], {})[entry.subject] = entry


class Ledger(LedgerEntries):
    """A lake's entries as of opening, and those recorded since. Record under the writer lock."""

    def __init__(self, root: UPath) -> None:
        super().__init__()
        self._root = root
        for row in sorted(read_rows(root, LEDGER), key=lambda row: row["sequence"]):
            self._remember(Entry(**row | {"details": json.loads(row["details"])}))

    def _store(self, entries: list[Entry]) -> None:
        rows = [asdict(entry) | {"details": json.dumps(entry.details)} for entry in entries]
        write_rows(self._root, LEDGER, rows)
