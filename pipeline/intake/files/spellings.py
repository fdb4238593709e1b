"""Respells a file's numbers and times as records have them.

A cell that can be read in two ways, such as 1,234 or 02/01/2027, is read as the others in its
column are. If they do not settle it either, it is refused.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain
from typing import Final, NamedTuple

from pipeline.intake.cells import values_of
from pipeline.intake.faults import Unreadable
from pipeline.intake.fields import Fields, role_of
from pipeline.intake.files import amounts, dates
from pipeline.intake.files.options import FileOptions
from pipeline.intake.files.table import MISSING, Stretch, Table, Tell
from pipeline.intake.files.tidying import EVERY_CELL, ODD_AMOUNTS, ODD_TIMES, respell, rows_among

_WHOLE: Final = re.compile(r"(-?\d+)([.,]0+)?")
_WITH_COMMA: Final = re.compile(r"-?\d+(\.\d{3}){0,2}(,\d+)?")

_Settled = Callable[[], str | None]  # a column's way, looked for only when a cell needs it


class _Speller(NamedTuple):
    cells: int  # which of them need it
    spell: Callable[[str], str]


class Spellings:
    def __init__(self, table: Table, fields: Fields, options: FileOptions, tell: Tell) -> None:
        self._table, self._fields, self._options, self._tell = table, fields, options, tell

    def stretches(self, labelled_at: str) -> Iterator[Stretch]:
        fields = self._fields
        mark = cache(self._decimal_mark)
        others = {name: self._of_other(name, mark) for name in self._table.sample}
        spellers = {name: speller for name, speller in others.items() if speller}
        spellers |= {name: self._of_time(name) for name in (fields.ts, labelled_at)}
        spellers[fields.amount] = _Speller(
            ODD_AMOUNTS, partial(amounts.plain_amount, column_mark=mark)
        )
        for stretch in self._table.stretches(fields):
            for column, name in enumerate(stretch.names):
                if name in spellers:
                    stretch = _respelt(stretch, column, spellers[name])
            yield stretch

    def _decimal_mark(self) -> str | None:
        name = self._fields.amount
        if shown := self._options.decimal or self._shown_by(name, amounts.decimal_marks):
            return shown
        # Semicolons go with decimal commas. Elsewhere a lone 1.234 is what JSON takes it for.
        texts = chain.from_iterable(self._column(name))
        return None if self._table.delimiter == ";" or any("," in one for one in texts) else "."

    def _of_time(self, name: str) -> _Speller:
        options, sample = self._options, self._sample(name)
        if options.time_format:
            by_format = partial(dates.time_by_format, time_format=options.time_format)
            return _Speller(EVERY_CELL, by_format)
        for fits, spell, meaning in (
            (dates.are_serial_days, dates.time_of_serial, "a spreadsheet's count of days"),
            (dates.are_compact_days, dates.time_of_compact, "year, month and day"),
        ):
            if sample and fits(sample):
                self._tell(f"Reading {name!r} as {meaning}. For seconds, add --time-format %s.")
                return _Speller(EVERY_CELL, spell)

        @cache
        def order() -> str | None:
            if options.day_first is not None:
                return dates.DAY_FIRST if options.day_first else dates.MONTH_FIRST
            return self._shown_by(name, dates.day_orders) or (
                None
                if name == self._fields.ts
                else self._shown_by(self._fields.ts, dates.day_orders)
            )

        return _Speller(ODD_TIMES, partial(dates.plain_time, column_order=order))

    def _of_other(self, name: str, amount_mark: _Settled) -> _Speller | None:
        """So that 8003.0, as pandas writes it beside a gap, is a category, and 0,47 is none."""
        role, sample = role_of(self._fields, name), self._sample(name)
        is_name = role in ("id", "user", "entity")
        is_untyped = self._table.delimiter and role in ("possible entity", "bayes_factor")
        if not (is_name or is_untyped) or all(text.lstrip("-").isdecimal() for text in sample):
            return None
        if all(map(_WHOLE.fullmatch, sample)):
            return _Speller(EVERY_CELL, _without_point)
        if is_name or not all(map(_WITH_COMMA.fullmatch, sample)):
            return None
        has_fractions = any("," in one and amounts.decimal_marks(one) == "," for one in sample)
        if has_fractions or (self._table.delimiter == ";" and amount_mark() == ","):
            return _Speller(ODD_AMOUNTS, partial(amounts.plain_amount, column_mark=lambda: ","))
        return None

    def _shown_by(self, name: str, readings: Callable[[str], str]) -> str | None:
        """The reading that the column's first telling cells allow, if they agree."""
        for texts in self._column(name):
            if shown := {one for one in map(readings, set(texts)) if len(one) == 1}:
                return shown.pop() if len(shown) == 1 else None
        return None

    def _column(self, name: str) -> Iterator[list[str]]:
        yield self._sample(name)
        for names, cells, *_ in self._table.stretches(self._fields):
            if name in names:
                yield [one for one in values_of(cells, names.index(name)) if isinstance(one, str)]

    def _sample(self, name: str) -> list[str]:
        texts = (str(value).strip() for value in self._table.sample.get(name, ()))
        return [text for text in texts if text not in MISSING]


def _respelt(stretch: Stretch, column: int, speller: _Speller) -> Stretch:
    rows, texts = rows_among(stretch.cells, column, speller.cells), []
    if not len(rows):
        return stretch
    for row, value in zip(rows.tolist(), values_of(stretch.cells, column, rows), strict=True):
        text = str(value)
        try:
            texts.append("" if text in MISSING else speller.spell(text))
        except Unreadable as doubt:
            fault = Unreadable(doubt.reason, f"in {stretch.names[column]!r}, {doubt}")
            stretch.faults.setdefault(row, fault)
            texts.append("")
    return stretch._replace(cells=respell(stretch.cells, column, rows, texts))


def _without_point(text: str) -> str:
    found = _WHOLE.fullmatch(text)
    return found[1] if found else text
