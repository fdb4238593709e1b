"""Opens a file of any form, and reads its rows."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Final, NamedTuple

import msgspec
import numpy as np

from pipeline.errors import BadInput
from pipeline.intake.batches import Rows
from pipeline.intake.events import EventDecoder, accepted_rows, select
from pipeline.intake.fields import Fields
from pipeline.intake.files.forms import open_table
from pipeline.intake.files.labelling import read_verdicts
from pipeline.intake.files.naming import Roles, assign_roles, listed
from pipeline.intake.files.options import FileOptions
from pipeline.intake.files.spellings import Spellings
from pipeline.intake.files.table import NOT_UTF8, Stretch, Table, Tell
from scoring.ragged import Array, take

_ADVICE: Final = {
    "bad_encoding": NOT_UTF8,
    "bad_time": "for another form add, say, --time-format '%d/%m/%Y %H:%M', or --map ts= for none",
}


class Places(NamedTuple):
    """The origin of a stretch's rows."""

    table: Table
    stretch: Stretch

    def default_id(self, index: int) -> str:
        return f"{self.table.digest()}-{self.stretch.places[index]}"

    def default_time(self, index: int) -> float:
        return math.nan  # filled in from its neighbours


class InputFile:
    def __init__(self, name: str, table: Table, options: FileOptions, tell: Tell) -> None:
        self.name = "standard input" if name == "-" else name
        self.table, self.options, self._tell = table, options, tell
        self.share_read = 0.0
        self.skipped = self._skipped_this_time = 0
        self.on_skip: Callable[[str], None] = lambda message: None

    def roles(self, settings: Fields) -> Roles:
        return assign_roles(self.table.sample, self.options.mapping, settings)

    def has(self, fields: Fields, *roles: str) -> bool:
        return any(path in self.table.sample for role in roles for path in fields.paths(role))

    def has_events(self, fields: Fields) -> bool:
        return bool(fields.entities) or self.has(fields, "subject", "text", "email", "amount")

    def lacks(self, what: str, advice: str) -> BadInput:
        columns = listed(self.table.sample) or "none"
        title = "; to pass over a title, add --skip-lines N" if self.table.place == "line" else ""
        return BadInput(f"{self.name} has no {what}; {advice}. Its columns are {columns}{title}")

    def rows(
        self, roles: Roles, card_key: bytes, untimed_at: float | None = None
    ) -> Iterator[Rows]:
        """A row with no time takes that of the row before; with none before, `untimed_at`."""
        for rows, _, _ in self.rows_with_cells(roles, card_key, untimed_at):
            yield rows

    def rows_with_cells(
        self, roles: Roles, card_key: bytes, untimed_at: float | None = None
    ) -> Iterator[tuple[Rows, Stretch, Array]]:
        """With each batch, the stretch that it came from and its rows' places in that."""
        decoder, timed = EventDecoder(roles.fields, card_key), self.has(roles.fields, "ts")
        fallback, latest = time.time() if untimed_at is None else untimed_at, math.nan
        for stretch in self.stretches(roles):
            names, cells, faults, *_ = stretch
            events = decoder.read_cells(names, cells, Places(self.table, stretch), faults)
            labels, labelled_at, kinds = read_verdicts(stretch, roles, self.options, card_key)
            accepted = self.accept(stretch)
            if faults:
                events, kinds = select(events, accepted), take(kinds, accepted)
                labels, labelled_at = labels[accepted], labelled_at[accepted]
            if len(events):
                latest = _fill_times(events.times, latest, fallback)
                yield Rows(events, labels, labelled_at, kinds, timed), stretch, accepted

    def stretches(self, roles: Roles) -> Iterator[Stretch]:
        keep = (*roles.fields.keep, roles.label, roles.labelled_at, roles.kind)
        fields, self._skipped_this_time = msgspec.structs.replace(roles.fields, keep=keep), 0
        spellings = Spellings(self.table, fields, self.options, self._tell)
        for stretch in spellings.stretches(roles.labelled_at):
            self.share_read = stretch.share_read
            yield stretch

    def accept(self, stretch: Stretch) -> Array:
        """The rows that have no fault. Any other stops the reading, or is reported as skipped."""
        for row, fault in sorted(stretch.faults.items()):
            needs_advice = fault.reason in _ADVICE and "; add --" not in str(fault)
            advice = f"; {_ADVICE[fault.reason]}" if needs_advice else ""
            message = f"{self.name}, {self.table.place} {stretch.places[row]}: {fault}{advice}"
            if not self.options.skip_bad_rows:
                raise BadInput(f"{message}. To go on past bad rows, add --skip-bad-rows")
            self._skipped_this_time += 1
            if self._skipped_this_time > self.skipped:  # a second reading reports nothing twice
                self.skipped += 1
                self.on_skip(message)
        return accepted_rows(len(stretch.places), stretch.faults)


@contextmanager
def open_file(name: str, options: FileOptions, tell: Tell = lambda _: None) -> Iterator[InputFile]:
    tell = cache(tell)  # a second reading says nothing twice
    with ExitStack() as cleanup:
        yield InputFile(name, open_table(name, options, cleanup, tell), options, tell)


def _fill_times(times: Array, latest: float, fallback: float) -> float:
    """Fill the gaps in place, and return the last time that the file has given."""
    known = np.flatnonzero(~np.isnan(times))
    if len(known) == 0:
        times[:] = fallback if math.isnan(latest) else latest
        return latest
    if len(known) < len(times):
        times[: known[0]] = times[known[0]] if math.isnan(latest) else latest
        times[known[0] :] = np.repeat(times[known], np.diff(known, append=len(times)))
    return float(times[-1])
