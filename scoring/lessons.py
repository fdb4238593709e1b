"""A lesson is one label, about to be learnt from one case."""

from typing import Final

import numpy as np

# Where a label came from, as far as the learner can tell.
SENT: Final = 0  # by topic or HTTP; the case's facts say whether anyone had asked for it
REPORTED: Final = 1  # the same, from an end user
TRAINED: Final = 2  # a row of a file given to `train`
ASSUMED: Final = 3  # an audit sample that drew no complaint for `assume_legit_after`
COMPLETE: Final = 4  # a row of a backtest, where labels do not depend on decisions

LESSON: Final = np.dtype(
    [
        ("case", "i8"),  # its row in the cases given with it
        ("due", "i8"),  # in a replay: it is learnt before the case in this row is scored
        ("time", "f8"),  # when the label became known, on the clock of the events
        ("source", "u4"),  # hashed
        ("kind", "u4"),  # hashed; 0 where the label names none
        ("label", "i1"),  # 1 for bad, 0 for good
        ("channel", "u1"),
        # Filled in by learning, and kept in the ledger so that the label can be taken back.
        ("fair", "u1"),  # it was chosen in a known way, which `prior` allows for
        ("prior", "f4"),
        ("weight", "f4"),
        ("pull", "f4"),
        ("text_clock", "i8"),
        ("studied", "f4"),  # the chance with which history drew it to learn from; 0 if it did not
        ("bins_era", "u4"),
        ("bins_pull", "f4"),
        ("network_pull", "f4"),
    ],
    align=True,
)
