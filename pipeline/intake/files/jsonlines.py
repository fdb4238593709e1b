"""JSON Lines, through the parser that reads topics."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import IO, Any

import msgspec

from pipeline import limits
from pipeline.errors import BadInput
from pipeline.intake.faults import Unreadable
from pipeline.intake.fields import Fields
from pipeline.intake.files.options import FileOptions
from pipeline.intake.files.source import Source
from pipeline.intake.files.table import SAMPLE_ROWS, STRETCH_BYTES, Stretch
from pipeline.intake.records import RecordParser
from pipeline.intake.syntax import members_of


class JsonLines:
    form, place, delimiter = "JSON Lines", "line", ""

    def __init__(self, source: Source, options: FileOptions) -> None:
        self._source, self._skip = source, options.skip_lines or 0
        self.sample: dict[str, list[Any]] = {}
        with source.open() as opened:
            lines, _ = next(self._numbered_lines(opened.content), ([], []))
        for line in lines[:SAMPLE_ROWS]:
            # A bad line is named when it is read. Of a huge one the names are sample enough.
            with suppress(ValueError, RecursionError, Unreadable):
                is_huge = len(line) > STRETCH_BYTES
                record = dict.fromkeys(members_of(line)) if is_huge else msgspec.json.decode(line)
                self._add_to_sample(record, ())

    def digest(self) -> str:
        return self._source.digest

    def stretches(self, fields: Fields) -> Iterator[Stretch]:
        parser = RecordParser(fields)
        with self._source.open() as opened:
            for lines, numbers in self._numbered_lines(opened.content):
                names, cells, faults = parser.parse(lines)
                if any(is_remark(lines[row]) for row in faults):
                    kept = [at for at, line in enumerate(lines) if not is_remark(line)]
                    numbers = [numbers[at] for at in kept]
                    names, cells, faults = parser.parse([lines[at] for at in kept])
                yield Stretch(names, cells, faults, numbers, opened.share_read())

    def _numbered_lines(self, content: IO[bytes]) -> Iterator[tuple[list[bytes], Sequence[int]]]:
        for _ in range(self._skip):
            _rest_of_line(content)
        first = self._skip + 1
        for stretch in count():
            chunk = content.read(STRETCH_BYTES) + _rest_of_line(content)
            if not chunk:
                return
            lines = (chunk if stretch else chunk.removeprefix(codecs.BOM_UTF8)).splitlines()
            yield lines, range(first, first + len(lines))
            first += len(lines)

    def _add_to_sample(self, value: Any, path: tuple[str, ...]) -> None:
        if isinstance(value, dict):
            for key, member in value.items():
                self._add_to_sample(member, (*path, key))
        elif path and len(self.sample) < limits.FIELDS:
            values = self.sample.setdefault(".".join(path), [])
            if value is not None and value != "":
                values.append(value)


class JsonArray(JsonLines):
    """One array of objects, which is written out again with one on each line."""

    form, place = "JSON", "record"

    def __init__(self, source: Source) -> None:
        with source.open() as opened:
            content = opened.content.read().removeprefix(codecs.BOM_UTF8)
        try:
            records = msgspec.json.decode(content, type=list[msgspec.Raw])
        except (ValueError, RecursionError) as error:
            raise BadInput(f"cannot read {source.name} as a JSON array: {error}") from None
        # JSON has line ends only between its tokens.
        source.rewrite(bytes(record).translate(None, b"\r\n") + b"\n" for record in records)
        super().__init__(source, FileOptions())


def is_remark(line: bytes) -> bool:
    """A blank line, a comment, or the fence of a block that was copied out of Markdown."""
    return not line.strip() or line.lstrip().startswith((b"//", b"#", b"```"))


def _rest_of_line(content: IO[bytes]) -> bytes:
    """Of a line that is too long, only enough to show that it is."""
    rest = piece = content.readline(limits.RECORD_BYTES + 1)
    while piece and not piece.endswith(b"\n"):
        piece = content.readline(STRETCH_BYTES)
    return rest
