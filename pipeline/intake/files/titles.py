"""The rows of a table that are for its readers: a title, a row of units, a row of totals."""

import re
from collections.abc import Sequence
from statistics import median_low
from typing import Final

from pipeline.intake.files.dialects import is_header
from pipeline.intake.files.naming import roles_named

Row = Sequence[str]

FENCE: Final = "```"  # around a table that was copied out of Markdown
_MOST_TITLE_ROWS: Final = 40
_TOTALS: Final = ("total", "totals", "grand total", "sum")
_UNIT: Final = re.compile(r"[-$€£¥%]?|[A-Z]{3}|\(\D{1,12}\)|\[\D{1,12}\]")
_FIGURE: Final = re.compile(r"[\W\d]*(?:[A-Z]{3}[\W\d]*)?")


def title_height(rows: Sequence[Row]) -> int:
    """How many rows stand above the header. Above anything but a header, none is a title."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    counts = [count for count in filled if count]
    usual = median_low(counts[len(counts) // 2 :] or [0])
    top = range(min(len(rows), _MOST_TITLE_ROWS))
    full = next((at for at in top if 2 * filled[at] > usual), None)
    if full is None:
        return 0
    named = (at for at in top if roles_named(rows[at]) > 1 and is_header(rows[at:]))
    header = next(named, full)
    return header if is_header(rows[header:]) else 0


def is_blank(row: Row) -> bool:
    return "".join(row).strip() in ("", FENCE)


def is_units(row: Row) -> bool:
    return len(row) > 2 and not row[0] and all(_UNIT.fullmatch(cell.strip()) for cell in row)


def is_total(row: Row) -> bool:
    is_named = row[0].strip(" :").lower() in _TOTALS
    return is_named and "" in row and any(row[1:]) and all(map(_FIGURE.fullmatch, row[1:]))
