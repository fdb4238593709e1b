"""A user's other events, with the labels that they got."""

import math
from datetime import UTC, datetime
from typing import Final, NamedTuple

import numpy as np

from pipeline.learning.forgetting import rows_of
from pipeline.replica import journal
from pipeline.replica.journal import Journalled
from pipeline.replica.shelves import Shelves, is_kept, user_tag
from pipeline.review.queue import Queue
from scoring import ragged
from scoring.cases import USER
from state.store import Shelf, Span

MOST_EVENTS: Final = 8
JOURNAL_PAGES: Final = 64  # 32 MB; to search a full journal would take a second
GIST_CHARACTERS: Final = 160


class Glance(NamedTuple):
    """An event in one line."""

    case: int
    time: datetime
    user: str
    amount: float | None
    gist: str


def glances(events: Journalled) -> list[Glance]:
    facts = events.cases.facts
    return [
        Glance(
            case,
            datetime.fromtimestamp(time, UTC),
            user,
            None if math.isnan(amount) else amount,
            " ".join(text[:GIST_CHARACTERS].split()),
        )
        for (case, time, amount), user, text in zip(
            facts[["id", "time", "amount"]].tolist(),
            ragged.to_strings(events.users),
            ragged.to_strings(events.cases.texts),
            strict=True,
        )
    ]


async def history_of(queue: Queue, shelves: Shelves, event: Journalled) -> list[tuple[Glance, int]]:
    """The latest from the recent journal, and from the older alerts and audit samples."""
    mentions, (this,) = event.cases.mentions.data, glances(event)
    if not len(mentions) or mentions[0]["kind"] != USER:
        return []
    key, enough = mentions[0]["key"], MOST_EVENTS + 1
    places: dict[Shelf, list[Span]] = {shelves.journal: [], shelves.imports: []}
    for shelf, found in places.items():
        async for spans in rows_of(queue.store, shelf, key, JOURNAL_PAGES):
            found += spans
            if len(found) >= enough:
                break
    for latest in (queue.alerts, queue.audits):
        theirs = np.flatnonzero(latest.columns["user"] == user_tag(key))
        newest = theirs[latest.columns["time"][theirs].argsort()[::-1][:enough]]
        places[latest.shelf] = [*map(latest.span, newest)]

    others: dict[int, Glance] = {}
    for shelf, spans in places.items():
        if rows := [*filter(is_kept, await queue.store.read_rows(shelf.name, spans[:enough]))]:
            others |= {
                one.case: one for one in glances(journal.read(rows)) if one.user == this.user
            }
    others.pop(this.case, None)
    shown = sorted(others.values(), key=lambda one: one.time, reverse=True)[:MOST_EVENTS]
    labels = queue.labels(np.array([one.case for one in shown], np.uint64))
    return list(zip(shown, labels.tolist(), strict=True))
