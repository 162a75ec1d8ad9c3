"""Find persons' rows whose values have shifted out of the masked columns.

Such a row has words in its id, a code or a date, or a person's form in another column. It is stored
as a corrupt record, which only points to landing.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from registry_lakehouse.bronze.arrays import column_of, for_distinct, text_bytes
from registry_lakehouse.bronze.columns import column_name
from registry_lakehouse.bronze.privacy import is_person_value, nulled
from registry_lakehouse.contracts import Contract

# More letters than `[ND]`, `NULL` or a timestamp has.
_WORDS = r"(\pL\PL*){5}"
# It finds all that `_WORDS` does, which Arrow takes 6 ms to compile for each batch.
_MAYBE_WORDS = "([^ -@][ -@]*){5}"


def shifted_rows(published: pa.Table, masked: pa.Table, contract: Contract) -> list[int]:
    """Masked rows with words for a code or a date, or with a person's form in another column."""
    privacy, layout = contract.privacy, contract.layout
    if not (privacy and privacy.masked) or contract.file.kind == "json":
        return []
    dates = () if "MMM" in layout.date_format else layout.date_columns
    found: set[int] = set()
    for name in (*layout.widths, *dates):
        found.update(_rows_with_words(column_of(masked, column_name(name))))
    if identifier := contract.identifier:
        ids = column_of(masked, column_name(identifier.column))
        fits = re.compile(identifier.pattern).fullmatch
        found.update(row for row in _rows_with_words(ids) if not fits(ids[row].as_py().strip()))
    if privacy.person_column:
        # A shift can push a street out of the masked columns, and a town into them.
        for name in set(layout.number_columns) & set(privacy.masked):
            found.update(_rows_with_words(column_of(published, column_name(name))))
        found.update(_rows_with_displaced_form(published, privacy.person_column, contract))
    hidden = [column_of(masked, column_name(name)) for name in privacy.masked]
    return sorted(row for row in found if all(c[row].as_py() is None for c in hidden))


def blank_rows(rows: pa.Table, indices: list[int], contract: Contract) -> pa.Table:
    """Null all but a readable id in those rows, as in any corrupt record."""
    is_shifted = pa.array(np.isin(np.arange(len(rows)), indices))
    hides = dict.fromkeys(rows.column_names, is_shifted)
    if identifier := contract.identifier:
        name, fits = column_name(identifier.column), re.compile(identifier.pattern).fullmatch
        misfits = for_distinct(column_of(rows, name), lambda id_: not fits(id_), pa.bool_())
        hides[name] = pc.and_(is_shifted, misfits.fill_null(True))
    return pa.table({name: nulled(column_of(rows, name), where) for name, where in hides.items()})


def _rows_with_words(column: pa.Array) -> list[int]:
    values = column.dictionary if pa.types.is_dictionary(column.type) else column
    if text_bytes(values).max(initial=0) < ord("A"):
        return []
    if not pc.match_substring_regex(values, _MAYBE_WORDS).true_count:
        return []
    found = pc.match_substring_regex(values, _WORDS)
    return _true_indices(found if values is column else found.take(column.indices))


def _rows_with_displaced_form(rows: pa.Table, form_column: str, contract: Contract) -> list[int]:
    privacy, forms = contract.privacy, contract.legal_forms
    assert privacy
    is_known = for_distinct(
        column_of(rows, column_name(form_column)),
        lambda form: bool(forms.word_for(form)) or form in privacy.entity_values,
        pa.bool_(),
    )
    unknown = _true_indices(pc.invert(is_known.fill_null(False)))
    if not unknown:
        return []
    others = rows.drop_columns(column_name(form_column)).take(unknown)
    return [
        unknown[index]
        for name in others.column_names
        for index in _true_indices(
            for_distinct(
                column_of(others, name), lambda value: is_person_value(value, privacy), pa.bool_()
            )
        )
    ]


def _true_indices(holds: pa.Array) -> list[int]:
    indices: list[int] = pc.indices_nonzero(holds).to_pylist()
    return indices
