"""What each kind of column accepts, applied to all the cells of a batch in one kernel."""

import math
from typing import Final

from pipeline.intake.cards import may_hold_card
from pipeline.intake.cells import BOOLEAN, FLOAT, INTEGER, NULL, STRING
from pipeline.intake.times import epoch_seconds, read_usual_time
from pipeline.limits import AMOUNT, ENTITY_BYTES, NAME_BYTES, RECORD_BYTES, TEXT_BYTES
from scoring.kernel import inlined, inner, kernel
from scoring.ragged import Array, copy_into

# What a column holds. Those from TIME on are numbers, and the others are strings.
NAME, CODE, CATEGORY, POSSIBLE_CATEGORY, TEXT, MAIL, TIME, MONEY, FACTOR = range(9)

# What was found in a row, as bits. UNUSUAL is a string that Python has to read as a number.
PRESENT, ABSENT, CARD, UNUSUAL, WRONG_TYPE, TOO_LONG, IMPOSSIBLE = (1 << bit for bit in range(7))
NOT_ASCII: Final = 0x80  # of a name, a code or a category: it may have several spellings

NO_SOURCE: Final = -1
_NEWLINE, _DOT, _MINUS, _ZERO, _NINE, _E, _PLUS, _SPACE = b"\n.-09e+ "
_EXACT_DIGITS: Final = 15
_LOWER_CASE: Final = 0x20


@kernel
def check_cells(
    kinds: Array,
    starts: Array,
    stops: Array,
    numbers: Array,
    data: Array,
    plan: Array,
    amount_source: int,
    read_data: Array,
    read_offsets: Array,
    read_numbers: Array,
    marks: Array,
    summary: Array,
) -> None:
    """Fill a column for each row of `plan`, which is what it holds and then its sources.

    A column's row of `summary` gets where its strings start and stop, and all of its marks.
    """
    at = 0
    for column in range(len(plan)):
        holds, base, all_marks = plan[column, 0], at, 0
        read_offsets[column, 0] = 0
        for row in range(kinds.shape[1]):
            mark, number, row_start = 0, 1.0 if holds == FACTOR else math.nan, at
            for source in plan[column, 1:]:
                if source == NO_SOURCE or kinds[source, row] == NULL:
                    continue
                kind, text = kinds[source, row], data[starts[source, row] : stops[source, row]]
                if holds >= TIME:
                    if kind != STRING or len(text):
                        mark, number = _check_number(holds, kind, text, numbers[source, row])
                    continue
                if holds == POSSIBLE_CATEGORY and (
                    amount_source == NO_SOURCE or kinds[amount_source, row] == NULL
                ):
                    continue
                if NAME < holds < TEXT:
                    start, stop = unspaced(text, 0, len(text))
                    text = text[start:stop]
                found = _check_string(holds, kind, text)
                mark |= found
                if found & PRESENT and len(text):
                    if at > row_start:
                        read_data[at] = _NEWLINE
                        at += 1
                    at = copy_into(read_data, at, text)
            marks[column, row] = mark or ABSENT
            all_marks |= marks[column, row]
            read_numbers[column, row], read_offsets[column, row + 1] = number, at - base
        summary[column, 0], summary[column, 1], summary[column, 2] = base, at, all_marks


@inlined
def unspaced(data: Array, start: int, stop: int) -> tuple[int, int]:
    while start < stop and data[stop - 1] <= _SPACE:
        stop -= 1
    while start < stop and data[start] <= _SPACE:
        start += 1
    return start, stop


@inlined
def _check_string(holds: int, kind: int, text: Array) -> int:
    if holds >= TEXT:
        fits, longest = kind == STRING, TEXT_BYTES if holds == TEXT else RECORD_BYTES
    else:
        fits = kind in (STRING, INTEGER) or (kind == BOOLEAN and holds >= CATEGORY)
        longest = NAME_BYTES
    if holds == POSSIBLE_CATEGORY and (not fits or len(text) > ENTITY_BYTES or _is_decimal(text)):
        return 0
    if holds == MAIL and fits and _is_address(text):
        return 0
    if not fits:
        return WRONG_TYPE
    if len(text) > longest:
        return TOO_LONG
    if len(text) == 0 and holds != TEXT:  # an empty message is still a message
        return 0
    mark = PRESENT | CARD if holds != MAIL and may_hold_card(text) else PRESENT
    if holds < TEXT:
        for byte in text:
            mark |= byte & NOT_ASCII
    return mark


@inlined
def _is_decimal(text: Array) -> bool:
    """A measurement is no category, and in a CSV file only its spelling shows what it is."""
    points = 0
    for byte in text:
        if byte == _DOT:
            points += 1
        elif not _ZERO <= byte <= _NINE and byte != _MINUS:
            in_exponent = points and (byte | _LOWER_CASE == _E or byte == _PLUS)
            if not in_exponent:
                return False
    return points == 1


@inner
def _check_number(holds: int, kind: int, text: Array, number: float) -> tuple[int, float]:
    if kind == STRING:
        seconds = read_usual_time(text) if holds == TIME else math.nan
        if not math.isnan(seconds):
            return PRESENT, seconds
        number = _read_usual_number(text)
        if math.isnan(number):
            return UNUSUAL, number
    elif kind != INTEGER and kind != FLOAT:
        return WRONG_TYPE, math.nan
    number = possible_number(holds, number)
    return IMPOSSIBLE if math.isnan(number) else PRESENT, number


@inlined
def _read_usual_number(text: Array) -> float:
    """Reads 1234.56, where one division rounds it correctly. NaN leaves the rest to Python."""
    digits, scale, past_point = 0, 1, False
    for byte in text:
        if _ZERO <= byte <= _NINE:
            digits, scale = 10 * digits + byte - _ZERO, 10 * scale if past_point else 1
        elif byte == _DOT and not past_point:
            past_point = True
        else:
            return math.nan
    return digits / scale if past_point < len(text) <= _EXACT_DIGITS else math.nan


@inlined
def _is_address(text: Array) -> bool:
    """An `email` with no white space is an address, and not a mail."""
    for byte in text:  # noqa: SIM110
        if byte <= _SPACE:
            return False
    return True


@inlined
def possible_number(holds: int, number: float) -> float:
    """The number as its column stores it, or NaN where it cannot be one."""
    if holds == TIME:
        return epoch_seconds(number)
    possible = abs(number) <= AMOUNT if holds == MONEY else 0 < number < math.inf
    return number if possible else math.nan
