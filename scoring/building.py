"""Builds cases from plain columns."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Final

import numpy as np

from scoring import ragged
from scoring.cases import CONTENT, ENTITY, FACT, MENTION, NOT_FORCED, USER, Cases
from scoring.hashing import hash_bytes, hash_strings
from scoring.kernel import kernel
from scoring.ragged import Array, Ragged, row

USER_FIELD: Final = "user"
CONTENT_FIELD: Final = "similar text"


@lru_cache(maxsize=4096)
def hash_name(key: np.uint64, name: str) -> np.uint64:
    """The hash of a field, a source or a kind. Records keep its low 32 bits."""
    hashed: np.uint64 = hash_strings(key, ragged.from_strings([name]))[0]
    return hashed


def short_hash(key: np.uint64, name: str) -> int:
    return int(hash_name(key, name)) & 0xFFFFFFFF


def entity_keys(key: np.uint64, field: str, values: Ragged) -> Array:
    return hash_strings(hash_name(key, field), values)


def build_cases(
    key: np.uint64,
    *,
    ids: Ragged,
    times: Array,
    users: Ragged,
    texts: Ragged,
    details: Ragged,
    amounts: Array,
    currencies: Ragged,
    entities: Mapping[str, Ragged],
) -> Cases:
    facts = np.zeros(len(times), FACT)
    _fill_facts(key, ids, times, amounts, currencies, texts, facts)

    fields = [
        (USER_FIELD, USER, users),
        *((name, ENTITY, values) for name, values in entities.items()),
        (CONTENT_FIELD, CONTENT, texts),
    ]
    offsets = np.zeros(len(times) + 1, np.int64)
    for _, _, values in fields:
        _count_mentions(values, offsets)
    mentions = np.zeros(offsets[-1], MENTION)
    next_free = offsets[:-1].copy()
    for name, kind, values in fields:
        _fill_mentions(hash_name(key, name), kind, values, next_free, mentions)
    return Cases(facts, Ragged(mentions, offsets), texts, details)


@kernel
def _fill_facts(
    key: np.uint64,
    ids: Ragged,
    times: Array,
    amounts: Array,
    currencies: Ragged,
    texts: Ragged,
    facts: Array,
) -> None:
    for index in range(len(facts)):
        fact = facts[index]
        fact.id = hash_bytes(key, row(ids, index))
        fact.time, fact.amount, fact.forced = times[index], amounts[index], NOT_FORCED
        fact.message = math.isnan(fact.amount) and len(row(texts, index)) > 0
        if len(row(currencies, index)):
            fact.currency = hash_bytes(key, row(currencies, index))


@kernel
def _count_mentions(values: Ragged, offsets: Array) -> None:
    present = 0
    for index in range(len(offsets) - 1):
        present += len(row(values, index)) > 0
        offsets[index + 1] += present


@kernel
def _fill_mentions(
    field: np.uint64, kind: int, values: Ragged, next_free: Array, mentions: Array
) -> None:
    for index in range(len(next_free)):
        if len(row(values, index)):
            mention = mentions[next_free[index]]
            mention.field, mention.kind = field, kind
            if kind != CONTENT:
                mention.key = hash_bytes(field, row(values, index))
            next_free[index] += 1
