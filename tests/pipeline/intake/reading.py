"""Events as plain rows, which are easier to compare than columns."""

import json
import math

from pipeline.intake.events import EventDecoder
from pipeline.intake.fields import Fields
from scoring.ragged import to_strings

KEY = b"a key for card digests"
ARRIVAL = 1_800_000_000.0


class Topic:
    def default_id(self, index):
        return f"at-{index}"

    def default_time(self, index):
        return ARRIVAL + index


def encoded(records):
    return [json.dumps(one).encode() if isinstance(one, dict) else one for one in records]


def plain(events):
    """One dict for each event, without what is missing."""
    columns = {
        "id": to_strings(events.ids),
        "ts": events.times.tolist(),
        "user": to_strings(events.users),
        "text": to_strings(events.texts),
        "details": to_strings(events.details),
        "amount": [None if math.isnan(one) else one for one in events.amounts.tolist()],
        "currency": to_strings(events.currencies),
        "factor": [None if one == 1 else one for one in events.bayes_factors.tolist()],
        **{f"@{name}": to_strings(column) for name, column in events.entities.items()},
        **{f"+{name}": values for name, values in events.extras.items()},
    }
    return [
        {name: value for name, value in zip(columns, row, strict=True) if value not in ("", None)}
        for row in zip(*columns.values(), strict=True)
    ]


def decode(*records, **fields):
    """Decodes twice, since a decoder walks a new shape and parses a known one whole."""
    decoder = EventDecoder(Fields(**fields), KEY)
    (first, refused), (again, refused_again) = (
        decoder.decode(encoded(records), Topic()) for _ in range(2)
    )
    assert (plain(first), refused) == (plain(again), refused_again)
    return plain(first), refused


def event(record, **fields):
    [accepted], [] = decode(record, **fields)
    return accepted
