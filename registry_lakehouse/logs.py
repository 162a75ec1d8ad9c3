"""Pass the package's log on to a terminal or to Dagster."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def logging_to(handler: logging.Handler, name: str = "registry_lakehouse") -> Iterator[None]:
    """Send the logger's progress and warnings to the handler while the block runs."""
    logger = logging.getLogger(name)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
