"""The evidence in a text: read it, rank it, calibrate the rank, and look for a buried passage."""

import math
from typing import Final, NamedTuple

import numpy as np

from scoring.cases import Cases
from scoring.kernel import float64, inlined, inner, int64, kernel, prefetch
from scoring.ragged import Array, Ragged, Record, copy_into, lengths_of, row
from scoring.tables import Table, new_table
from scoring.text import calibration, passages, plain, ranking, slots
from scoring.text.calibration import PASSAGE, WHOLE, calibrated
from scoring.text.fingerprint import fingerprint
from scoring.text.novelty import note_words, novelty_of, read_novelty
from scoring.text.ranking import Sums
from scoring.text.sheet import CACHE_LINE, MOST_TOKENS, OVERLAP, tokens_at_most
from scoring.text.tokens import tokenize, tokenize_plainly

HALF_LIFE: Final = 1 << 17  # labels

_GOOD, _BAD, _GOOD_TOKENS, _BAD_TOKENS = range(4)
_TOWARDS_TOKENS: Final = 0.8
_READ_AHEAD: Final = 384  # bytes of the texts that come next
_LIMIT: Final = 1000.0  # nats
# A good text's worst passage need not look good, only not plainly bad.
_PASSAGE_LEEWAY: Final = 6.0
_FEWEST_WORDS_TAUGHT: Final = 24


class TextModel(NamedTuple):
    slots: Table
    totals: Array  # of good and bad texts, then of their tokens
    clock: Array  # how many texts it has learnt, including those taken back
    beliefs: Array
    census: Array  # only the plain model has one


def new_text_model(is_plain: bool) -> TextModel:
    return TextModel(
        slots=new_table(1 << slots.SLOT_BITS, slots.SLOT),
        totals=np.zeros(4),
        clock=np.zeros(1, np.int64),
        beliefs=calibration.new_beliefs(),
        census=np.zeros(int(is_plain), plain.CENSUS),
    )


@inlined
def score_text(
    model: TextModel, vocabulary: Record, sheet: Record, cases: Cases, index: int
) -> tuple[float, np.uint64]:
    """A new case's evidence and fingerprint. Its words become part of the traffic."""
    text, details, fact = row(cases.texts, index), row(cases.details, index), cases.facts[index]
    for ahead in range(0, _READ_AHEAD, CACHE_LINE):
        prefetch(cases.texts.data, cases.texts.offsets[index + 1] + ahead)
    prefetch(cases.facts, index + 2)
    read(model, sheet, text, details)
    read_novelty(vocabulary, sheet, fact)
    note_words(vocabulary, fact)
    likeness = fingerprint(sheet)
    return assess(model, sheet, text, details, novelty_of(fact), False), likeness


@inlined
def read(model: TextModel, sheet: Record, text: Array, details: Array) -> None:
    if len(model.census):
        tokenize_plainly(sheet, text)
    else:
        _read_page(model, sheet, text, int64(0), details)


@inlined
def _read_page(model: TextModel, sheet: Record, text: Array, start: int, details: Array) -> None:
    tokenize(sheet, text, start, details, model.slots.rows)


@inlined
def assess(
    model: TextModel,
    sheet: Record,
    text: Array,
    details: Array,
    novelty: float,
    learning: bool,
) -> float:
    """The evidence in the text that was just read. Learning always needs the worst passage."""
    sheet.buried = False
    if len(model.census):
        total = plain.weigh(sheet, model.slots.rows, model.totals, model.census[0])
    else:
        total = calibrated(model.beliefs, sheet, WHOLE, weigh(model, sheet), novelty)
        is_long = sheet.word_count >= passages.FEWEST_WORDS or sheet.page_stop < len(text)
        may_hide = is_long and total < passages.PLAINLY_BAD
        if may_hide or learning:
            floor = _floor(model, sheet, text, details, learning)
            if may_hide:
                sheet.buried = floor > total
                total = max(total, floor) + math.log1p(math.exp(-abs(total - floor)))
    return 0.0 if math.isnan(total) else min(max(total, -_LIMIT), _LIMIT)


@inlined
def weigh(model: TextModel, sheet: Record) -> Sums:
    totals = model.totals
    texts = totals[_GOOD] + totals[_BAD]
    of_texts = totals[_BAD] / max(texts, 1e-9)
    of_tokens = totals[_BAD_TOKENS] / max(totals[_GOOD_TOKENS] + totals[_BAD_TOKENS], 1e-9)
    # A class of long texts holds more words.
    bad_share = of_texts + _TOWARDS_TOKENS * (of_tokens - of_texts)
    return ranking.weigh(sheet, model.slots.rows, bad_share, texts)


