"""An entity's amounts, with a separate habit for each currency."""

from typing import Final

import numpy as np

from scoring.hashing import mix
from scoring.history import readings
from scoring.history.activity import PURSES
from scoring.history.arithmetic import clamp, halved, log2
from scoring.history.readings import note
from scoring.kernel import inlined
from scoring.ragged import Record

_MEMORY: Final = 63  # payments
_SPIKE_FROM: Final = 1.2  # log2 of the ratio; half a doubling higher is a whole spike
_LARGEST_RATIO: Final = 8.0
_SMALLEST, _LARGEST = 1e-12, 1e18


@inlined
def _purse_of(entity: Record, fact: Record) -> int:
    """The purse that holds the event's currency, or else the least used."""
    least = 0
    for purse in range(PURSES):
        if entity.payments[purse] and entity.currency[purse] == np.uint16(fact.currency):
            return purse
        if entity.payments[purse] < entity.payments[least]:
            least = purse
    return least


@inlined
def _holds(entity: Record, purse: int, fact: Record) -> bool:
    return bool(entity.payments[purse] and entity.currency[purse] == np.uint16(fact.currency))


@inlined
def _digest(fact: Record) -> np.uint16:
    return np.uint16(mix(np.float64(fact.amount).view(np.uint64), fact.currency))


@inlined
def read_spending(entity: Record, mention: Record, fact: Record, typical: float) -> None:
    if entity.monthly > 0:
        note(mention, readings.REPEAT, entity.last_amount == _digest(fact))
    if entity.payments[0]:
        note(mention, readings.SPEND, log2(1 + entity.spend))
        note(mention, readings.PEAK, entity.peak)
        note(mention, readings.SPIKES, log2(1 + 4 * entity.spikes))
    purse = _purse_of(entity, fact)
    if _holds(entity, purse, fact) and fact.amount != 0:
        usual = log2(entity.usual[purse])
        note(mention, readings.USUAL, usual - typical)
        note(mention, readings.RATIO, log2(abs(fact.amount)) - usual)


@inlined
def pay(entity: Record, fact: Record, typical: float) -> None:
    """Count an amount in. A refund or a zero says nothing of what the entity usually pays."""
    entity.last_amount = _digest(fact)
    if not fact.amount > 0:
        return
    amount, purse = clamp(fact.amount, _SMALLEST, _LARGEST), _purse_of(entity, fact)
    entity.spend += 1024 * halved(clamp(10 + typical - log2(amount), 0.0, 20.0))
    if not _holds(entity, purse, fact):
        entity.currency[purse], entity.payments[purse] = np.uint16(fact.currency), 1
        entity.usual[purse] = amount
        return
    usual, payments = clamp(entity.usual[purse], _SMALLEST, _LARGEST), entity.payments[purse]
    ratio = min(log2(amount / usual), _LARGEST_RATIO)
    entity.peak = max(entity.peak, ratio)
    entity.spikes += clamp(2 * (ratio - _SPIKE_FROM), 0.0, 1.0)
    # Once a habit is known no amount counts for much over twice it, so a thief cannot set it.
    counted = min(amount, usual * (2 + 64 / (payments * payments)))
    entity.usual[purse] = usual + (counted - usual) / (payments + 1)
    entity.payments[purse] = min(payments + 1, _MEMORY)
