"""Console output for the `logging` records of the tbm library."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

STATION_LOGGER_NAME = "tbm.station"
TIMESTAMP_FORMATTER = logging.Formatter("%(asctime)s %(message)s")


class ConsoleHandler(logging.Handler):
    """Writes INFO records to stdout and higher levels to stderr. The station's warnings and errors get a timestamp.

    The stream is looked up for each record, because rich replaces `sys.stdout` while it displays a progress bar.
    """

    def emit(self, record: logging.LogRecord) -> None:
        is_warning = record.levelno >= logging.WARNING
        needs_timestamp = is_warning and record.name.startswith(STATION_LOGGER_NAME)
        try:
            message = TIMESTAMP_FORMATTER.format(record) if needs_timestamp else self.format(record)
            print(message, file=sys.stderr if is_warning else sys.stdout, flush=True)
        except Exception:
            self.handleError(record)


@contextmanager
def log_to_console() -> Iterator[None]:
    """Prints the `tbm` logger's records from INFO up inside the block, then restores the logger's configuration."""
    logger = logging.getLogger("tbm")
    previous_level = logger.level
    previous_propagate = logger.propagate
    handler = ConsoleHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    # A dependency may install a handler on the root logger, which would print each record a second time.
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(previous_level)
        logger.propagate = previous_propagate
