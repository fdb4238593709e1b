"""Every limit on outside input. Each is above real use, and input past it is refused by name."""

from typing import Final

KIB: Final = 1024
MIB: Final = 1024 * KIB

RECORD_BYTES: Final = 32 * MIB  # one event or label; mail servers commonly stop at 25 MB
NESTING: Final = 16  # objects within objects, on the way to a field that is read
FIELDS: Final = 512  # of one record, or columns of one file
TEXT_BYTES: Final = 4 * MIB  # a subject, a text or a memo
NAME_BYTES: Final = 512  # an id, a user, a named entity, a label's source or kind
ENTITY_BYTES: Final = 128  # a longer string is not an entity unless the settings name it
AMOUNT: Final = 1e15  # either side of zero

MAIL_PARTS: Final = 1000
MAIL_NESTING: Final = 32  # parts within parts
MAIL_TAGS: Final = 20_000  # in one HTML part
MAIL_ATTRIBUTES: Final = 1000  # of one tag

WAITING_LABELS: Final = 100_000  # per detector, that came before their events
WAITING_BYTES: Final = 64 * MIB  # of those labels together

LIST_ENTRIES: Final = 50_000  # on one detector's allow and block lists together

REQUEST_BYTES: Final = RECORD_BYTES
REQUEST_EVENTS: Final = 10_000
REQUEST_SECONDS: Final = 30  # for its body to arrive
REQUEST_LABEL_BYTES: Final = 999_000  # one label with its event: a broker's default limit is 1 MB
OPEN_REQUEST_BYTES: Final = 4 * REQUEST_BYTES  # of all that a worker has yet to answer
REQUESTS_PER_SECOND: Final = 20_000  # per worker
