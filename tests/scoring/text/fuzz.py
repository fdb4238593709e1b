"""Feeds the text kernels hostile bytes and a damaged model. Run with NUMBA_BOUNDSCHECK=1."""

import random
import sys

import numpy as np

from scoring.kernel import kernel
from scoring.lessons import LESSON
from scoring.pieces import TEXT, names_of, new_pieces
from scoring.ragged import row
from scoring.text.model import learn_text, score_text, text_receipts, unlearn_text
from scoring.text.reasons import offer_text, text_spans, text_wording
from scoring.text.sheet import PAGE
from tests.scoring.text.corpus import cases_of, new

PIECES = [
    *(piece.encode() for piece in ("a", "7", " ", "\n", ":", "a b ", "a.", "免", "я", "\u200b")),
    *(b"\xff", b"\xf0", b"\xe0\x80", b"\x80", b"\xf7\xbf\xbf\xbf", b"\0", b"\xc0\x80"),
]


@kernel
def exercise(text, words, sheets, cases, lessons, receipts, scores):
    for index in range(len(scores)):
        scores[index] = score_text(text, words[0], sheets[0], cases, index)[0]
        learn_text(text, sheets[0], cases, lessons[index], 0.0)
        if index % 3 == 0:
            unlearn_text(text, sheets[0], row(receipts, index), lessons[index])


def hostile(rng):
    size = rng.choice([0, 1, 2, 3, 7, 60, PAGE // 2, PAGE - 1, PAGE, PAGE + 1, 3 * PAGE])
    if rng.random() < 0.2:
        return rng.randbytes(size)
    if rng.random() < 0.1:
        return "".join(chr(rng.randrange(0x4E00, 0x9FFF)) for _ in range(size)).encode()
    return b"".join(rng.choices(rng.sample(PIECES, rng.randint(1, 4)), k=size))


def damage(array, rng):
    raw = array.view(np.uint8)
    raw[:] = np.resize(np.frombuffer(rng.randbytes(4099), np.uint8), len(raw))


def main(count):
    rng = random.Random(0)
    for plain, damaged in [(False, False), (False, True), (True, False), (True, True)]:
        model = new(plain)
        text, sheet = model.learnt.text, model.scratch.text
        cases = cases_of(model, *([hostile(rng) for _ in range(count)] for _ in range(2)))
        receipts, lessons = text_receipts(text, sheet, cases), np.zeros(count, LESSON)
        if damaged:
            for array in (text.slots.rows, *text[1:], model.live.words, receipts.data):
                damage(array, rng)
        lessons["case"], lessons["weight"] = range(count), 1
        lessons["label"] = rng.choices([0, 1], k=count)
        scores = np.zeros(count)
        exercise(text, model.live.words, sheet, cases, lessons, receipts, scores)
        pieces = new_pieces(count, 5)
        offer_text(text, sheet, cases, pieces)
        names_of(pieces, {TEXT: text_wording(cases)})
        text_spans(text, sheet, cases)
        assert np.isfinite(scores).all()


if __name__ == "__main__":
    main(int(sys.argv[1]))