@inner
def _floor(model: TextModel, sheet: Record, text: Array, details: Array, always: bool) -> float:
    """Search every page for the worst passage, and leave that passage weighed on the sheet."""
    tokens_learnt = model.totals[_GOOD_TOKENS] + model.totals[_BAD_TOKENS]
    excess = sheet.token_count * (model.totals[_GOOD] + model.totals[_BAD]) / (tokens_learnt + 1)
    peak, padding, start, stop = -1.0 if always else passages.LEAST_PEAK, 0.0, 0, 0
    while True:
        passage = passages.worst_passage(sheet, max(peak, 0.0))
        if sheet.word_count and passage.peak > peak:
            peak = passage.peak
            padding = passages.signs_of_padding(sheet, model.slots.rows, tokens_learnt, passage)
            start = sheet.origins[sheet.starts[passage.first]]
            stop = sheet.origins[sheet.stops[passage.last]]
        if sheet.page_stop >= len(text):
            break
        _read_page(model, sheet, text, sheet.page_stop - OVERLAP, details[:0])
        weigh(model, sheet)
    if stop == 0 and not always:
        return -math.inf
    _read_page(model, sheet, text[:stop], int64(start), details)
    evidence = calibrated(model.beliefs, sheet, PASSAGE, weigh(model, sheet), max(peak, 0.0))
    return passages.floor(evidence, padding, excess)


@inner
def learn_text(
    model: TextModel, sheet: Record, cases: Cases, lesson: Record, prior: float
) -> float:
    """Learn a label that was drawn under `prior`. Returns the text's evidence before it."""
    text, details = row(cases.texts, lesson.case), row(cases.details, lesson.case)
    label, weight = int64(lesson.label), float64(lesson.weight)
    read(model, sheet, text, details)
    words = sheet.word_count
    evidence = assess(model, sheet, text, details, novelty_of(cases.facts[lesson.case]), True)
    if len(model.census):
        tokens = sheet.tokens[: sheet.token_count]
        plain.count(model.slots, model.totals, model.census[0], tokens, label, weight)
        return evidence

    trust = math.sqrt(weight)
    for of in range(len(model.beliefs)):
        calibration.learn(model.beliefs, sheet, of, prior, label, trust)
    if not label and words >= _FEWEST_WORDS_TAUGHT and sheet.word_count < 0.9 * words:
        ranking.learn(
            sheet, model.slots, weigh(model, sheet), prior - _PASSAGE_LEEWAY, label, trust
        )
    read(model, sheet, text, details)
    lesson.pull = ranking.learn(sheet, model.slots, weigh(model, sheet), prior, label, trust)

    slots.count(model.slots, sheet.tokens[: sheet.token_count], label, weight)
    _add_to_totals(model.totals, label, weight, sheet.token_count)
    lesson.text_clock = model.clock[0]
    slots.fade(model.slots, model.totals, model.clock[0], HALF_LIFE)
    model.clock[0] += 1
    return evidence


@inner
def unlearn_text(model: TextModel, sheet: Record, receipt: Array, lesson: Record) -> None:
    """Take a lesson's counts back exactly, and its corrections approximately."""
    if len(receipt) == 0:
        return
    tokens, label = receipt[1 : 1 + MOST_TOKENS], int64(lesson.label != 0)
    weight = float64(lesson.weight)
    if len(model.census):
        plain.count(model.slots, model.totals, model.census[0], tokens, label, -weight)
        return
    then, now = int64(lesson.text_clock), model.clock[0]
    slots.uncount(model.slots, tokens, label, weight, then, now, HALF_LIFE)
    left = slots.remaining(0, then, now, HALF_LIFE)
    _add_to_totals(model.totals, label, -weight * left, len(tokens))
    sheet.token_count = copy_into(sheet.tokens, 0, tokens)
    ranking.correct(sheet, model.slots, weigh(model, sheet), -lesson.pull * left, 0.0)


@inlined
def _add_to_totals(totals: Array, label: int, weight: float, tokens: int) -> None:
    texts, their_tokens = (_BAD, _BAD_TOKENS) if label else (_GOOD, _GOOD_TOKENS)
    totals[texts] = max(totals[texts] + weight, 0.0)
    totals[their_tokens] = max(totals[their_tokens] + weight * tokens, 0.0)


def text_receipts(model: TextModel, sheet: Array, cases: Cases) -> Ragged:
    """All that the ledger needs to take a label back: a zero, then the case's tokens (uint32).

    A case with no text has an empty receipt.
    """
    room = tokens_at_most(lengths_of(cases.texts), lengths_of(cases.details))
    receipts = Ragged(np.empty(room, np.uint32), np.zeros(len(cases.facts) + 1, np.int64))
    _write_receipts(model, sheet, cases.texts, cases.details, receipts)
    return Ragged(receipts.data[: receipts.offsets[-1]], receipts.offsets)


@kernel
def _write_receipts(
    model: TextModel, sheets: Array, texts: Ragged, details: Ragged, out: Ragged
) -> None:
    sheet, at = sheets[0], 0
    for index in range(len(out.offsets) - 1):
        if len(row(texts, index)) or len(row(details, index)):
            read(model, sheet, row(texts, index), row(details, index))
            out.data[at] = 0
            at = copy_into(out.data, at + 1, sheet.tokens[: sheet.token_count])
        out.offsets[index + 1] = at
