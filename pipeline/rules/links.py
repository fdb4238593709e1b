"""The hosts that an event links to, in its text or behind a mail's HTML."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import Final
from urllib.parse import urlsplit

import numpy as np

from pipeline.errors import BadInput
from pipeline.intake.batches import Events
from scoring import ragged

MOST_LABELS: Final = 8  # of a listed host
# Scripts that put no spaces between words are left out, so that a host ends where they start.
_LETTER: Final = "[0-9a-z\u00df-\u00f6\u00f8-\u024f\u0370-\u05ea\u0620-\u0669]"
_LABEL: Final = f"{_LETTER}++(?:-++{_LETTER}++)*+"
_HOST: Final = re.compile(rf"{_LABEL}(?:\.{_LABEL})*+")
_INVISIBLE: Final = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff]")
_MAIL_LINK: Final = re.compile(r"^link: (.*)", re.M)
_LONGEST_LABEL: Final = 63
_DOT, _SPACE = b". "


def linked_hosts(events: Events) -> Iterator[tuple[int, list[str]]]:
    """Each link's row, with its host and then the domains above that. A link needs no scheme."""
    # A dot with no space after it is rare in prose, so most texts are never decoded.
    data, offsets = events.texts
    dots = np.flatnonzero(data[:-1] == _DOT)
    dots = dots[(data[dots + 1] > _SPACE) & (data[dots + 1] != _DOT)]
    owners = offsets.searchsorted(dots, side="right") - 1
    rows = np.union1d(owners, np.flatnonzero(ragged.lengths_of(events.details)))
    texts, details = (
        ragged.to_strings(ragged.take(column, rows)) for column in (events.texts, events.details)
    )
    for row, text, facts in zip(rows.tolist(), texts, details, strict=True):
        for host in _hosts_in(f"{text} {' '.join(_MAIL_LINK.findall(facts))}" if facts else text):
            labels = [*map(_in_ascii, host.split(".")[-MOST_LABELS:])]
            yield row, [".".join(labels[start:]) for start in range(len(labels))]


def host_named(given: str) -> str:
    """The host of a link, or a host however it is written, as the lists keep it."""
    with suppress(ValueError):
        host = urlsplit(given if "://" in given else f"//{given}").hostname or ""
        labels = _folded(host).removeprefix("*").strip(".").split(".")
        host = ".".join(map(_in_ascii, labels))
        if _HOST.fullmatch(host) and len(labels) <= MOST_LABELS:
            return host
    raise BadInput(f"{given!r} is not a host like example.com, of up to {MOST_LABELS} parts")


def _hosts_in(text: str) -> set[str]:
    words = [word for word in _folded(text).split() if "." in word]
    return {host for host in _HOST.findall(" ".join(words)) if "." in host}


def _folded(text: str) -> str:
    """As a browser would read a host."""
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    return text.lower()


def _in_ascii(label: str) -> str:
    if label.isascii() or len(label) > _LONGEST_LABEL:
        return label
    return f"xn--{label.encode('punycode').decode()}"
