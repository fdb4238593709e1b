"""Writes parsed objects as JSON records, so that there is only one way in."""

import math
from typing import Any, Final

import msgspec

from pipeline.intake.faults import Unreadable
from pipeline.intake.fields import Fields
from pipeline.intake.syntax import Record, too_deep

_encode: Final = msgspec.json.Encoder(decimal_format="number").encode


def as_record(parsed: Any, fields: Fields) -> Record:
    try:
        record = _encode(parsed)
    except UnicodeError:
        return Unreadable("bad_encoding", "a string has half of a UTF-16 surrogate pair")
    except RecursionError:
        return too_deep()
    except (TypeError, ValueError):
        return Unreadable("wrong_type", "the record holds a value that JSON cannot")
    # JSON has no NaN, and the null that is written for it would pass for a missing value.
    if b"null" in record:
        for path in (fields.amount, fields.ts, fields.bayes_factor):
            number = _find(parsed, path)
            if isinstance(number, float) and not math.isfinite(number):
                return Unreadable("bad_number", f"{path!r} is NaN or infinite")
    return record


def _find(parsed: Any, path: str) -> Any:
    for key in path.split("."):
        parsed = parsed.get(key) if isinstance(parsed, dict) else None
    return parsed
