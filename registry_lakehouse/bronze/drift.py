"""Check a file's columns against its contract, in messages that quote no values."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from registry_lakehouse.bronze import limits
from registry_lakehouse.bronze.columns import column_name, data_columns
from registry_lakehouse.bronze.tables import LINEAGE
from registry_lakehouse.contracts import Contract, Contracts
from registry_lakehouse.errors import RefusedError

# Before the number of a column that bronze does not keep. No column's own name has a space.
DROPPED = "dropped "


def known_names(contract: Contract) -> dict[str, str]:
    """The contract's columns by `name_key`."""
    known = {name_key(column): column for column in contract.layout.columns}
    # R puts an X before a name that starts with an underscore or a space, and spells out a BOM.
    return {r + key: column for r in ("x", "xufeff", "") for key, column in known.items()}


def name_key(name: str) -> str:
    """Normalise a name, so that `RegAddress.PostCode` equals `reg_address_post_code`."""
    return re.sub("[^A-Za-z0-9]", "", name).lower()


def share_present(names: Iterable[str], contract: Contract) -> float:
    known = known_names(contract)
    present = {known[key] for key in map(name_key, names) if key in known}
    return len(present) / len(contract.layout.columns)


@dataclass
class Drift:
    """Checks each file of one snapshot, and remembers what they added."""

    contract: Contract
    contracts: Contracts
    notes: list[str]
    added: dict[str, str] = field(default_factory=dict)  # bronze's name by published name

    def check_header(self, names: Sequence[str], file: str) -> list[str]:
        """Check the header, and return bronze's name for each of its columns."""
        limits.check_column_names(names, file)
        self.refuse_other_source(names, file)
        layout, known = self.contract.layout, known_names(self.contract)
        names = [known.get(name_key(name), name.strip()) for name in names]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise RefusedError(
                f"{file} has the column {repeated[0]} more than once. Remove the copy, or land the "
                "publisher's original file."
            )
        unknown = [name for name in names if name not in layout.columns]
        absent = [column for column in layout.columns if column not in names]
        fitting = {name: lacks for name, lacks in layout.variants.items() if {*lacks} <= {*absent}}
        variant = max(fitting, key=lambda name: len(fitting[name]), default="")
        excused = fitting.get(variant, ())
        # A respelling of a column that an older layout lacks would pass for that layout.
        missing = [c for c in absent if c not in excused or _closest(c, unknown, cutoff=0.95)]
        if missing:
            raise self.missing_columns(missing, unknown, file)
        # Where several files make a snapshot, each may well have a layout of its own.
        if variant and self.contract.file.count != "any":
            self.notes.append(f"{file} has the layout {variant!r}.")
        if [n for n in names if n in layout.columns] != [c for c in layout.columns if c in names]:
            self.notes.append(f"{file} has its columns in another order.")
        if layout.added_columns == "drop":
            return [
                column_name(n) if n in layout.columns else f"{DROPPED}{at}"
                for at, n in enumerate(names)
            ]
        self.allow(unknown, file)
        return [self.added.get(name) or column_name(name) for name in names]

    def allow(self, unknown: Collection[str], file: str) -> None:
        new = [name for name in unknown if name not in self.added]
        if not new:
            return
        if len(self.added) + len(new) > limits.ADDED_COLUMNS:
            raise self.too_many_columns(file)
        limits.check_column_names(new, file)
        if self.contract.layout.added_columns != "allow":
            raise RefusedError(
                f"{file} has columns that {self.contract.source} does not allow: {', '.join(new)}. "
                f"Look at what they hold, then list them in {self._contract_file}."
            )
        taken = [*data_columns(self.contract), *self.added.values(), *(c.name for c in LINEAGE)]
        for name in new:
            # Delta ignores case in names.
            if not name.strip() or column_name(name).lower() in map(str.lower, taken):
                raise RefusedError(
                    f"{file} adds the column {name!r}, whose name is empty or clashes with "
                    "another's. Rename it and land the file again."
                )
            self.added[name] = column_name(name)
            taken.append(column_name(name))
        self.notes.append(f"{file} adds the columns {', '.join(new)}.")

    def too_many_columns(self, file: str) -> RefusedError:
        return RefusedError(
            f"{file} adds more than the limit of {limits.ADDED_COLUMNS} columns. Check that it "
            f"is a file of {self.contract.source}."
        )

    def missing_columns(self, missing: list[str], unknown: list[str], file: str) -> RefusedError:
        pairs = [(column, name) for column in missing for name in _closest(column, unknown, 0.6)]
        pairs.sort(key=lambda pair: -difflib.SequenceMatcher(None, *pair).ratio())
        renamed: dict[str, str] = {}
        for column, name in pairs:
            if column not in renamed and name not in renamed.values():
                renamed[column] = name
        hints = "".join(f" {c} → {renamed[c]}?" for c in missing if c in renamed)
        return RefusedError(
            f"{file} lacks columns of {self.contract.source}: {', '.join(missing)}.{hints} Land "
            f"the publisher's original file or, if its layout changed, edit {self._contract_file}."
        )

    def refuse_other_source(self, names: Collection[str], file: str) -> None:
        # A contract that drops keys lists too few to know a file by.
        known = (c for c in self.contracts.values() if c.layout.added_columns != "drop")
        best = max(known, key=lambda c: share_present(names, c), default=self.contract)
        if share_present(names, best) > max(0.3, share_present(names, self.contract)):
            raise self.other_source(best, file)

    def other_source(self, other: Contract, file: str) -> RefusedError:
        return RefusedError(
            f"{file} looks like a file of {other.source} ({other.title}), not of "
            f"{self.contract.source}. Land it as {other.source}, and the right file in its place."
        )

    @property
    def _contract_file(self) -> str:
        return f"contracts/{self.contract.source}.yml"


def _closest(column: str, names: list[str], cutoff: float) -> list[str]:
    by_key = {name.lower(): name for name in names}
    return [by_key[key] for key in difflib.get_close_matches(column.lower(), by_key, cutoff=cutoff)]
