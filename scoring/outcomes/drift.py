"""Whether the scores have changed shape. It needs no labels, so it warns before they can."""

import numpy as np

from scoring.outcomes.traffic import (
    EVENTS,
    FEWEST_EVENTS,
    Traffic,
    current_period,
    traffic_in,
    window,
)
from scoring.policy import Policy


def drift(traffic: Traffic, policy: Policy) -> float | None:
    """The population stability index of the latest period's scores, against the window before.

    By custom, under 0.1 is steady and over 0.25 is a large change.
    """
    last = current_period(traffic) - int(traffic.period["events"][0] < FEWEST_EVENTS)
    if last < 1:
        return None
    counts = (
        traffic_in(traffic, periods)[EVENTS].sum(axis=0) + 0.5
        for periods in (window(traffic, last, 1), window(traffic, last - 1, policy.quality_days))
    )
    now, before = (count / count.sum() for count in counts)
    return float(((now - before) * np.log(now / before)).sum())
