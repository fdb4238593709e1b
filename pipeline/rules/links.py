"""The hosts that an event links to, in its text or behind a mail's HTML."""

import re
import unicodedata
from contextlib import suppress
from typing import Final
from urllib.parse import urlsplit

import numpy as np

from pipeline.errors import BadInput
from pipeline.intake.batches import Events
from scoring import ragged
from scoring.ragged import Array, Ragged

MOST_LABELS: Final = 8  # of a listed host
# Scripts that put no spaces between words are left out, so that a host ends where they start.
_LETTER: Final = "[0-9a-z\u00df-\u00f6\u00f8-\u024f\u0370-\u05ea\u0620-\u0669]"
_LABEL: Final = f"{_LETTER}++(?:-++{_LETTER}++)*+"
_HOST: Final = re.compile(rf"{_LABEL}(?:\.{_LABEL})*+")
_INVISIBLE: Final = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff]")
_MAIL_LINK: Final = re.compile(r"^link: (.*)", re.M)
_LONGEST_LABEL: Final = 63
_DOT, _SPACE = b". "


def linked_hosts(events: Events) -> dict[str, list[int]]:
    """Each host, with the rows that name it. A link needs no scheme."""
    rows = np.flatnonzero(_has_inner_dot(events.texts) | (ragged.lengths_of(events.details) > 0))
    hosts: dict[str, list[int]] = {}
    if not len(rows):
        return hosts
    texts = ragged.to_strings(ragged.take(events.texts, rows))
    if len(events.details.data):
        details = ragged.to_strings(ragged.take(events.details, rows))
        pairs = zip(texts, details, strict=True)
        texts = [" ".join([text, *_MAIL_LINK.findall(facts)]) for text, facts in pairs]
    for row, text in zip(rows.tolist(), texts, strict=True):
        for word in _folded(text).split():
            if "." in word:
                for host in _HOST.findall(word):
                    if "." in host:
                        hosts.setdefault(host, []).append(row)
    return hosts


def domains_of(host: str) -> list[str]:
    """A host as the lists keep it, and then each domain above it."""
    labels = host.split(".")[-MOST_LABELS:]
    if not host.isascii():
        labels = [*map(_in_ascii, labels)]
    return [".".join(labels[start:]) for start in range(len(labels))]


def host_named(given: str) -> str:
    """The host of a link, or a host however it is written, as the lists keep it."""
    with suppress(ValueError):
        host = urlsplit(given if "://" in given else f"//{given}").hostname or ""
        labels = _folded(host).removeprefix("*").strip(".").split(".")
        host = ".".join(map(_in_ascii, labels))
        if _HOST.fullmatch(host) and len(labels) <= MOST_LABELS:
            return host
    raise BadInput(f"{given!r} is not a host like example.com, of up to {MOST_LABELS} parts")


def _has_inner_dot(texts: Ragged) -> Array:
    """A dot with no space after it is rare in prose, so most texts need not be decoded."""
    after = np.flatnonzero(texts.data[:-1] == _DOT) + 1
    after = after[(texts.data[after] > _SPACE) & (texts.data[after] != _DOT)]
    rows = texts.offsets.searchsorted(after, side="right") - 1
    marks = np.zeros(len(texts.offsets) - 1, bool)
    marks[rows[texts.offsets[rows] < after]] = True
    return marks


def _folded(text: str) -> str:
    """As a browser would read a host."""
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    return text.lower()


def _in_ascii(label: str) -> str:
    if label.isascii() or len(label) > _LONGEST_LABEL:
        return label
    return f"xn--{label.encode('punycode').decode()}"
