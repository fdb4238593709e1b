"""The running share of bad labels in a stream of labels."""

from typing import Final

import numpy as np

from scoring.kernel import inlined, inner
from scoring.prior.change import has_changed
from scoring.ragged import Array, Record

MEMORIES: Final = (32.0, 1024.0, 65536.0)  # labels; the longest gives the share
LEVELS: Final = len(MEMORIES)
SHARE: Final = np.dtype([("key", "u8"), ("bad", "f8", LEVELS), ("labels", "f8", LEVELS)])


@inner
def note_label(share: Record, label: int) -> None:
    bad, labels = share["bad"], share["labels"]
    for level in range(LEVELS):
        kept = 1 - 1 / MEMORIES[level]
        bad[level], labels[level] = kept * bad[level] + label, kept * labels[level] + 1
        if level and has_changed(bad[level - 1], labels[level - 1], bad[level] / labels[level]):
            bad[level], labels[level] = bad[level - 1], labels[level - 1]


@inlined
def bad_share(share: Record, belief: float, strength: float) -> float:
    """The share, starting from a belief that is worth `strength` labels."""
    return float((share["bad"][-1] + strength * belief) / (share["labels"][-1] + strength))


@inner
def place_of_share(shares: Array, key: np.uint64) -> int:
    """The row with this key. A new key takes over the row with the fewest labels."""
    emptiest = 0
    for place in range(len(shares)):
        if shares[place].key == key:
            return place
        if shares[place].labels[-1] < shares[emptiest].labels[-1]:
            emptiest = place
    share = shares[emptiest]
    share.key = key
    for level in range(LEVELS):
        share.bad[level] = share.labels[level] = 0.0
    return emptiest
