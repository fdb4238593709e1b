"""The words that tell a detector most, among those of its latest stored events."""

from typing import Final

import numpy as np

from pipeline.replica import journal
from pipeline.replica.replica import Replica
from pipeline.replica.shelves import is_kept, search
from scoring import ragged
from scoring.text.telling import TellingWord, telling_words

BYTES_A_SHELF: Final = 8_000_000


async def most_telling(replica: Replica, most: int) -> list[TellingWord]:
    model, texts = (await replica.refresh()).model, [ragged.blank(0)]
    for shelf in replica.shelves.of_events:
        size = 0
        async for _, spans in search(replica.store, shelf, lambda entries: np.ones(len(entries))):
            rows = [*filter(is_kept, await replica.store.read_rows(shelf.name, spans))]
            texts.append(journal.read(rows).cases.texts)
            size += sum(span.length for span in spans)
            if size > BYTES_A_SHELF:
                break
    return telling_words(model.learnt.text, model.scratch.text, ragged.concatenate(texts), most)
