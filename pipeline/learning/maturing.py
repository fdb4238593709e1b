"""Where silence means legitimate: audit samples that have drawn no complaint become labels."""

import time
from typing import Final

from pipeline.agents.outputs import FLAG
from pipeline.intake.batches import GOOD, Label
from pipeline.learning.learner import Learner, Told
from pipeline.replica import journal
from pipeline.replica.shelves import is_kept, search
from scoring import ragged
from scoring.lessons import ASSUMED
from scoring.ragged import Array

MOST_AT_ONCE: Final = 10_000


async def matured(learner: Learner, silence: float) -> list[Told]:
    now, told = time.time(), list[Told]()
    store, shelf = learner.replica.store, learner.replica.shelves.audits

    def is_ripe(entries: Array) -> Array:
        is_old: Array = entries["note"].copy().view(FLAG)["time"] + 1.0 <= now - silence
        return is_old & (learner.ledger.find(entries["id"]) < 0)

    async for _, spans in search(store, shelf, is_ripe):
        events = journal.read([*filter(is_kept, await store.read_rows(shelf.name, spans))])
        for name in ragged.to_strings(events.ids):
            told.append(Told(Label(GOOD, name, source="assumed"), ASSUMED, now))
        if len(told) >= MOST_AT_ONCE:
            break
    return told[::-1]
