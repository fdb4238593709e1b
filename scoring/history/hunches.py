"""Evidence that has weight before any label: novelty, bursts, floods and a bad record.

Each hunch is a strength, 0 for an ordinary event, times a weight that labels go on to adjust.
"""

from typing import Final

from scoring.cases import CONTENT, USER
from scoring.history import readings
from scoring.history.arithmetic import clamp
from scoring.history.readings import REFERENCE_SHARE, value_of
from scoring.history.traffic import ODDNESS_STEPS
from scoring.kernel import inlined
from scoring.odds import logit
from scoring.ragged import Array, Record

ODD_AMOUNT, ODD_RATIO, ODD_BURST, SENDER_BURST, FLOOD, BAD_RECORD, HUNCHES = range(7)
# Log-odds for a unit of strength, which is a doubling.
FIRST_WEIGHTS: Final = (0.2, 0.3, 0.3, 0.35, 0.45, 0.3)

_STRONGEST: Final = 6.0
_ORDINARY_BURST: Final = 3.0  # eight messages in about an hour
_ORDINARY_REPEATS: Final = 2.0
_BITS_PER_NAT: Final = 1.4427
_REFERENCE_LOG_ODDS: Final = logit(REFERENCE_SHARE)


@inlined
def event_strength(fact: Record) -> float:
    return clamp(fact.oddness / ODDNESS_STEPS, 0.0, _STRONGEST)


@inlined
def strength(hunch: int, fact: Record, mention: Record) -> float:
    """How strongly one mention bears out a hunch. An event takes its strongest mention."""
    bits = 0.0
    if hunch == ODD_RATIO:
        bits = value_of(mention, readings.ODD_RATIO)
    elif hunch == ODD_BURST and not fact.message:
        bits = value_of(mention, readings.ODD_BURST)
    elif hunch == SENDER_BURST and fact.message and mention.kind == USER:
        bits = value_of(mention, readings.BURST) - _ORDINARY_BURST
    elif hunch == FLOOD and fact.message and mention.kind == CONTENT:
        bits = value_of(mention, readings.BURST) - _ORDINARY_REPEATS
    elif hunch == BAD_RECORD and mention.readings[readings.BAD_RATE] != readings.MISSING:
        base = (fact.prior - _REFERENCE_LOG_ODDS) * _BITS_PER_NAT
        bits = value_of(mention, readings.BAD_RATE) - max(base, 0.0) - 1
    return clamp(bits, 0.0, _STRONGEST)


@inlined
def gather(strengths: Array, fact: Record, mention: Record) -> None:
    for hunch in range(ODD_RATIO, HUNCHES):
        strengths[hunch] = max(strengths[hunch], strength(hunch, fact, mention))
