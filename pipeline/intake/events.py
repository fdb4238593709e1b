"""Turns records into events. A record that cannot be read is rejected, and the rest go on."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Final, Protocol

import numpy as np

from pipeline.intake import checks
from pipeline.intake.batches import Events, Rejection, Values
from pipeline.intake.cards import mask_cards
from pipeline.intake.cells import FLOAT, INTEGER, NULL, Cells, values_of
from pipeline.intake.columns import Columns, Plan, Wanted, read_columns, with_rows
from pipeline.intake.faults import Faults, Unreadable, rejections_of
from pipeline.intake.fields import Fields, entity_name, is_secret, role_of
from pipeline.intake.names import stored_name
from pipeline.intake.records import RecordParser
from pipeline.intake.scrubbing import scrub
from pipeline.intake.syntax import Record
from scoring.ragged import Array, Ragged, blank, from_strings, take, to_strings

# The places of the columns in a plan. The entities follow.
_ID, _TIME, _USER, _TEXT, _MAIL, _DETAILS, _AMOUNT, _CURRENCY, _FACTOR, _ENTITIES = range(10)
_UPPER_CASE: Final = np.frombuffer(bytes(range(256)).upper(), np.uint8)


class Origin(Protocol):
    """Where a batch came from. It is asked only about records that lack an id or a time."""

    def default_id(self, index: int) -> str: ...

    def default_time(self, index: int) -> float: ...


class EventDecoder:
    """Reads one stream of records. It remembers their shape, so keep it from batch to batch."""

    def __init__(self, fields: Fields, card_key: bytes) -> None:
        self.fields, self.card_key = fields, card_key
        self._parser = RecordParser(fields)
        self._make_plan(())

    def decode(self, values: Sequence[Record], origin: Origin) -> tuple[Events, list[Rejection]]:
        """The accepted records in their order, and the rejected ones in theirs."""
        names, cells, faults = self._parser.parse(values)
        events = self.read_cells(names, cells, origin, faults)
        if not faults:
            return events, []
        return select(events, accepted_rows(len(values), faults)), rejections_of(faults)

    def read_cells(
        self, names: tuple[str, ...], cells: Cells, origin: Origin, faults: Faults
    ) -> Events:
        """An event for every row. Those that are added to `faults` must be left out."""
        if names != self._plan.names:
            self._make_plan(names)
        columns = read_columns(cells, self._plan, self.card_key, faults)
        strings, numbers, _, all_marks = columns
        if all(all_marks[column] & checks.ABSENT for column in self._substance):
            self._reject_empty(columns, faults)
        if all_marks[_MAIL] & checks.PRESENT:
            _read_mails(columns, self.card_key, faults)
        if all_marks[_ID] & checks.ABSENT:
            rows = _rows_lacking(columns, _ID, faults)
            ids = [*map(origin.default_id, rows.tolist())]
            strings[_ID] = with_rows(strings[_ID], rows, ids)
        if all_marks[_TIME] & checks.ABSENT:
            rows = _rows_lacking(columns, _TIME, faults)
            numbers[_TIME, rows] = [*map(origin.default_time, rows.tolist())]
        currencies = strings[_CURRENCY]
        if all_marks[_CURRENCY] & checks.PRESENT:
            currencies = Ragged(_UPPER_CASE.take(currencies.data), currencies.offsets)
        return Events(
            ids=strings[_ID],
            times=numbers[_TIME],
            users=strings[_USER],
            texts=strings[_TEXT],
            details=strings[_DETAILS],
            amounts=numbers[_AMOUNT],
            currencies=currencies,
            entities={
                name: strings[column]
                for column, name in enumerate(self._entities, _ENTITIES)
                if all_marks[column] & checks.PRESENT
            },
            bayes_factors=numbers[_FACTOR],
            extras={path: self._extra(names, cells, path) for path in self.fields.keep},
            tested={path: _values(names, cells, path) for path in self.fields.tested},
        )

    def _make_plan(self, names: tuple[str, ...]) -> None:
        fields = self.fields
        roles = {name: role_of(fields, name) for name in names}

        def column(holds: int, *sources: str) -> Wanted:
            read = [name for name in sources if roles.get(name) not in (None, "secret", "ignored")]
            return Wanted(holds, read, masked=not set(read) & set(fields.verbatim))

        entities: dict[str, list[str]] = {}
        for name in sorted(names):
            is_address = roles[name] == "email" and fields.entities is None
            if is_address or roles[name].endswith("entity"):
                entities.setdefault(entity_name(fields, name), []).append(name)
        self._entities = sorted(entities)
        category = checks.POSSIBLE_CATEGORY if fields.entities is None else checks.CATEGORY
        wanted = [
            column(checks.NAME, *fields.paths("id"))._replace(opaque=True),
            column(checks.TIME, *fields.paths("ts")),
            column(checks.NAME, *fields.paths("user")),
            column(checks.TEXT, *fields.paths("subject"), *fields.paths("text")),
            column(checks.MAIL, *(name for name in names if roles[name] == "email")),
            column(checks.TEXT),
            column(checks.MONEY, *fields.paths("amount")),
            column(checks.CODE, *fields.paths("currency")),
            column(checks.FACTOR, *fields.paths("bayes_factor")),
            *(column(category, *entities[name]) for name in self._entities),
        ]
        self._plan = Plan(names, wanted, fields.amount)
        self._substance = [_TEXT, _AMOUNT, _MAIL, *range(_ENTITIES, len(wanted))]

    def _reject_empty(self, columns: Columns, faults: Faults) -> None:
        paths = [path for role in ("text", "email", "amount") for path in self.fields.paths(role)]
        expected = ", ".join(map(repr, [*paths, *(self.fields.entities or ())]))
        fault = Unreadable("nothing_to_score", f"nothing to score: it has none of {expected}")
        for row in np.flatnonzero((columns.marks[self._substance] == checks.ABSENT).all(axis=0)):
            faults.setdefault(int(row), fault)

    def _extra(self, names: tuple[str, ...], cells: Cells, path: str) -> list[Any]:
        if path not in names or is_secret(path):
            return [None] * cells.kinds.shape[1]
        values = values_of(cells, names.index(path))
        if path in self.fields.verbatim:
            return values
        return [scrub(value, self.card_key, path=path) for value in values]


def _values(names: tuple[str, ...], cells: Cells, path: str) -> Values:
    count = cells.kinds.shape[1]
    if path not in names:
        return Values(blank(count), np.full(count, np.nan))
    kinds, starts, stops, numbers = (part[names.index(path)] for part in cells[:4])
    bounds = np.empty((count, 2), np.int64)
    bounds[:, 0], bounds[:, 1] = starts, stops
    bounds[(kinds == NULL) | (kinds == FLOAT)] = 0
    # Every other row of this column is a cell; those between are what lies between the cells.
    texts = take(Ragged(cells.data, bounds.ravel()), np.arange(0, 2 * count, 2))
    return Values(texts, np.where((kinds == INTEGER) | (kinds == FLOAT), numbers, np.nan))


def _rows_lacking(columns: Columns, column: int, faults: Faults) -> Array:
    rows = columns.rows_marked(column, checks.ABSENT)
    return np.setdiff1d(rows, list(faults), assume_unique=True) if faults else rows


def _read_mails(columns: Columns, card_key: bytes, faults: Faults) -> None:
    """Add each mail's text and details to its row, and its sender where the row has no user."""
    from pipeline.intake.mail import UnreadableMail, read_mail  # its parsers are slow to import

    strings = columns.strings
    texts, users = to_strings(strings[_TEXT]), to_strings(strings[_USER])
    details = [""] * len(texts)
    mails = strings[_MAIL].data.data
    for row, (start, stop) in enumerate(pairwise(strings[_MAIL].offsets.tolist())):
        if start == stop or row in faults:
            continue
        try:
            mail = read_mail(_as_text(mails[start:stop]))
        except UnreadableMail as error:
            faults[row] = Unreadable("bad_mail", str(error))
            continue
        texts[row] = "\n".join(filter(None, (texts[row], mask_cards(mail.text, card_key))))
        details[row] = mask_cards(mail.details, card_key)
        users[row] = users[row] or stored_name(mail.sender, card_key)
    strings[_TEXT], strings[_USER], strings[_DETAILS] = map(from_strings, (texts, users, details))


def _as_text(raw: memoryview) -> str | bytes:
    """A mail from JSON is already decoded. One from a file may be in its parts' own charsets."""
    try:
        return str(raw, "utf-8")
    except UnicodeDecodeError:
        return bytes(raw)


def accepted_rows(count: int, faults: Faults) -> Array:
    return np.delete(np.arange(count), list(faults))


def select(events: Events, rows: Array) -> Events:
    entities = {name: take(column, rows) for name, column in events.entities.items()}
    return Events(
        ids=take(events.ids, rows),
        times=events.times[rows],
        users=take(events.users, rows),
        texts=take(events.texts, rows),
        details=take(events.details, rows),
        amounts=events.amounts[rows],
        currencies=take(events.currencies, rows),
        entities={name: column for name, column in entities.items() if len(column.data)},
        bayes_factors=events.bayes_factors[rows],
        extras={path: [kept[row] for row in rows.tolist()] for path, kept in events.extras.items()},
        tested={
            path: Values(take(texts, rows), numbers[rows])
            for path, (texts, numbers) in events.tested.items()
        },
    )
