"""CSV, TSV and their like."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from operator import itemgetter
from typing import Any, Final

from pipeline import limits
from pipeline.errors import BadInput
from pipeline.intake.cells import Cells, cells_of, pack_rows
from pipeline.intake.faults import Faults, Unreadable
from pipeline.intake.fields import Fields
from pipeline.intake.files.dialects import column_names, dialect_of, first_rows, is_header
from pipeline.intake.files.options import FileOptions
from pipeline.intake.files.source import Opened, Source
from pipeline.intake.files.table import NOT_UTF8, SAMPLE_ROWS, STRETCH_BYTES, Stretch, Tell
from pipeline.intake.files.tidying import blank_nulls, tidy_cells
from pipeline.intake.files.titles import is_blank, is_total, is_units, title_height

_BLOCK_SIZE: Final = 64 * limits.KIB
_LINE_END: Final = re.compile(r"\r\n?|\n")
_UNDECODED: Final = re.compile("[\udc80-\udcff]")

Row = tuple[str, ...]  # the garbage collector soon stops visiting a tuple, but never a list


class _Blocks:
    """A text in blocks of whole lines. No line is read far past the limit."""

    def __init__(self, text: io.TextIOWrapper) -> None:
        self._text, self.size = text, 0

    def __iter__(self) -> Iterator[Iterable[str]]:
        while block := self._text.read(_BLOCK_SIZE):
            rest = self._text.readline(limits.RECORD_BYTES + 1)
            self.size += len(block) + len(rest)
            if len(rest) <= limits.RECORD_BYTES:
                yield io.StringIO(block + rest, newline="")
                continue
            yield io.StringIO(block, newline="").readlines()[:-1]
            raise csv.Error("line limit")


class Delimited:
    place = "line"

    def __init__(self, source: Source, options: FileOptions, tell: Tell) -> None:
        csv.field_size_limit(limits.RECORD_BYTES)
        self._source, self._skip, self._tell = source, options.skip_lines or 0, tell
        with source.open() as opened:
            head = self._text(opened).read(STRETCH_BYTES)
        self._dialect = dialect_of(head, options)
        self.delimiter: str = self._dialect["delimiter"]
        self.form = "TSV" if self.delimiter == "\t" else "CSV"
        if options.skip_lines is None and options.header is not False:
            self._skip_title(head)
        with source.open() as opened:
            rows, lines = next(self._numbered_rows(opened), ([], []))
        filled = [at for at, row in enumerate(rows[:SAMPLE_ROWS]) if not is_blank(row)]
        top = [rows[at] for at in filled] or [()]
        if len(top[0]) > limits.FIELDS:
            raise BadInput(f"{source.name} has over {limits.FIELDS} columns")
        has_header = bool(filled) and (is_header(top) if options.header is None else options.header)
        self._header = top[0] if has_header else None
        self._names = column_names(self._header or [""] * len(top[0]))
        self._units_line = None
        if has_header and len(top) > 2 and is_units(top[1]):
            self._units_line = lines[filled[1]]
            tell(f"Passing over the units on line {self._units_line}.")
        rows, _ = self._of_data(top, [lines[at] for at in filled] or [0])
        self.sample = {
            name: [cell for row in rows if (cell := "".join(row[at : at + 1]))]
            for at, name in enumerate(self._names)
        }

    def digest(self) -> str:
        return self._source.digest

    def stretches(self, fields: Fields) -> Iterator[Stretch]:
        texts = {path for role in ("subject", "text", "email") for path in fields.paths(role)}
        with self._source.open() as opened:
            for rows, lines in self._numbered_rows(opened):
                faults: Faults = {}
                if not self._is_regular(rows):
                    rows, lines = self._of_data(rows, lines)
                    faults = self._even_out(rows)
                cells = self._cells(rows, lines)
                tidy_cells(cells, [name in texts for name in self._names])
                blank_nulls(cells, self._names, fields)
                yield Stretch(self._names, cells, faults, lines, opened.share_read())

    def _skip_title(self, head: str) -> None:
        rows, lines = first_rows(head, self._dialect)
        height = title_height(rows)
        self._skip = lines[height]
        if not all(map(is_blank, rows[:height])):
            self._tell(
                f"Reading from the header on line {self._skip + 1}; --skip-lines changes it."
            )

    def _of_data(self, rows: list[Row], lines: Sequence[int]) -> tuple[list[Row], Sequence[int]]:
        """Without blank rows, units, totals and the header, which joined files repeat."""
        kept = [
            at
            for at, row in enumerate(rows)
            if not is_blank(row) and row != self._header and lines[at] != self._units_line
        ]
        if kept and is_total(rows[kept[-1]]):
            self._tell(f"Passing over the totals on line {lines[kept.pop()]}.")
        return [rows[at] for at in kept], [lines[at] for at in kept]

    def _text(self, opened: Opened) -> io.TextIOWrapper:
        # Bytes that are not UTF-8 are carried along, so that their line can be named.
        text = io.TextIOWrapper(opened.content, "utf-8-sig", "surrogateescape", newline="")
        for _ in range(self._skip):
            text.readline()
        return text

    def _numbered_rows(self, opened: Opened) -> Iterator[tuple[list[Row], Sequence[int]]]:
        blocks = _Blocks(self._text(opened))
        reader: Any = csv.reader(chain.from_iterable(blocks), **self._dialect)
        while True:
            rows: list[Row] = []
            first, until = self._skip + reader.line_num + 1, blocks.size + STRETCH_BYTES
            try:
                for row in reader:
                    rows.append(tuple(row))
                    if blocks.size >= until:
                        break
            except csv.Error as error:
                raise self._malformed(_first_lines(rows, first)[-1], error) from None
            if not rows:
                return
            one_line_each = self._skip + reader.line_num + 1 - first == len(rows)
            numbers = range(first, first + len(rows)) if one_line_each else None
            yield rows, numbers or _first_lines(rows, first)[:-1]

    def _is_regular(self, rows: list[Row]) -> bool:
        """A quick test. Blank rows, units and totals start with a blank cell or end the file."""
        return (
            set(map(len, rows)) == {len(self._names)}
            and all(map(str.strip, map(itemgetter(0), rows)))
            and self._header not in rows
            and not is_total(rows[-1])
        )

    def _even_out(self, rows: list[Row]) -> Faults:
        width, faults = len(self._names), {}
        for at, row in enumerate(rows):
            if len(row) < width or not is_blank(row[width:]):
                message = f"it has {len(row)} cells, and the first row has {width}"
                hint = "" if len(row) < width else "; to pass over a title, add --skip-lines N"
                faults[at] = Unreadable("bad_row", message + hint)
            rows[at] = row[:width]
        return faults

    def _cells(self, rows: list[Row], lines: Sequence[int]) -> Cells:
        try:
            return cells_of([pack_rows(rows)], len(self._names), len(rows))
        except UnicodeEncodeError:
            at = next(at for at, row in enumerate(rows) if _UNDECODED.search("".join(row)))
            where = f"{self._source.name}, line {lines[at]}"
            raise BadInput(f"{where}: it is not UTF-8; {NOT_UTF8}") from None

    def _malformed(self, line: int, error: csv.Error) -> BadInput:
        cause = "a quote is left open, or stands inside a quoted cell without being doubled"
        cause += "; if quotes are ordinary characters in this file, add --no-quotes"
        if "limit" in str(error):
            cause = f"the row is over {limits.RECORD_BYTES:,} bytes"
        return BadInput(f"{self._source.name}, line {line}: {cause}")


def _first_lines(rows: list[Row], first: int) -> list[int]:
    """The line on which each row starts, and then the line after them."""
    heights = (1 + len(_LINE_END.findall(",".join(row))) for row in rows)
    return list(accumulate(heights, initial=first))
