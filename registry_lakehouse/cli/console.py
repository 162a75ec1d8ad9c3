"""Progress and messages, which go to standard error."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

from registry_lakehouse.logs import logging_to

if TYPE_CHECKING:
    from rich.progress import Progress

SYNTHETIC_NOTICE = "This lake holds synthetic data: its companies do not exist."

_CONTROL_CHARACTERS = dict.fromkeys([*range(32), *range(127, 160)], " ")


def printable(text: str) -> str:
    """The text with spaces for its control characters, which could steer a terminal."""
    return text.translate(_CONTROL_CHARACTERS)


def tell(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


def fail(message: str) -> NoReturn:
    tell(f"Error: {message}")
    sys.exit(1)


class ProgressBar(logging.Handler):
    """Show the package's log beside a bar, and print its warnings."""

    def __init__(self, display: Progress, title: str) -> None:
        super().__init__()
        self._display = display
        self._task = display.add_task(printable(title), total=None, step="")

    def start(self, title: str, done: int, total: int) -> None:
        """Begin the next of several parts. Without a terminal, print a line for it."""
        title = printable(f"[{done + 1}/{total}] {title}")
        self._display.update(self._task, description=title, completed=done, total=total, step="")
        if self._display.disable:
            tell(title)

    def show_step(self, step: str) -> None:
        self._display.update(self._task, step=printable(step))

    def show_bytes(self, done: int, total: int | None) -> None:
        size = f"{done / 1e6:,.1f}" + (f" of {total / 1e6:,.1f}" if total else "")
        self._display.update(self._task, completed=done, total=total, step=f"{size} MB")

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            tell(f"Note: {record.getMessage()}")
        else:
            self.show_step(record.getMessage())


@contextmanager
def progress(title: str) -> Iterator[ProgressBar]:
    """Show a bar at a terminal while the block runs."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
    from rich.table import Column

    console = Console(stderr=True, soft_wrap=True)
    rest_of_line = Column(ratio=1, no_wrap=True)
    display = Progress(
        TimeElapsedColumn(),
        BarColumn(bar_width=20),
        TextColumn(
            "{task.description}  {task.fields[step]}", markup=False, table_column=rest_of_line
        ),
        console=console,
        expand=True,
        transient=True,
        refresh_per_second=4,
        # Rich moves what it redirects to standard error.
        redirect_stdout=sys.stdout.isatty(),
        # FORCE_COLOR makes Rich take a log for a terminal.
        disable=not (sys.stderr.isatty() and console.is_interactive),
    )
    bar = ProgressBar(display, title)
    with logging_to(bar), display:
        yield bar
