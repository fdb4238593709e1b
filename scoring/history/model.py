"""The evidence in a case's amount and readings: a learnt blend of bins, a network and hunches.

It is learnt as a correction to the prior and the text, which are learnt without it. So a text's
evidence stands alone, and what a clean sender can take off it has a bound that means something.
"""

import math
from typing import Final, NamedTuple

import numpy as np

from scoring.beliefs import first_beliefs
from scoring.history import bins, hunches, network, plain, readings, tokens
from scoring.history.arithmetic import clamp
from scoring.history.bins import Bins
from scoring.history.buckets import place_in
from scoring.history.hunches import HUNCHES
from scoring.history.network import Network
from scoring.history.reputations import VERDICT_WEIGHTS
from scoring.history.traffic import FIELDS
from scoring.kernel import inlined, inner
from scoring.odds import DECIBANS_PER_NAT, sigmoid
from scoring.ragged import Array, Record

# The terms of the blend, after the hunches. UNSEEN adds nothing: see `unseen_share`.
BINS, NETWORK, BIAS, UNSEEN, TERMS = range(HUNCHES, HUNCHES + 5)

MOST_TRUST: Final = -3 / DECIBANS_PER_NAT  # all that a clean history can do for a message
_LIMIT: Final = 100.0
_ENOUGH_LABELS: Final = 10

# The blend has a row for transactions, then one for messages.
_FIRST_MEANS: Final = np.array(
    [(*hunches.FIRST_WEIGHTS, 0.5, 0.5, 0.0, -4.0), (*hunches.FIRST_WEIGHTS, 0.3, 0.0, 0.0, 0.0)]
)
FIRST_VARIANCES: Final = np.array(
    [(*[0.02] * HUNCHES, 0.005, 0.005, 0.05, 1.0), (*[0.02] * HUNCHES, 0.05, 0.0, 0.0, 0.0)]
)


class History(NamedTuple):
    fields: Array
    bins: Bins
    network: Network
    blend: Array
    records: Array  # good and bad labels that were studied on transactions with a bad record
    plain: bool


class HistoryScratch(NamedTuple):
    tokens: Array
    network: Array
    terms: Array
    moves: Array


def new_history(is_plain: bool) -> History:
    return History(
        fields=np.zeros(FIELDS, np.dtype([("name", "u4"), ("taken", "?")], align=True)),
        bins=bins.new_bins(),
        network=network.new_network(),
        blend=first_beliefs(_FIRST_MEANS, FIRST_VARIANCES),
        records=np.zeros(2),
        plain=is_plain,
    )


def new_history_scratch() -> HistoryScratch:
    written = np.zeros(tokens.MOST_TOKENS, np.uint32)
    return HistoryScratch(written, np.zeros(1, network.PASS), np.zeros(TERMS), np.zeros(TERMS))


@inner
def lay_out(history: History, scratch: HistoryScratch, fact: Record, mentions: Array) -> int:
    """Write a case's tokens and terms, and return the number of tokens."""
    terms, state, rows = scratch.terms, scratch.network[0], history.network.inner.rows
    for term in range(TERMS):
        terms[term] = 0.0
    terms[BIAS], terms[hunches.ODD_AMOUNT] = 1.0, hunches.event_strength(fact)
    count = tokens.event_tokens(scratch.tokens, fact)
    if not fact.message:
        network.feed_event(rows, state, fact)
    for mention in mentions[:FIELDS]:
        if mention.key == 0:  # a text too short to have a fingerprint, which comes last
            break
        field = place_in(history.fields, mention.field)
        count = tokens.mention_tokens(scratch.tokens, count, fact, mention, field)
        hunches.gather(terms, fact, mention)
        if not fact.message:
            network.feed_mention(rows, state, mention, field)
    if not fact.message:
        terms[hunches.BAD_RECORD] *= _inexperience(history.records)
        terms[NETWORK] = network.output(history.network.outer[0], state)
    terms[BINS] = bins.weigh(history.bins, scratch.tokens[:count])
    return count


@inlined
def _inexperience(labels: Array) -> float:
    """From 1 to 0 as labels of both classes teach the bins and the network what a record means."""
    return float(_ENOUGH_LABELS / (_ENOUGH_LABELS + max(min(labels[0], labels[1]), 0.0)))


@inlined
def weight_of(blend: Array, fact: Record, term: int) -> float:
    return float(blend[int(fact.message != 0)].mean[term])


@inlined
def blended(blend: Array, terms: Array, fact: Record, count: int) -> float:
    """The sum of the first `count` terms."""
    total = 0.0
    for term in range(count):
        total += weight_of(blend, fact, term) * terms[term]
    return total


@inlined
def verdict_on(mentions: Array) -> float:
    """The evidence in a label on the account. It is fixed, so it works in the youngest model."""
    if len(mentions) == 0 or mentions[0].readings[readings.VERDICT] == readings.MISSING:
        return 0.0
    return VERDICT_WEIGHTS[int(readings.value_of(mentions[0], readings.VERDICT) > 0)]


@inlined
def bounded(blend: Array, total: float, fact: Record) -> float:
    """Some frauds look like any other payment, so no record can prove a transaction good."""
    if math.isnan(total):
        return 0.0
    if fact.message:
        return clamp(total, MOST_TRUST, _LIMIT)
    unseen = unseen_share(blend)
    return math.log(unseen + (1 - unseen) * math.exp(clamp(total, -_LIMIT, _LIMIT)))


@inlined
def unseen_share(blend: Array) -> float:
    """The share of frauds that leave no trace. Its log-odds are learnt with the blend."""
    return sigmoid(blend[0]["mean"][UNSEEN])


@inlined
def weigh_history(
    history: History, scratch: HistoryScratch, fact: Record, mentions: Array
) -> float:
    if fact.message and len(mentions) == 0:
        return 0.0
    if history.plain:
        count = plain.write_tokens(scratch.tokens, history.fields, fact, mentions)
        total = plain.weigh(history.bins, scratch.tokens[:count])
        return (total if math.isfinite(total) else 0.0) + verdict_on(mentions)
    lay_out(history, scratch, fact, mentions)
    total = blended(history.blend, scratch.terms, fact, TERMS)
    return bounded(history.blend, total, fact) + verdict_on(mentions)
