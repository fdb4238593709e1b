"""A text's evidence, credited to its own words."""

from typing import Final, NamedTuple

import numpy as np

from scoring.cases import Cases, has_text
from scoring.kernel import float64, inlined, inner, int64, kernel
from scoring.pieces import TEXT, Wording, new_pieces, offer
from scoring.ragged import Array, Record, row
from scoring.text.alphabet import GLYPH, SIGN
from scoring.text.calibration import (
    DISGUISE,
    NOVELTY,
    SIZE,
    WHOLE,
)
from scoring.text.model import TextModel, assess, read, weigh
from scoring.text.novelty import novelty_of
from scoring.text.ranking import share_out
from scoring.text.sheet import DISGUISED, FIRST_DETAIL, LENGTH, PLACES, UNUSUAL

_WORD, _DETAIL = 0, FIRST_DETAIL
_NAMES: Final = {
    LENGTH: "length of the text",
    DISGUISED: "disguised words",
    UNUSUAL: "unusual words",
}
_LONGEST_QUOTE: Final = 80  # bytes
_NEGLIGIBLE: Final = 0.002  # nats; it would be shown as 0.00 decibans


class Span(NamedTuple):
    """`text[start:stop]`, in characters, and the evidence credited to it."""

    start: int
    stop: int
    log_odds: float


def offer_text(model: TextModel, sheet: Array, cases: Cases, pieces: Array) -> None:
    """Offer each case's pieces. The subject of one is its sort, and the bytes that it quotes."""
    _offer_all(model, sheet, cases, True, pieces)


def text_wording(cases: Cases) -> Wording:
    texts, details = cases.texts.data.tobytes(), cases.details.data.tobytes()

    def name(sort: int, start: int, stop: int) -> str:
        if sort == _WORD:
            return f'word "{texts[start:stop].decode("utf-8", "ignore")}"'
        return _NAMES.get(sort) or details[start:stop].decode("utf-8", "ignore").strip()

    return name


def text_spans(model: TextModel, sheet: Array, cases: Cases, most: int = 60) -> list[list[Span]]:
    """For each case the words to highlight, in the order of the text. They never overlap."""
    pieces = new_pieces(len(cases.facts), min(most, PLACES))
    _offer_all(model, sheet, cases, False, pieces)
    spans = []
    for index, first_byte in enumerate(cases.texts.offsets[:-1].tolist()):
        text = cases.texts.data[first_byte : cases.texts.offsets[index + 1]]
        characters = np.append(0, np.cumsum(text & 0xC0 != 0x80))
        spans.append(
            sorted(
                Span(int(characters[start - first_byte]), int(characters[stop - first_byte]), term)
                for term, source, (sort, start, stop) in pieces[index].tolist()
                if source == TEXT and sort == _WORD
            )
        )
    return spans


@kernel
def _offer_all(model: TextModel, sheets: Array, cases: Cases, merged: bool, pieces: Array) -> None:
    sheet = sheets[0]
    for index in range(len(cases.facts)):
        if not has_text(cases, index):
            continue
        _credit(model, sheet, cases, index)
        if merged:
            _merge_repeats(sheet)
        lines = (FIRST_DETAIL, FIRST_DETAIL + sheet.line_count)
        for first, end in ((0, sheet.word_count), lines, (LENGTH, PLACES)):
            for place in range(first, end):
                if abs(sheet.credits[place]) >= _NEGLIGIBLE:
                    subject = _subject(sheet, cases, index, place, merged)
                    offer(pieces[index], float64(sheet.credits[place]), int64(TEXT), subject)


@inner
def _credit(model: TextModel, sheet: Record, cases: Cases, index: int) -> None:
    """Share the evidence among the places. A buried passage is explained as if it stood alone."""
    text, details = row(cases.texts, index), row(cases.details, index)
    novelty = novelty_of(cases.facts[index])
    read(model, sheet, text, details)
    whole = sheet.page_start, sheet.page_stop
    assess(model, sheet, text, details, novelty, False)
    if not sheet.buried and (sheet.page_start, sheet.page_stop) != whole:
        read(model, sheet, text, details)
    for place in range(sheet.word_count):
        sheet.credits[place] = 0
    for place in range(FIRST_DETAIL, PLACES):
        sheet.credits[place] = 0
    if not len(model.census):
        gains = model.beliefs[WHOLE].mean
        share_out(sheet, weigh(model, sheet), gains)
        sheet.credits[LENGTH] = 0 if sheet.buried else gains[SIZE] * sheet.inputs[WHOLE, SIZE]
        sheet.credits[DISGUISED] = gains[DISGUISE] * sheet.disguised
        sheet.credits[UNUSUAL] = gains[NOVELTY] * novelty
    for token in range(sheet.token_count):
        sheet.credits[sheet.places[token]] += sheet.terms[token]


@inlined
def _merge_repeats(sheet: Record) -> None:
    """Move each word's credit to its first appearance, found through a small table of guesses."""
    guesses = sheet.guesses
    for word in range(sheet.word_count):
        cell = sheet.hashes[word] % len(guesses)
        first = guesses[cell]
        if first < word and sheet.hashes[first] == sheet.hashes[word]:
            sheet.credits[first] += sheet.credits[word]
            sheet.credits[word] = 0
        else:
            guesses[cell] = word


@inlined
def _subject(
    sheet: Record, cases: Cases, index: int, place: int, merged: bool
) -> tuple[int, int, int]:
    sort, start, stop = place, 0, 0
    if place < FIRST_DETAIL:
        # One character of an unspaced script is no word to a reader; most of its words have two.
        paired = (
            merged
            and place > 0
            and sheet.forms[place] == GLYPH
            and sheet.forms[place - 1] & (GLYPH | SIGN) == GLYPH
        )
        sort, first_byte = _WORD, cases.texts.offsets[index]
        start = first_byte + sheet.origins[sheet.starts[place - paired]]
        stop = first_byte + sheet.origins[sheet.stops[place]]
    elif place < LENGTH:
        sort, first_byte = _DETAIL, cases.details.offsets[index]
        start = first_byte + sheet.line_starts[place - FIRST_DETAIL]
        stop = first_byte + sheet.line_starts[place - FIRST_DETAIL + 1] - 1
    return sort, start, min(stop, start + _LONGEST_QUOTE) if merged else stop
