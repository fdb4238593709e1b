"""A text's evidence, credited to its own words."""

from itertools import pairwise
from typing import Final, NamedTuple

import numpy as np

from scoring.cases import Cases, has_text
from scoring.kernel import inlined, inner, kernel
from scoring.odds import Reason
from scoring.ragged import Array, Record, row
from scoring.text.alphabet import GLYPH, SIGN
from scoring.text.calibration import CORRECTIONS, DISGUISE, NOVELTY, RATIOS, SIZE, STRENGTHS, WHOLE
from scoring.text.model import TextModel, assess, bad_share, read, weigh
from scoring.text.novelty import novelty_of
from scoring.text.sheet import DISGUISED, FIRST_DETAIL, LENGTH, PLACES, UNUSUAL
from scoring.text.slots import ratio

_WORD, _DETAIL = 0, FIRST_DETAIL
_NAMES: Final = {
    LENGTH: "length of the text",
    DISGUISED: "disguised words",
    UNUSUAL: "unusual words",
}
_LONGEST_QUOTE: Final = 80  # bytes
_NEGLIGIBLE: Final = 0.002  # nats; it would be shown as 0.00 decibans
_PIECE: Final = np.dtype([("sort", "i8"), ("start", "i8"), ("stop", "i8"), ("log_odds", "f8")])


class Span(NamedTuple):
    """`text[start:stop]`, in characters, and the evidence credited to it."""

    start: int
    stop: int
    log_odds: float


def text_reasons(model: TextModel, sheet: Array, cases: Cases, most: int) -> list[list[Reason]]:
    """For each case its strongest pieces, at most `most`, strongest first."""
    pieces, counts = _strongest(model, sheet, cases, most, merged=True)
    texts, details = cases.texts.data.tobytes(), cases.details.data.tobytes()
    reasons = [
        Reason(
            f'word "{texts[start:stop].decode(errors="ignore")}"'
            if sort == _WORD
            else _NAMES.get(sort) or details[start:stop].decode(errors="ignore").strip(),
            log_odds,
        )
        for sort, start, stop, log_odds in pieces.tolist()
    ]
    return [reasons[start:stop] for start, stop in pairwise(counts)]


def text_spans(model: TextModel, sheet: Array, cases: Cases, most: int = 60) -> list[list[Span]]:
    """For each case the words to highlight, in the order of the text. They never overlap."""
    pieces, counts = _strongest(model, sheet, cases, most, merged=False)
    spans = []
    for index, first_byte in enumerate(cases.texts.offsets[:-1].tolist()):
        text = cases.texts.data[first_byte : cases.texts.offsets[index + 1]]
        characters = np.append(0, np.cumsum(text & 0xC0 != 0x80))
        spans.append(
            sorted(
                Span(int(characters[start - first_byte]), int(characters[stop - first_byte]), term)
                for sort, start, stop, term in pieces[counts[index] : counts[index + 1]].tolist()
                if sort == _WORD
            )
        )
    return spans


def _strongest(
    model: TextModel, sheet: Array, cases: Cases, most: int, merged: bool
) -> tuple[Array, list[int]]:
    most = min(most, PLACES)
    pieces, counts = np.empty(most * len(cases.facts), _PIECE), np.zeros(len(cases.facts) + 1, int)
    _explain(model, sheet, cases, most, merged, pieces, counts)
    return pieces[: counts[-1]], counts.tolist()


@kernel
def _explain(
    model: TextModel,
    sheets: Array,
    cases: Cases,
    most: int,
    merged: bool,
    pieces: Array,
    counts: Array,
) -> None:
    sheet, count = sheets[0], 0
    for index in range(len(cases.facts)):
        if has_text(cases, index):
            _credit(model, sheet, cases, index)
            if merged:
                _merge_repeats(sheet)
            for _ in range(most):
                place = _strongest_place(sheet)
                if abs(sheet.credits[place]) < _NEGLIGIBLE:
                    break
                _locate(sheet, cases, index, place, merged, pieces[count])
                sheet.credits[place] = 0
                count += 1
        counts[index + 1] = count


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
        _calibrate_terms(
            sheet, gains, np.float32(bad_share(model.totals)), weigh(model, sheet).length
        )
        sheet.credits[LENGTH] = 0 if sheet.buried else gains[SIZE] * sheet.inputs[WHOLE, SIZE]
        sheet.credits[DISGUISED] = gains[DISGUISE] * sheet.disguised
        sheet.credits[UNUSUAL] = gains[NOVELTY] * novelty
    for token in range(sheet.token_count):
        sheet.credits[sheet.places[token]] += sheet.terms[token]


@inlined
def _calibrate_terms(sheet: Record, gains: Array, share: np.float32, length: float) -> None:
    for token in range(sheet.token_count):
        evidence = ratio(sheet.bad[token], sheet.good[token], share) * np.sqrt(sheet.squares[token])
        correction = sheet.corrections[token] * sheet.reaches[token]
        term = gains[RATIOS] * evidence + gains[STRENGTHS] * abs(evidence)
        sheet.terms[token] = (term + gains[CORRECTIONS] * correction) / length


@inlined
def _merge_repeats(sheet: Record) -> None:
    """Move each word's credit to its first appearance, found through a small table of guesses."""
    guesses = sheet.guesses
    for word in range(sheet.word_count):
        cell = np.uint32(sheet.hashes[word] >> np.uint64(32)) % len(guesses)
        first = guesses[cell]
        if first < word and sheet.hashes[first] == sheet.hashes[word]:
            sheet.credits[first] += sheet.credits[word]
            sheet.credits[word] = 0
        else:
            guesses[cell] = word


@inner
def _strongest_place(sheet: Record) -> int:
    best = LENGTH
    for start, stop in (
        (0, sheet.word_count),
        (FIRST_DETAIL, FIRST_DETAIL + sheet.line_count),
        (LENGTH, PLACES),
    ):
        for place in range(start, stop):
            if abs(sheet.credits[place]) > abs(sheet.credits[best]):
                best = place
    return best


@inlined
def _locate(
    sheet: Record, cases: Cases, index: int, place: int, merged: bool, piece: Record
) -> None:
    piece.sort, piece.log_odds, piece.start, piece.stop = place, sheet.credits[place], 0, 0
    if place < FIRST_DETAIL:
        # One character of an unspaced script is no word to a reader; most of its words have two.
        paired = (
            merged
            and place > 0
            and sheet.forms[place] == GLYPH
            and sheet.forms[place - 1] & (GLYPH | SIGN) == GLYPH
        )
        first_byte = cases.texts.offsets[index]
        piece.sort = _WORD
        piece.start = first_byte + sheet.origins[sheet.starts[place - paired]]
        piece.stop = first_byte + sheet.origins[sheet.stops[place]]
    elif place < LENGTH:
        first_byte, line = cases.details.offsets[index], place - FIRST_DETAIL
        piece.sort = _DETAIL
        piece.start = first_byte + sheet.line_starts[line]
        piece.stop = first_byte + sheet.line_starts[line + 1] - 1
    if merged:
        piece.stop = min(piece.stop, piece.start + _LONGEST_QUOTE)
