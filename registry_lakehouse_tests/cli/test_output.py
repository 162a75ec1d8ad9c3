"""Tables and progress, at a terminal and in a pipe."""

import logging
from contextlib import redirect_stderr, redirect_stdout

import pytest

from registry_lakehouse.cli.console import progress
from registry_lakehouse.cli.output import Format, print_rows
from registry_lakehouse_tests.cli.terminal import BAR, pseudo_terminal

MARKUP = "[bold]A[/] :smile: [/x]"
LONG = "Å" * 150
log = logging.getLogger("registry_lakehouse.stage")


def test_a_table_in_a_pipe_has_one_line_a_row_and_text_stays_text(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("FORCE_COLOR", "1")
    rows = [
        ("007", 1200, True, MARKUP),
        ("東京", None, None, "a\x1b[2Jb\nc\x9bd"),
        ("", -1, False, LONG),
    ]

    print_rows(["[id]", "n", "open", "name"], rows, Format.table)

    assert capsys.readouterr().out.splitlines() == [
        "[id]     n  open   name",
        f"----  ----  -----  {'-' * 150}",
        f"007   1200  true   {MARKUP}",
        "東京               a [2Jb c d",
        f"        -1  false  {LONG}",
    ]


@pytest.mark.parametrize(("columns", "widest"), [(200, 166), (60, 60), (10, 166)])
def test_a_table_at_a_terminal_folds_long_values_and_loses_nothing(columns, widest, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    with pseudo_terminal(columns) as (terminal, shown), redirect_stdout(terminal):
        print_rows(["id", "name"], [("00500000500016", LONG)], Format.table)

    text = shown.getvalue().decode()
    assert ("00500000500016" in text, text.count("Å")) == (True, 150)
    assert max(map(len, text.splitlines())) == widest


def work():
    with progress("run") as bar:
        bar.start("first", 0, 2)
        log.info("an early step")
        log.warning("%s\x1b[2J %s", MARKUP, LONG)
        bar.start("second", 1, 2)
        log.info(MARKUP)


def test_progress_in_a_log_is_one_line_a_part_and_the_warnings(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    work()

    assert capsys.readouterr() == ("", f"[1/2] first\nNote: {MARKUP} [2J {LONG}\n[2/2] second\n")


def test_progress_at_a_terminal_is_a_bar_below_the_warnings(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")
    with pseudo_terminal(80) as (terminal, shown), redirect_stderr(terminal):
        work()

    text = shown.getvalue().decode()
    assert BAR in text and f"[2/2] second  {MARKUP}" in text
    assert f"Note: {MARKUP} [2J {LONG}\r\n" in text
    assert "first\r\n" not in text
