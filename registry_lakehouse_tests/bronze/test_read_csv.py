import csv
import io
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from registry_lakehouse.bronze import limits
from registry_lakehouse.bronze.header import Dialect
from registry_lakehouse.bronze.read_csv import CsvReader
from registry_lakehouse.contracts import Identifier

COLUMNS = ("name", "id", "street", "town")
quick = settings(max_examples=80, derandomize=True, deadline=None, database=None)


def read(text, cuts=()):
    """Each record as a tuple, or as (id, line, reason) if corrupt, and the count of blank lines."""
    data = text.encode(errors="surrogateescape")
    lines = [line + b"\n" for line in data.split(b"\n")[:-1]]
    edges = [0, *sorted(cuts), len(lines)]
    blocks = (b"".join(lines[start:end]) for start, end in pairwise(edges))
    reader = CsvReader(
        Dialect(",", COLUMNS), Identifier(column="id", pattern="[A-Z0-9]{2}"), "a.csv"
    )
    records, blank = [], 0
    for batch in reader.read(blocks):
        rows = [tuple(row.values()) for row in batch.rows.to_pylist()]
        for record in batch.corrupt:
            name, identifier, *rest = rows[record.row]
            assert [name, *rest] == [None] * 3
            rows[record.row] = (identifier, record.line, record.reason)
        records += rows
        blank += batch.blank
    return records, blank


QUOTE = "a stray or unclosed quote"


@pytest.mark.parametrize(
    ("line", "identifier", "reason"),
    [
        ("B,02,x", "02", "3 fields instead of 4"),
        ("B,02,x,y,z", "02", "5 fields instead of 4"),
        ("B,02,x,y,", "02", "5 fields instead of 4"),
        ("B,02", None, "2 fields instead of 4"),
        ("B,CO,02,x,y", None, "5 fields instead of 4"),
        ('"B","02","x"x","y"', "02", QUOTE),
        ('"B "X", Y","02","x","y"', "02", QUOTE),
        ('"B,02,x,y', "02", QUOTE),
        ('B,02,x,"y', "02", QUOTE),
        ("B,02,x\rx,y", "02", "a stray carriage return"),
        ("B\udce9,02,x,y", "02", "bytes that are not UTF-8 text"),
        ("B\0,02,x,y", "02", "bytes that are not UTF-8 text"),
    ],
)
def test_a_malformed_line_is_set_aside_with_its_id_and_spares_its_neighbours(
    line, identifier, reason
):
    records, _ = read(f'A,01,x,y\n{line}\nC,03,x,y\n"D",04,x,y\n')
    assert records == [
        ("A", "01", "x", "y"),
        (identifier, 2, reason),
        ("C", "03", "x", "y"),
        ("D", "04", "x", "y"),
    ]


@pytest.mark.parametrize("between", ["", "B,02,x,y\n"])
def test_two_stray_quotes_do_not_join_their_lines(between):
    records, _ = read(f'A,01,"x,y\n{between}C,03,x",y\n')
    assert [record[0] for record in records] == ["01", *between[:1], "03"]


def test_a_line_break_in_a_quoted_value_is_text_even_across_blocks():
    records, blank = read('"A\n\nLTD",01,x,y\nB,02\n', cuts=[1, 2])
    assert records == [("A\n\nLTD", "01", "x", "y"), (None, 4, "2 fields instead of 4")]
    assert blank == 0


def test_a_quote_left_open_at_the_end_of_the_file_loses_nothing():
    assert read('A,01,"x\nmore\n')[0] == [("01", 1, QUOTE), (None, 2, "1 fields instead of 4")]


def test_backslashes_and_paired_quotes_are_text():
    assert read('OÜ "Kala",01,x\\,"a ""b"""\n')[0] == [('OÜ "Kala"', "01", "x\\", 'a "b"')]


def test_empty_rows_are_counted_as_blank():
    assert read('\n,,,\r\n"","","",""\n"" \nA,01,,\n') == ([("A", "01", None, None)], 4)


def written(row, quoting):
    text = io.StringIO()
    csv.writer(text, quoting=quoting).writerow(row)
    return text.getvalue()


cuts = st.lists(st.integers(0, 12), max_size=4)
one_line = st.text('aé ,"\\', max_size=5)
# With commas on both sides of a line break, a value can be told from two records by no rule.
value = one_line | st.text('aé "\n', max_size=5)
good_rows = st.tuples(one_line, st.just("01"), value, one_line).filter(
    lambda row: "\n" not in row[2] or "," not in row[0] + row[3]
)
bad_lines = st.sampled_from(
    ['B,02,"x,y', 'B,02,x",y', '"B","02","x"x","y"', "B,02,x,y,z", "B,02,x"]
)


@quick
@given(st.lists(good_rows | bad_lines | st.none(), max_size=8), st.booleans(), cuts)
def test_good_rows_come_back_whatever_lies_between_them(items, quote_all, cuts):
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    text = "".join(written(i, quoting) if isinstance(i, tuple) else f"{i or ''}\n" for i in items)
    records, blank = read(text, cuts)
    assert [record if len(record) == 4 else record[0] for record in records] == [
        tuple(v or None for v in item) if isinstance(item, tuple) else "02"
        for item in items
        if item
    ]
    assert blank == items.count(None)


@quick
@given(st.lists(st.sampled_from([*'a,,""\n\r ', "a,b,c,d\n", ",a,", '","']), max_size=30), cuts)
def test_any_text_reads_as_pythons_csv_does_and_every_line_is_accounted_for(pieces, cuts):
    text = "".join(pieces) + "\n"
    records, blank = read(text, cuts)
    assert (records, blank) == read(text)

    loaded = [record for record in records if len(record) == 4]
    corrupt = {record[1] for record in records if len(record) == 3}
    breaks = sum((value or "").count("\n") for record in loaded for value in record)
    assert len(records) + breaks + blank == text.count("\n")
    kept = [line for n, line in enumerate(text.split("\n"), 1) if n not in corrupt]
    model = csv.reader(io.StringIO("\n".join(kept), newline=""))
    assert with_letters(loaded) == with_letters(model)


def with_letters(rows):
    """Python's reader has no notion of a blank row."""
    rows = [[value or "" for value in row] for row in rows]
    return [row for row in rows if "a" in "".join(row)]


def test_records_just_under_the_length_limit_load():
    row = ("x" * limits.FIELD_BYTES,) * 3 + ("x" * (limits.FIELD_BYTES - 4),)
    assert read(f"A,01,x,y\n{','.join(row)}\n" * 2)[0] == [("A", "01", "x", "y"), row] * 2
