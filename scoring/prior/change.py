"""When to forget. A long memory is precise, and a short one tells when it has gone stale."""

from typing import Final

from scoring.kernel import inlined

SURPRISE: Final = 3.0  # standard deviations
SLACK: Final = 1.0  # events; keeps one rare event from counting as a change


@inlined
def has_changed(recent_bad: float, recent: float, usual_share: float) -> bool:
    excess = abs(recent_bad - recent * usual_share) - SLACK
    return excess > 0 and excess**2 > SURPRISE**2 * recent * usual_share * (1 - usual_share)
