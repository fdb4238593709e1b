"""An mbox, a single mail, or a folder of mail, as a table of id, time, mail and label."""

import email.utils
import hashlib
import mailbox
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Final, NamedTuple

from pipeline import limits
from pipeline.errors import BadInput
from pipeline.intake.cells import NESTED, STRING, Scalar, cells_of, pack_rows
from pipeline.intake.faults import Faults, Unreadable
from pipeline.intake.fields import Fields
from pipeline.intake.files.table import STRETCH_BYTES, Stretch

_NAMES: Final = ("id", "ts", "email", "label")
_HEAD_BYTES: Final = 16 * limits.KIB
_FIRST_LINE: Final = re.compile(rb"\s*(From |[!-9;-~]+:)")
_DATE: Final = re.compile(rb"^Date:(.*)", re.MULTILINE | re.IGNORECASE)
_WORDS: Final = re.compile("[a-z]+")
_LABEL_OF_FOLDER: Final = {"spam": "spam", "junk": "spam", "ham": "ham"}
_PLAUSIBLE_TIMES: Final = range(2**32)


class Entry(NamedTuple):
    place: str
    read: Callable[[], bytes]
    label: str | None


class Mailbox:
    """A mail's id is a digest of its bytes, so it holds as the mailbox grows."""

    place, delimiter = "mail", ""

    def __init__(self, form: str, entries: list[Entry]) -> None:
        self.form, self._entries = form, entries
        labels = [entry.label for entry in entries if entry.label]
        self.sample: dict[str, list[Any]] = {"id": [], "ts": [], "email": []}
        if labels:
            self.sample["label"] = labels

    def digest(self) -> str:
        return self._digest

    @cached_property
    def _digest(self) -> str:
        return _digest_of(b"".join(_digest_of(one.read()).encode() for one in self._entries))

    def stretches(self, fields: Fields) -> Iterator[Stretch]:
        repeats: Counter[str] = Counter()
        rows: list[tuple[Scalar | bytes, ...]] = []
        faults: Faults = {}
        size = 0
        for done, entry in enumerate(self._entries, 1):
            raw = entry.read()
            digest = _digest_of(raw)
            repeats[digest] += 1
            if not _FIRST_LINE.match(raw):
                faults[len(rows)] = Unreadable("bad_mail", "it does not start with a mail header")
            rows.append((f"{digest}-{repeats[digest]}", _time(raw), raw, entry.label))
            size += len(raw)
            if size >= STRETCH_BYTES or done == len(self._entries):
                cells = cells_of([pack_rows(rows)], len(_NAMES), len(rows))
                cells.kinds[cells.kinds == NESTED] = STRING  # these bytes are mail, not JSON
                places = [one.place for one in self._entries[done - len(rows) : done]]
                yield Stretch(_NAMES, cells, faults, places, done / len(self._entries))
                rows, faults, size = [], {}, 0


def open_mbox(path: Path) -> closing[mailbox.mbox]:
    return closing(mailbox.mbox(path, create=False))


def mbox_entries(box: mailbox.mbox) -> list[Entry]:
    return [
        Entry(str(at), partial(box.get_bytes, key), None) for at, key in enumerate(box.keys(), 1)
    ]


def file_entry(path: Path, place: str = "1", label: str | None = None) -> Entry:
    return Entry(place, partial(_read, path, limits.RECORD_BYTES + 1), label)


def folder_entries(folder: Path) -> list[Entry]:
    """In order of date, which mixes the subfolders. One named spam, junk or ham is a label."""
    paths = sorted(one for one in folder.rglob("[!.]*") if one.is_file())
    paths.sort(key=lambda path: _time(_read(path, _HEAD_BYTES)) or 0)
    places = [path.relative_to(folder) for path in paths]
    return [file_entry(folder / place, str(place), _label_of(place)) for place in places]


def _digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _label_of(place: Path) -> str | None:
    words = _WORDS.findall(str(place.parent).lower())
    if {"not", "non", "no"} & set(words):
        return None
    return next((_LABEL_OF_FOLDER[word] for word in words[::-1] if word in _LABEL_OF_FOLDER), None)


def _read(path: Path, size: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(min(size, path.stat().st_size))
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None


def _time(raw: bytes) -> int | None:
    found = _DATE.search(raw, 0, _HEAD_BYTES)
    with suppress(ValueError, OverflowError):
        parts = found and email.utils.parsedate_tz(found[1].decode("latin-1"))
        if parts and (seconds := email.utils.mktime_tz(parts)) in _PLAUSIBLE_TIMES:
            return seconds
    return None
