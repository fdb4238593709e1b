"""Log-odds rounded to rungs about a deciban apart, so that many scores fit a small histogram."""

from typing import Final

import numpy as np

from scoring.kernel import inlined

SPACING: Final = 0.25
HIGHEST: Final = 12.0
RUNGS: Final = int(2 * HIGHEST / SPACING) + 1
RUNG_ODDS: Final = np.exp(np.linspace(-HIGHEST, HIGHEST, RUNGS))


@inlined
def rung_of(log_odds: float) -> int:
    within = min(log_odds, HIGHEST) if log_odds > -HIGHEST else -HIGHEST  # NaN lands on a rung too
    return int((within + HIGHEST) / SPACING + 0.5)


@inlined
def top_of(rung: int) -> float:
    return (rung + 0.5) * SPACING - HIGHEST
