"""A file's bytes: from a path or a pipe, gzipped or not, and readable more than once."""

import hashlib
import io
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Final, NamedTuple, cast

from isal import igzip, isal_zlib

from pipeline.errors import BadInput

_GZIP_MAGIC: Final = b"\x1f\x8b"
_DAMAGED_GZIP: Final[tuple[Any, ...]] = (EOFError, isal_zlib.error, igzip.BadGzipFile)
_ID_DIGITS: Final = 12


class Opened(NamedTuple):
    content: IO[bytes]
    stored: IO[bytes]
    size: int

    def share_read(self) -> float:
        return self.stored.tell() / max(self.size, 1)


class Source:
    """`name` is for messages. Copies made on the way last until `cleanup` closes."""

    def __init__(self, name: str, cleanup: ExitStack) -> None:
        self.name = "standard input" if name == "-" else name
        self.path, self._cleanup = Path(name), cleanup
        with self._failures():
            if name == "-":
                self._replace_with(sys.stdin.buffer)
            elif not self.path.is_file():
                with self.path.open("rb") as pipe:
                    self._replace_with(pipe)

    @contextmanager
    def open(self) -> Iterator[Opened]:
        with self._failures(), self.path.open("rb") as stored:
            zipped = stored.peek(len(_GZIP_MAGIC)).startswith(_GZIP_MAGIC)
            content = cast(IO[bytes], igzip.open(stored) if zipped else stored)
            yield Opened(content, stored, self.path.stat().st_size)

    def head(self, size: int) -> bytes:
        with self.open() as opened:
            return opened.content.read(size)

    @cached_property
    def digest(self) -> str:
        with self.open() as opened:
            content = cast(io.BufferedIOBase, opened.content)
            return hashlib.file_digest(content, "sha256").hexdigest()[:_ID_DIGITS]

    def unzip(self) -> None:
        """For the readers that seek."""
        with self.open() as opened:
            if opened.content is not opened.stored:
                self._replace_with(opened.content)

    def recode(self, encoding: str) -> None:
        """Make it UTF-8."""
        try:
            with self.open() as opened:
                text = io.TextIOWrapper(opened.content, encoding, newline="")
                with self._fresh_copy().open("w", encoding="utf-8", newline="") as copy:
                    shutil.copyfileobj(text, copy)
        except LookupError:
            raise BadInput(f"--encoding {encoding} is not an encoding") from None
        except UnicodeError:
            raise BadInput(f"{self.name} is not in {encoding}; try another --encoding") from None

    def rewrite(self, lines: Iterable[bytes]) -> None:
        with self._failures(), self._fresh_copy().open("wb") as copy:
            copy.writelines(lines)

    def _replace_with(self, content: IO[bytes]) -> None:
        with self._fresh_copy().open("wb") as copy:
            shutil.copyfileobj(content, copy)

    def _fresh_copy(self) -> Path:
        self.path = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory())) / "copy"
        return self.path

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGED_GZIP as error:
            raise BadInput(f"{self.name} is a damaged gzip file: {error}") from None
        except OSError as error:
            raise BadInput(f"cannot read {self.name}: {error.strerror or error}") from None
