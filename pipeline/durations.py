"""Lengths of time as people write them: 90s, 10m, 12h, 7d."""

import re
from typing import Final

from pipeline.errors import BadInput

UNITS: Final = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
PATTERN: Final = r"^\s*(\d+(?:\.\d+)?)\s*([wdhms])\s*$"


def seconds(duration: str) -> float:
    if duration == "0":
        return 0.0
    match = re.match(PATTERN, duration.lower())
    if match is None:
        raise BadInput(f"{duration!r} is not a length of time; write it like 90s, 10m, 12h or 7d")
    return float(match[1]) * UNITS[match[2]]


def spoken(length: float) -> str:
    """Such as "3.5 days"."""
    for unit, word in (("d", "day"), ("h", "hour"), ("m", "minute")):
        if length >= 2 * UNITS[unit]:
            return f"{length / UNITS[unit]:.3g} {word}s"
    return f"{length:.0f} seconds"
