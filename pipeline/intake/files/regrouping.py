"""Takes batches of rows apart, and puts them together."""

import numpy as np

from pipeline.intake.batches import Events, Rows, Values
from pipeline.intake.events import select
from scoring.ragged import Array, blank, concatenate, take


def some_rows(rows: Rows, chosen: Array) -> Rows:
    return Rows(
        select(rows.events, chosen),
        rows.labels[chosen],
        rows.labelled_at[chosen],
        take(rows.kinds, chosen),
        rows.timed,
    )


def joined(batches: list[Rows]) -> Rows:
    parts = [rows.events for rows in batches]
    events = Events(
        ids=concatenate([part.ids for part in parts]),
        times=np.concatenate([part.times for part in parts]),
        users=concatenate([part.users for part in parts]),
        texts=concatenate([part.texts for part in parts]),
        details=concatenate([part.details for part in parts]),
        amounts=np.concatenate([part.amounts for part in parts]),
        currencies=concatenate([part.currencies for part in parts]),
        entities={
            name: concatenate([part.entities.get(name, blank(len(part))) for part in parts])
            for name in sorted({name for part in parts for name in part.entities})
        },
        bayes_factors=np.concatenate([part.bayes_factors for part in parts]),
        extras={
            path: [value for part in parts for value in part.extras[path]]
            for path in parts[0].extras
        },
        tested={
            path: Values(
                concatenate([part.tested[path].texts for part in parts]),
                np.concatenate([part.tested[path].numbers for part in parts]),
            )
            for path in parts[0].tested
        },
    )
    return Rows(
        events,
        np.concatenate([rows.labels for rows in batches]),
        np.concatenate([rows.labelled_at for rows in batches]),
        concatenate([rows.kinds for rows in batches]),
        batches[0].timed,
    )
