"""Makes a refused or waiting record fit to rest in Redis, and to become a dead letter."""

from collections.abc import Collection
from typing import Final

from pipeline.intake.fields import is_secret
from pipeline.intake.scrubbing import scrub_bytes
from pipeline.intake.syntax import Record
from pipeline.stream.batch import Incoming
from pipeline.stream.shortening import LARGEST_BATCH, MASKED, SHORTENED_FROM

_WITHIN_A_CARD: Final = b"0123456789 -"


def censored(
    record: Incoming, key: bytes, verbatim: Collection[str], unwrapped: Record = None
) -> Incoming:
    """The record as it came, unless it holds a card number or a secret; then a header says so.

    Avro does not name its fields, so `unwrapped`, its JSON, is what is searched and masked.
    """
    marks = []

    def clean(part: bytes | None) -> bytes | None:
        return part and scrub_bytes(_head(part), key, verbatim)

    searched = unwrapped if isinstance(unwrapped, bytes) else record.value
    value, own_key = clean(searched), clean(record.key)
    headers = [(name, None if is_secret(name) else clean(text)) for name, text in record.headers]
    is_clean = value == (searched and _head(searched))
    if is_clean:
        value = record.value and _head(record.value)
    if not is_clean or own_key != record.key or headers != [*record.headers]:
        marks.append((MASKED, b"true"))
    if len(record.value or b"") > LARGEST_BATCH:
        marks.append((SHORTENED_FROM, b"%d" % len(record.value or b"")))
    return record._replace(key=own_key, value=value, headers=[*headers, *marks])


def _head(part: bytes) -> bytes:
    """What a dead letter can carry, so that the rest need not be searched."""
    return part if len(part) <= LARGEST_BATCH else part[:LARGEST_BATCH].rstrip(_WITHIN_A_CARD)
