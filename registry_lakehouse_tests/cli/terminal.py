"""The command line at a pseudo-terminal."""

import io
import os
import re
import termios
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from registry_lakehouse_tests.support.forks import FORKS, be_the_command

BAR = "━"


@contextmanager
def pseudo_terminal(columns):
    """A terminal to write to, and a buffer that holds what it showed once the block has ended."""
    screen, line = os.openpty()
    termios.tcsetwinsize(line, (24, columns))
    shown = io.BytesIO()

    def read():
        # Linux ends a terminal's output with an error.
        with suppress(OSError):
            while piece := os.read(screen, 4096):
                shown.write(piece)
        os.close(screen)

    with ThreadPoolExecutor(1) as pool, os.fdopen(line, "w", encoding="utf-8") as terminal:
        pool.submit(read)
        yield terminal, shown


def at_terminal(root, *arguments):
    """What a successful command writes, without its colours and cursor movements."""
    variables = {"REGISTRY_LAKEHOUSE_ROOT": str(root), "TERM": "xterm", "COLUMNS": "120"}
    with pseudo_terminal(120) as (terminal, shown):
        path = os.ttyname(terminal.fileno())
        given = [*map(str, arguments)], os.environ | variables, path, path
        process = FORKS.Process(target=be_the_command, args=given)
        process.start()
        process.join()
    written = shown.getvalue().decode()
    assert process.exitcode == 0, written
    return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", written)
