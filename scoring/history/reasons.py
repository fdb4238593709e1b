"""Splits a case's history evidence by entity and topic, and keeps the strongest pieces."""

from collections.abc import Mapping
from typing import Final

import numpy as np

from scoring.cases import Cases
from scoring.history import bins, hunches, network, plain, readings, tokens, wording
from scoring.history.arithmetic import DAY
from scoring.history.hunches import HUNCHES
from scoring.history.model import (
    BINS,
    NETWORK,
    TERMS,
    History,
    HistoryScratch,
    blended,
    bounded,
    lay_out,
    verdict_on,
    weight_of,
)
from scoring.history.traffic import FIELDS
from scoring.history.wording import TOPICS
from scoring.kernel import inlined, inner, int64, kernel
from scoring.pieces import HISTORY, Wording, offer
from scoring.ragged import Array, Record, row

_FAINTEST: Final = 0.02  # in log-odds; fainter pieces stay in the remainder
_EVENT: Final = 0  # the block of the event itself; its mentions follow


def _topics(size: int, members: Mapping[int, tuple[int, ...]]) -> Array:
    topics = np.full(size, TOPICS)
    for topic, places in members.items():
        topics[list(places)] = topic
    return topics


_OF_READINGS: Final = {
    wording.PACE: (
        readings.HOURLY,
        readings.DAILY,
        readings.MONTHLY,
        readings.GAP,
        readings.BURST,
        readings.SPEND,
    ),
    wording.NEWNESS: (readings.AGE, readings.STRANGER, readings.STRANGERS),
    wording.HABIT: (readings.USUAL, readings.RATIO, readings.REPEAT),
    wording.SPREE: (readings.PEAK, readings.SPIKES),
    wording.RECORD: (
        readings.WEEK_SHARE,
        readings.MONTH_SHARE,
        readings.YEAR_SHARE,
        readings.BAD_RATE,
        readings.RUN,
        readings.RUN_AGE,
        readings.RUN_RATIO,
        readings.LAST_BAD,
    ),
}
_OF_INPUT: Final = _topics(network.WIDTH, _OF_READINGS)
_OF_INPUT[network.NEWCOMER] = wording.NEWNESS
_OF_EVENT_INPUT: Final = _topics(
    network.WIDTH,
    {
        wording.AMOUNT: (network.SIZE, network.REFUND, network.ZERO),
        wording.HOUR: (network.HOUR_SINE, network.HOUR_COSINE),
    },
)
_OF_TOKEN: Final = _topics(tokens.KINDS, _OF_READINGS)
_OF_TOKEN[tokens.FINE_RATIO : tokens.AMOUNT_AND_PEAK] = wording.HABIT
_OF_TOKEN[tokens.AMOUNT_AND_PEAK] = wording.SPREE
_OF_TOKEN[tokens.AMOUNT_AND_DAILY : tokens.AMOUNT_AND_SHARE] = wording.PACE
_OF_TOKEN[tokens.AMOUNT_AND_SHARE] = wording.RECORD
_OF_TOKEN[tokens.OWN_AMOUNT : tokens.OWN_HOUR] = wording.OWN_AMOUNT
_OF_TOKEN[tokens.OWN_HOUR] = wording.OWN_HOUR
_OF_TOKEN[tokens.AMOUNT : tokens.HOUR_OF_DAY] = wording.AMOUNT
_OF_TOKEN[tokens.HOUR_OF_DAY :] = wording.HOUR
_OF_HUNCH: Final = _topics(
    HUNCHES,
    {
        wording.AMOUNT: (hunches.ODD_AMOUNT,),
        wording.HABIT: (hunches.ODD_RATIO,),
        wording.PACE: (hunches.ODD_BURST, hunches.SENDER_BURST, hunches.FLOOD),
        wording.RECORD: (hunches.BAD_RECORD,),
    },
)
# By topic and reading: the worth of its byte among the codes that the topic's wording takes.
_TOLD_AS: Final = np.zeros((TOPICS, len(readings.SCALES)), np.int64)
for _topic, (_, _told) in wording.PHRASES.items():
    _TOLD_AS[_topic, list(_told)] = readings.CODES ** np.arange(len(_told))


