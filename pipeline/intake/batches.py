"""What intake hands on: events and labels, validated, as columns."""

from collections.abc import Mapping, Sequence
from typing import Any, Final, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from scoring.ragged import Ragged

BAD: Final = 1
GOOD: Final = 0
NO_LABEL: Final = -1


class Values(NamedTuple):
    """A field that may hold anything. A float has no text, and only a number has a number."""

    texts: Ragged
    numbers: NDArray[np.float64]


class Events(msgspec.Struct, frozen=True):
    """A batch of events. An empty string or a NaN is a missing value."""

    ids: Ragged
    times: NDArray[np.float64]  # epoch seconds, never missing
    users: Ragged
    texts: Ragged  # what a reader sees: the subject, then the text, the memo or the mail's body
    details: Ragged  # a mail's headers, link hosts and attachment names, one a line
    amounts: NDArray[np.float64]
    currencies: Ragged  # upper case
    entities: Mapping[str, Ragged]  # by field name, in sorted order, without the user
    bayes_factors: NDArray[np.float64]  # from a reviewer or a second check; 1 where none is given
    extras: Mapping[str, Sequence[Any]]  # the fields named in `Fields.keep`, as JSON values
    tested: Mapping[str, Values] = {}  # the fields that rules read, unmasked: never send them on

    def __len__(self) -> int:
        return len(self.times)


class Rejection(msgspec.Struct, frozen=True):
    """A record that could not be read."""

    index: int  # its place among the records given
    reason: str  # one of a few fixed words, fit to be a metric's label
    message: str  # names the field and the cause, and never quotes the record


class Label(msgspec.Struct, frozen=True, gc=False):
    """A verdict on an event or, with no id and no event, on a user."""

    label: int  # BAD, GOOD, or NO_LABEL to retract
    id: str = ""
    user: str = ""
    source: str = ""
    kind: str = ""
    carried: int = -1  # the row of the event that came with it, in the batch's carried events


class Rows(msgspec.Struct, frozen=True):
    """A stretch of a file: its events, and what the file says of each."""

    events: Events
    labels: NDArray[np.int8]
    labelled_at: NDArray[np.float64]  # NaN where the file does not say
    kinds: Ragged
    timed: bool  # False where the file has no time column
