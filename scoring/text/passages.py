"""The worst passage of a text, which innocent words around it cannot dilute.

Any sum over a whole text can be sunk by padding. So the run of words that looks worst is read
again as a text of its own, and its evidence sets a floor under the whole text's.
"""

import math
from typing import Final, NamedTuple

import numpy as np

from scoring.kernel import inlined, inner
from scoring.ragged import Array, Record
from scoring.text.sheet import PAGE
from scoring.text.tokens import pair_slot, word_slot

FEWEST_WORDS: Final = 40  # a shorter text is a passage itself
LEAST_PEAK: Final = 1.0  # no passage below this could matter

_BALLAST: Final = 300.0  # added to a passage's squared weights, so that a few words cannot peak
_DRAG: Final = 0.02  # so that a passage does not take in words that say nothing
_CUT: Final = 0.0

_COMMON_PAIR: Final = 0.15  # two words this likely to meet by chance say nothing by meeting
_PAIRS_SAMPLED: Final = 200


class Passage(NamedTuple):
    peak: float  # its first-level score, scaled by its length
    rest: float  # the same for the rest of its page
    first: int  # word
    last: int


@inner
def worst_passage(sheet: Record) -> Passage:
    """Kadane's search over the words of the page that was just weighed."""
    words = sheet.word_count
    for word in range(words):
        sheet.credits[word] = sheet.masses[word] = 0
    for index in range(sheet.token_count):
        place = sheet.places[index]
        sheet.credits[place] += sheet.terms[index]
        sheet.masses[place] += sheet.squares[index]
    best, first, last, best_credit, best_mass = 0.0, 0, 0, 0.0, 0.0
    start, credit, mass, all_credit, all_mass = 0, 0.0, 0.0, 0.0, 0.0
    for word in range(words):
        if credit - _DRAG * mass <= (0.0 if start else -_CUT):
            start, credit, mass = word, 0.0, 0.0
        restored = 1 / sheet.emphasis[word]
        word_credit, word_mass = sheet.credits[word] * restored, sheet.masses[word] * restored**2
        credit, all_credit = credit + word_credit, all_credit + word_credit
        mass, all_mass = mass + word_mass, all_mass + word_mass
        if credit * abs(credit) > best * (mass + _BALLAST):
            best = credit * credit / (mass + _BALLAST)
            first, last, best_credit, best_mass = start, word, credit, mass
    for place in range(PAGE, len(sheet.credits)):
        sheet.credits[place] = sheet.masses[place] = 0
    rest = (all_credit - best_credit) / math.sqrt(abs(all_mass - best_mass) + _BALLAST)
    return Passage(math.sqrt(best), rest, first, last)


@inner
def signs_of_padding(sheet: Record, slots: Array, tokens_learnt: float, passage: Passage) -> float:
    """In nats: padding is far more innocent than what surrounds a passage in honest text.

    And when it is drawn word by word, its words are known but their pairs have never been seen.
    """
    if passage.rest > -5:
        return 0.0
    pairs, known, previous = 0, 0, 0.0
    for word in range(sheet.word_count):
        if passage.first <= word <= passage.last:
            previous = 0.0
            continue
        seen = _seen(slots, word_slot(sheet, sheet.hashes[word]))
        if 0 < seen * previous < _COMMON_PAIR * tokens_learnt:
            pairs += 1
            known += _seen(slots, pair_slot(sheet, sheet.hashes[word - 1], sheet.hashes[word])) > 0
            if pairs == _PAIRS_SAMPLED:
                break
        previous = seen
    coherence = (known + 5) / (pairs + 10)
    salad = _ramp(coherence, 0.36, 0.28) * _ramp(passage.rest, -5, -8)
    return 8 * _ramp(passage.rest, -6, -14) + 6 * salad


@inlined
def floor(evidence: float, padding: float) -> float:
    """The least evidence that a text with such a passage can have.

    Honest texts have bad passages by chance, so the floor is far down until the passage is
    plainly bad. They also quote spam, so from there it rises only slowly.
    """
    return min(3 * evidence - 12 + padding, 3 + 0.15 * evidence)


@inlined
def _seen(slots: Array, index: np.uint32) -> float:
    return float(slots[index].bad + slots[index].good)


@inlined
def _ramp(value: float, nothing: float, everything: float) -> float:
    return min(max((value - nothing) / (everything - nothing), 0.0), 1.0)
