"""Logs to standard error, as text or as JSON lines. They hold no message text and no secret."""

import json
import logging
import os
from datetime import UTC, datetime


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname.lower(), "message": record.getMessage()}
        return json.dumps(line)


def start_logging(log_format: str) -> None:
    handler = logging.StreamHandler()
    text = logging.Formatter("%(asctime)s %(levelname)s %(message)s")
    handler.setFormatter(_JsonLines() if log_format == "json" else text)
    # The libraries repeat themselves through an outage, and may quote what they were sending.
    debugging = os.environ.get("DECIBAN_DEBUG")
    logging.getLogger().addHandler(logging.NullHandler())
    logging.getLogger(None if debugging else "deciban").addHandler(handler)
    logging.getLogger("deciban").setLevel(logging.INFO)
