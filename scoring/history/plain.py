"""Textbook naive Bayes over a few readings: Laplace smoothing, and nothing else.

It is the baseline, and its results can be checked by hand. It counts in the slots of the bins.
"""

import math
from typing import Final

from scoring.cases import CONTENT
from scoring.history import readings
from scoring.history.bins import Bins, slot_of
from scoring.history.buckets import place_in
from scoring.history.tokens import amount_token, hour_token, reading_token
from scoring.history.traffic import FIELDS
from scoring.kernel import inlined
from scoring.ragged import Array, Record

# One reading of each sort, since naive Bayes would count a second one as news.
_READINGS: Final = (readings.HOURLY, readings.AGE, readings.RATIO, readings.WEEK_SHARE)
_TOKENS_A_LOGARITHM: Final = 16  # their product stays far inside a float


@inlined
def write_tokens(tokens: Array, fields: Array, fact: Record, mentions: Array) -> int:
    count = 0
    if not fact.message:
        tokens[0], tokens[1], count = amount_token(fact), hour_token(fact), 2
    for mention in mentions[:FIELDS]:
        if mention.kind == CONTENT:  # its words have been counted already
            continue
        field = place_in(fields, mention.field)
        for reading in _READINGS:
            if reading != readings.RATIO or not fact.message:
                tokens[count] = reading_token(reading, mention, field)
                count += 1
    return count


@inlined
def weigh(bins: Bins, tokens: Array) -> float:
    """A token never seen says nothing, and nothing does until both classes have been seen."""
    goods, bads = bins.totals[0].counts[0], bins.totals[0].counts[1]
    if not min(goods, bads) > 0:
        return 0.0
    total, product, classes = 0.0, 1.0, (goods + 2) / (bads + 2)
    for at in range(len(tokens)):
        counts = bins.slots.rows[slot_of(tokens[at])].counts
        if counts[0] + counts[1] > 0:
            product *= classes * (counts[1] + 1) / (counts[0] + 1)
        if at % _TOKENS_A_LOGARITHM == _TOKENS_A_LOGARITHM - 1:
            total, product = total + math.log(product), 1.0
    return total + math.log(product)


@inlined
def count(bins: Bins, tokens: Array, label: int, weight: float) -> None:
    bins.totals[0].counts[label] += weight
    for token in tokens:
        counts = bins.slots.rows[slot_of(token)].counts
        counts[label] = max(counts[label] + weight, 0.0)
        bins.slots.changed[slot_of(token)] = True
