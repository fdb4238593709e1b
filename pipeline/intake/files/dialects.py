"""How a delimited file is written: its separator, its quotes, and whether it has a header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, Final

from pipeline.errors import BadInput
from pipeline.intake.cards import hide_cards
from pipeline.intake.files.options import FileOptions
from pipeline.intake.verdicts import is_bad

_DELIMITERS: Final = "\t,;|"
_ROWS_COMPARED: Final = 200
_NUMBER_OR_DATE: Final = re.compile(r"-?\d[\d.,/:T Z+-]*")
_CODE: Final = re.compile(r"\S*\d\S*")


def dialect_of(head: str, options: FileOptions) -> dict[str, Any]:
    """The arguments for `csv.reader`."""
    delimiter = options.delimiter or max(_DELIMITERS, key=lambda one: _evenness(head, one))
    if not options.delimiter and not any(_evenness(head, delimiter)):
        delimiter = ","
    # Spreadsheets quote tab-separated cells, and most other programs do not.
    quotes = options.quotes
    if quotes is None:
        quotes = delimiter != "\t" or _quotes_are_sound(head, delimiter)
    return {
        "delimiter": delimiter,
        "quoting": csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
        "skipinitialspace": delimiter != " ",
        "strict": True,
    }


def first_rows(head: str, dialect: Mapping[str, Any]) -> tuple[list[list[str]], list[int]]:
    """The rows, however they are quoted, and the number of lines before each."""
    reader = csv.reader(io.StringIO(head, newline=""), **{**dialect, "strict": False})
    rows, lines = [], [0]
    for row in islice(reader, _ROWS_COMPARED):
        rows.append(row)
        lines.append(reader.line_num)
    return rows, lines


def _evenness(head: str, delimiter: str) -> tuple[int, int]:
    """How many rows it cuts into the same number of cells, and that number."""
    rows, _ = first_rows(head, {"delimiter": delimiter, "skipinitialspace": True})
    widths = Counter(len(row) for row in rows if row)
    most = max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))
    # A lone column may hold a few of any character.
    return most if most[0] >= widths[1] or (rows and len(rows[0]) > 1) else (0, 0)


def _quotes_are_sound(head: str, delimiter: str) -> bool:
    try:
        list(csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, strict=True))
    except csv.Error as error:
        return "end of data" in str(error)  # the head may stop inside a cell
    return True


def is_header(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row names the columns. It does unless it plainly holds values."""
    first = [cell.strip() for cell in rows[0]]
    if len(first) == 1:
        return not _CODE.fullmatch(first[0])
    for at, cell in enumerate(first):
        # A column may be named "spam", but then it holds 1 or true, and never "ham".
        below = {row[at].strip().lower() for row in rows[1:] if len(row) > at}
        if is_bad(cell) is not None and below & {"spam", "ham", "fraud", "legit"}:
            return False
    return not any(map(_NUMBER_OR_DATE.fullmatch, first))


def column_names(header: Sequence[str]) -> tuple[str, ...]:
    names = [cell.strip() or f"column{number}" for number, cell in enumerate(header, 1)]
    for name in names:
        if names.count(name) > 1:
            raise BadInput(
                f"two columns are named {hide_cards(name)[:40]!r}; rename one, or add --no-header"
                " if the first row holds values"
            )
    return tuple(names)