def offer_history(history: History, scratch: HistoryScratch, cases: Cases, pieces: Array) -> None:
    """Offer each case's pieces."""
    sums = np.empty((FIELDS + 1, TOPICS + 1))  # the last column takes what has no name
    _offer_all(history, scratch, cases, sums, pieces)


def history_wording(cases: Cases, field_names: Mapping[int, str]) -> Wording:
    amounts = cases.facts["amount"]

    def name(topic: int, first: int, second: int) -> str:
        if topic == wording.AMOUNT:
            return wording.of_amount(amounts.item(first), second)
        if topic == wording.HOUR:
            return wording.of_minute(first)
        return wording.of_entity(topic, field_names.get(first, "entity"), second)

    return name


@kernel
def _offer_all(
    history: History, scratch: HistoryScratch, cases: Cases, sums: Array, pieces: Array
) -> None:
    for index in range(len(cases.facts)):
        mentions = row(cases.mentions, index)[:FIELDS]
        _split(history, scratch, cases.facts[index], mentions, sums)
        for block in range(len(mentions) + 1):
            for topic in range(TOPICS):
                term = sums[block, topic]
                if abs(term) > _FAINTEST:
                    subject = _subject(cases, index, block, topic)
                    offer(pieces[index], term, int64(HISTORY), subject)


@inlined
def _subject(cases: Cases, index: int, block: int, topic: int) -> tuple[int, int, int]:
    """A topic, and all that its wording needs."""
    fact = cases.facts[index]
    if topic == wording.AMOUNT:
        return topic, index, int64(fact.oddness)
    if topic == wording.HOUR:
        return topic, int64(fact.time % DAY // 60), 0
    mention, codes = row(cases.mentions, index)[block - 1], 0
    for reading in range(len(_TOLD_AS[topic])):
        codes += _TOLD_AS[topic, reading] * mention.readings[reading]
    return topic, int64(mention.field), codes


@inlined
def _split(
    history: History, scratch: HistoryScratch, fact: Record, mentions: Array, sums: Array
) -> None:
    for block in range(len(mentions) + 1):
        for topic in range(TOPICS + 1):
            sums[block, topic] = 0.0
    if history.plain:
        count = plain.write_tokens(scratch.tokens, history.fields, fact, mentions)
        _split_bins(history, scratch.tokens[:count], 1.0, sums)
    else:
        count = lay_out(history, scratch, fact, mentions)
        # Where the bound cuts the total, every piece gives up the same share.
        total = blended(history.blend, scratch.terms, fact, TERMS)
        kept = bounded(history.blend, total, fact) / total if total != 0 else 1.0
        weight = kept * weight_of(history.blend, fact, BINS)
        _split_bins(history, scratch.tokens[:count], weight, sums)
        for hunch in range(HUNCHES):
            term = kept * weight_of(history.blend, fact, hunch) * scratch.terms[hunch]
            sums[_bearer(hunch, fact, mentions), _OF_HUNCH[hunch]] += term
        if not fact.message:
            weight = kept * weight_of(history.blend, fact, NETWORK)
            _split_network(history.network.inner.rows, scratch.network[0], weight, sums)
    sums[_EVENT + 1, wording.VERDICT] = verdict_on(mentions)


@inner
def _split_bins(history: History, written: Array, weight: float, sums: Array) -> None:
    block = _EVENT
    for at in range(len(written)):
        kind = tokens.kind_of(written[at])
        block += kind == readings.HOURLY  # a mention's first token
        if history.plain:
            term = plain.weigh(history.bins, written[at : at + 1])
        else:
            term = bins.share_of(written) * bins.term_of(history.bins, written[at])
        sums[block, _OF_TOKEN[kind]] += weight * term


@inlined
def _split_network(rows: Array, state: Record, weight: float, sums: Array) -> None:
    for block in range(state.blocks):
        for place in range(network.WIDTH):
            topic = _OF_EVENT_INPUT[place] if block == _EVENT else _OF_INPUT[place]
            sums[block, topic] += weight * network.term_of(rows, state, block, place)


@inlined
def _bearer(hunch: int, fact: Record, mentions: Array) -> int:
    block, strongest = _EVENT, 0.0
    for at in range(len(mentions)):
        strength = hunches.strength(hunch, fact, mentions[at])
        if strength > strongest:
            block, strongest = at + 1, strength
    return block
