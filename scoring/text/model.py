"""Text as tokens of the slot model."""

from typing import Final, NamedTuple

import numpy as np

from scoring import evidence, ragged
from scoring.cases import Cases
from scoring.evidence import Evidence, Inputs
from scoring.hashing import hash_bytes, mix
from scoring.kernel import inner, kernel
from scoring.odds import Reason
from scoring.ragged import Array, Ragged, row

WORD, PAIR, GRAM, LENGTH = range(4)
LONGEST: Final = 3000


class TextScratch(NamedTuple):
    inputs: Inputs
    folded: Array


def new_text_evidence(plain: bool) -> Evidence:
    return evidence.new_evidence(22, np.array([3.0, 2.0, 1.0, 6.0]), 0.02, 4.0, plain)


def new_text_scratch() -> TextScratch:
    return TextScratch(evidence.new_inputs(3 * LONGEST), np.zeros(LONGEST, np.uint8))


@inner
def _tokenize(model: Evidence, scratch: TextScratch, key: np.uint64, text: Array) -> int:
    size, tokens, count = min(len(text), LONGEST), scratch.inputs.tokens, 0
    if size == 0:
        return 0
    for at in range(size):
        scratch.folded[at] = text[at] + 32 if 65 <= text[at] <= 90 else text[at]
    start, previous = 0, key
    for at in range(size + 1):
        if at + 4 <= size:
            tokens[count] = evidence.token_of(
                model, GRAM, hash_bytes(~key, scratch.folded[at : at + 4])
            )
            count += 1
        if at == size or scratch.folded[at] <= 32:
            if at > start:
                word = hash_bytes(key, scratch.folded[start:at])
                tokens[count] = evidence.token_of(model, WORD, word)
                tokens[count + 1] = evidence.token_of(model, PAIR, mix(previous + key, word))
                count, previous = count + 2, word
            start = at + 1
    tokens[count] = evidence.token_of(model, LENGTH, mix(key, int(2 * np.log2(1.0 + size))))
    return count + 1


@inner
def weigh_text(
    model: Evidence, scratch: TextScratch, key: np.uint64, cases: Cases, index: int
) -> tuple[float, np.uint64]:
    """The text's evidence, and a fingerprint that its near-duplicates share."""
    text = row(cases.texts, index)
    count = _tokenize(model, scratch, key, text)
    return evidence.assess(model, scratch.inputs, count)[0], hash_bytes(key, text)


@inner
def assess_text(
    model: Evidence, scratch: TextScratch, key: np.uint64, cases: Cases, index: int
) -> tuple[float, float, int]:
    """The text's evidence, its variance and its number of tokens, ready for `evidence.learn`."""
    count = _tokenize(model, scratch, key, row(cases.texts, index))
    total, variance = evidence.assess(model, scratch.inputs, count)
    return total, variance, count


def text_receipts(model: Evidence, scratch: TextScratch, key: np.uint64, cases: Cases) -> Ragged:
    """Each case's tokens (uint32): all that the ledger needs to take a label back."""
    tokens = np.empty(3 * len(cases.texts.data) + 3 * len(cases.facts), np.uint32)
    offsets = np.zeros(len(cases.facts) + 1, np.int64)
    _list_tokens(model, scratch, key, cases, Ragged(tokens, offsets))
    return Ragged(tokens[: offsets[-1]], offsets)


@kernel
def _list_tokens(
    model: Evidence, scratch: TextScratch, key: np.uint64, cases: Cases, receipts: Ragged
) -> None:
    for index in range(len(cases.facts)):
        count = _tokenize(model, scratch, key, row(cases.texts, index))
        at = receipts.offsets[index]
        receipts.offsets[index + 1] = ragged.copy_into(
            receipts.data, at, scratch.inputs.tokens[:count]
        )


@kernel
def _terms(model: Evidence, scratch: TextScratch, key: np.uint64, cases: Cases, index: int) -> int:
    return assess_text(model, scratch, key, cases, index)[2]


def text_reasons(
    model: Evidence, scratch: TextScratch, key: np.uint64, cases: Cases, most: int
) -> list[list[Reason]]:
    """For each case its strongest pieces, at most `most`, in its own words."""
    reasons = []
    for index, text in enumerate(ragged.to_bytes(cases.texts)):
        count = _terms(model, scratch, key, cases, index)
        is_word = scratch.inputs.tokens[:count] >> evidence.FAMILY_SHIFT == WORD
        terms = scratch.inputs.terms[:count][is_word].tolist()
        words = [
            Reason(f'word "{w.decode()}"', t) for w, t in zip(text.split(), terms, strict=False)
        ]
        reasons.append(sorted(words, key=lambda reason: -abs(reason.log_odds))[:most])
    return reasons
