"""The server's log. It says what happened and where in the code, and never with what data."""

import logging
import re
import traceback
from typing import Any


class _RedactingFormatter(logging.Formatter):
    """An error's or a warning's own words may quote a cell, and an address may hold the token."""

    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        if record.name == "py.warnings":
            place = re.match(r".*?:\d+: \w+", message)
            message = place[0] if place else "A warning"
        elif not record.name.startswith("whyboard.") or record.funcName == "log_exception":
            message = f"A message from {record.name}, in {record.funcName}"
        line = f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {record.levelname} {message}"
        return f"{line}\n{self.formatException(record.exc_info)}" if record.exc_info else line

    def formatException(self, ei: Any) -> str:
        return "".join([*traceback.format_tb(ei[2]), getattr(ei[0], "__name__", "")])


def start(everything: bool) -> None:
    """Write to standard error: faults and, with `everything`, comings and goings too."""
    handler = logging.StreamHandler()
    handler.setFormatter(_RedactingFormatter())
    # scikit-learn's forests reset the warning filters, and in several threads then warn of that.
    handler.addFilter(lambda record: "sklearn.utils.parallel.delayed" not in record.getMessage())
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("whyboard").setLevel(logging.INFO if everything else logging.WARNING)
