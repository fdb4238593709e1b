"""The worst passage of a text, which innocent words around it cannot dilute.

Any sum over a whole text can be sunk by padding. So the run of words that looks worst is read
again as a text of its own, and its evidence sets a floor under the whole text's.
"""

import math
from typing import Final, NamedTuple

import numpy as np

from scoring.kernel import inlined, inner
from scoring.ragged import Array, Record
from scoring.text.families import PAIR, WORD, join, slot_of
from scoring.text.ranking import SQUARES
from scoring.text.sheet import padded

FEWEST_WORDS: Final = 48  # a shorter text is a passage itself
LEAST_PEAK: Final = 1.6  # no passage below this could matter
PLAINLY_BAD: Final = 8.0  # nats; no passage could add much to such a text

_BALLAST: Final = 300.0  # added to a passage's squared weights, so that a few words cannot peak
_DRAG: Final = 0.02  # so that a passage does not take in words that say nothing
_PARTS: Final = 1024  # of one; the search is quicker in whole numbers

_COMMON_PAIR: Final = 0.15  # two words this likely to meet by chance say nothing by meeting
_PAIRS_SAMPLED: Final = 120
_STEADYING_PAIRS: Final = 10

# Each sign of padding is worth so many nats, and grows from nothing to that between two values.
_CONTRAST: Final = 8.0
_CONTRAST_REST: Final = (-5.7, -13.5)
_SALAD: Final = 8.0
_SALAD_REST: Final = (-3.5, -6.0)
_SALAD_COHERENCE: Final = (0.4, 0.3)

# The floor is the lower of two lines, each a slope and a height.
_BY_CHANCE: Final = (3.0, -12.0)
_QUOTED: Final = (0.15, 3.0)
_OVERLONG: Final = (4.0, 8.0)  # times the usual number of tokens


class Passage(NamedTuple):
    peak: float  # its first-level score, scaled by its length
    rest: float  # the same for the rest of its page
    first: int  # word
    last: int


@inner
def worst_passage(sheet: Record, least: float) -> Passage:
    """Kadane's search over the page that was just weighed, for a peak higher than `least`."""
    _credit_words(sheet)
    best, first, last, best_surplus, best_bulk = least * least, 0, 0, 0, 0
    surplus = bulk = size = all_surplus = all_bulk = 0
    for word in range(sheet.word_count):
        kept = -surplus >> 63  # all bits while the run pays, or none to start anew, with no branch
        surplus = (surplus & kept) + sheet.surpluses[word]
        bulk, size = (bulk & kept) + sheet.bulks[word], (size & kept) + 1
        all_surplus, all_bulk = all_surplus + sheet.surpluses[word], all_bulk + sheet.bulks[word]
        credit, mass = _credit(surplus, bulk), bulk / _PARTS + _BALLAST
        if credit * abs(credit) > best * mass:
            best = credit * credit / mass
            first, last, best_surplus, best_bulk = word + 1 - size, word, surplus, bulk
    rest = _peak(all_surplus - best_surplus, all_bulk - best_bulk)
    return Passage(_peak(best_surplus, best_bulk), rest, first, last)


@inlined
def _credit(surplus: int, bulk: int) -> float:
    return (surplus + _DRAG * bulk) / _PARTS


@inlined
def _peak(surplus: int, bulk: int) -> float:
    return _credit(surplus, bulk) / math.sqrt(bulk / _PARTS + _BALLAST)


@inlined
def _credit_words(sheet: Record) -> None:
    """Give each word a surplus (its credit less the drag) and a bulk (its mass), in `_PARTS`."""
    for word in range(padded(sheet.word_count)):
        sheet.credits[word] = sheet.masses[word] = 0
    for index in range(sheet.token_count):
        sheet.credits[sheet.places[index]] += sheet.terms[index]
        sheet.masses[sheet.places[index]] += sheet.parts[SQUARES, index]
    for word in range(padded(sheet.word_count)):
        # A word's position in the text must not matter here.
        scale = np.float32(1) / sheet.emphasis[word]
        credit, mass = sheet.credits[word] * scale, sheet.masses[word] * scale * scale
        sheet.surpluses[word] = np.int32((credit - np.float32(_DRAG) * mass) * np.float32(_PARTS))
        sheet.bulks[word] = np.int32(mass * np.float32(_PARTS))


@inner
def signs_of_padding(sheet: Record, slots: Array, tokens_learnt: float, passage: Passage) -> float:
    """In nats: padding is far more innocent than what surrounds a passage in honest text.

    And when it is drawn word by word, its words are known but their pairs have never been seen.
    """
    if passage.rest > _SALAD_REST[0]:
        return 0.0
    pairs, known, previous = 0, 0, 0.0
    for word in range(sheet.word_count):
        if passage.first <= word <= passage.last:
            previous = 0.0
            continue
        seen = _seen(slots, slot_of(sheet.key, WORD, sheet.hashes[word]))
        if 0 < seen * previous < _COMMON_PAIR * tokens_learnt:
            pairs += 1
            pair = join(sheet.hashes[word - 1], sheet.hashes[word])
            known += _seen(slots, slot_of(sheet.key, PAIR, pair)) > 0
            if pairs == _PAIRS_SAMPLED:
                break
        previous = seen
    coherence = (known + _STEADYING_PAIRS / 2) / (pairs + _STEADYING_PAIRS)
    salad = _ramp(coherence, _SALAD_COHERENCE) * _ramp(passage.rest, _SALAD_REST)
    return _CONTRAST * _ramp(passage.rest, _CONTRAST_REST) + _SALAD * salad


@inlined
def floor(evidence: float, padding: float, excess: float) -> float:
    """The least evidence that a text with such a passage can have.

    Honest texts have bad passages by chance, so the floor is far down until the passage is
    plainly bad. They also quote spam, so from there it rises only slowly, unless
    the text is many times as long as usual (its `excess`): then its whole is no guide.
    """
    by_chance = _BY_CHANCE[0] * evidence + _BY_CHANCE[1] + padding
    quoted = _QUOTED[0] * evidence + _QUOTED[1]
    return min(by_chance, quoted + _ramp(excess, _OVERLONG) * max(evidence - quoted, 0.0))


@inlined
def _seen(slots: Array, index: int) -> float:
    return float(slots[index].bad + slots[index].good)


@inlined
def _ramp(value: float, ends: tuple[float, float]) -> float:
    nothing, everything = ends
    return min(max((value - nothing) / (everything - nothing), 0.0), 1.0)
