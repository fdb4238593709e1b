"""Cuts a message down to what its topic takes, so that it never blocks those behind it."""

from typing import Final

import msgspec
from msgspec.structs import replace

from pipeline.stream.batch import ERROR_HEADERS, Message

LARGEST_BATCH: Final = 1_000_000  # just under a broker's default limit
FRAMING_BYTES: Final = 90  # of a batch and one record in it
HEADER_FRAMING_BYTES: Final = 8
SHORTENED_FROM: Final = "deciban.shortened-from"
MASKED: Final = "deciban.masked"
KEY_BYTES: Final = 100
HEADER_BYTES: Final = 256
# The fields of a score record that it can best do without come first.
SPARE_FIELDS: Final = ("fields", "kinds", "reasons", "user", "threshold", "ts", "model")


def size_of(message: Message) -> int:
    """No less than a batch of this message alone."""
    size = FRAMING_BYTES + len(message.key or b"") + len(message.value or b"")
    for name, value in message.headers:
        size += len(name.encode()) + len(value or b"") + HEADER_FRAMING_BYTES
    return size


def shortened(message: Message, limit: int = LARGEST_BATCH) -> Message:
    """A dead letter loses its producer's headers and its tail, a score record whole fields."""
    if size_of(message) <= limit:
        return message
    value, given = message.value or b"", dict(message.headers)
    about = [
        (name, (text or b"")[:HEADER_BYTES])
        for name, text in given.items()
        if name.startswith((ERROR_HEADERS, MASKED))
    ]
    mark = (SHORTENED_FROM, given.get(SHORTENED_FROM) or str(len(value)).encode())
    bare = Message(message.topic, message.key and message.key[:KEY_BYTES], None, [mark])
    # The origin comes first, and is the last to go.
    for header in about:
        if size_of(fuller := replace(bare, headers=[*bare.headers, header])) <= limit:
            bare = fuller
    room = max(limit - size_of(bare), 0)
    return replace(bare, value=(value if about else _with_fewer_fields(value, room))[:room])


def _with_fewer_fields(value: bytes, room: int) -> bytes:
    record = msgspec.json.decode(value, type=dict[str, msgspec.Raw])
    for field in SPARE_FIELDS:
        if len(value) > room:
            record.pop(field, None)
            value = msgspec.json.encode(record)
    return value
