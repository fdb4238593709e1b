"""Erases a user from Redis and from every worker."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Final

import numpy as np

from pipeline.detector.notes import NoteChanges
from pipeline.intake.names import stored_name
from pipeline.learning import waiting
from pipeline.learning.learner import Learner
from pipeline.replica import journal
from pipeline.replica.entries import Forgetting, Learning
from pipeline.replica.shelves import is_kept, search, user_tag
from scoring import ragged
from state.store import Shelf, Span, Store

COMMIT_SECONDS: Final = 0.3  # for a batch that was scored before its worker had heard


async def forget(learner: Learner, user: str) -> int:
    """Returns how many stored rows were erased. Running it again finishes an interrupted run."""
    replica, store = learner.replica, learner.replica.store
    async with replica.held() as detector:
        fields = detector.settings.fields
        user = stored_name(user, None if fields.user in fields.verbatim else detector.card_key)
        key = detector.user_keys(ragged.from_strings([user]))[0]
        tombstone = NoteChanges(registers={"forgotten": {int(key): time.time()}})
        waiters = (await store.waiting()).items()
        theirs = [name for name, one in waiters if waiting.decode(one).told.label.user == user]
        await replica.append(
            detector,
            [Learning(notes=tombstone), Forgetting(int(key))],
            waiting=dict.fromkeys(theirs),
            learner=learner.holder,
        )
    await replica.heard()
    await asyncio.sleep(COMMIT_SECONDS)
    async with replica.held() as detector:
        # Again, for whatever a worker scored before it had heard.
        await replica.append(detector, [Forgetting(int(key))], learner=learner.holder)
    erased = 0
    for shelf in replica.shelves:
        async for spans in rows_of(store, shelf, key):
            await store.erase_rows(shelf.name, spans)
            erased += len(spans)
    # The old snapshot and the log still hold their activity.
    await replica.snapshot(learner.holder)
    await store.trim_log()
    return erased


async def rows_of(
    store: Store, shelf: Shelf, key: np.uint64, most_pages: int | None = None
) -> AsyncIterator[list[Span]]:
    """Where a user's rows are, page by page, newest first."""
    tag = user_tag(key)
    async for _, spans in search(store, shelf, lambda entries: entries["user"] == tag, most_pages):
        stored = zip(spans, await store.read_rows(shelf.name, spans), strict=True)
        kept = {span: row for span, row in stored if is_kept(row)}
        if kept:
            mentions = journal.read(list(kept.values())).cases.mentions
            theirs = mentions.data["key"][mentions.offsets[:-1]] == key
            yield [span for span, is_theirs in zip(kept, theirs, strict=True) if is_theirs]
