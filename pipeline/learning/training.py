"""Teaches the stored model from a file of labelled history."""

import asyncio
import secrets
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

import msgspec
import numpy as np

from pipeline.detector.replay import Replay
from pipeline.intake.batches import NO_LABEL, Label, Rows
from pipeline.intake.events import select
from pipeline.learning import ledger
from pipeline.learning.learner import LEASE_SECONDS, Draft, Learner, Told
from pipeline.learning.ledger import NOTE
from pipeline.replica import journal
from pipeline.replica.entries import activity_of
from pipeline.replica.replica import Replica
from scoring import ragged
from scoring.hashing import hash_strings
from scoring.lessons import TRAINED
from scoring.ragged import Array
from state.store import LEARNER

ROWS_A_COMMIT = 32_768
TEXT_BYTES_A_COMMIT = 2_000_000


@asynccontextmanager
async def as_learner(replica: Replica) -> AsyncIterator[Learner]:
    """Take the lease from whichever worker has it. Labels from the stream wait meanwhile."""
    holder, store = f"command-{secrets.token_hex(6)}", replica.store
    # Long enough for the kernels' first compilation, which stalls the renewals.
    seconds = 12 * LEASE_SECONDS

    async def renew() -> None:
        while await store.hold(LEARNER, holder, seconds):
            await asyncio.sleep(LEASE_SECONDS)

    await store.hold(LEARNER, holder, seconds, seize=True)
    renewing = asyncio.create_task(renew())
    try:
        await replica.refresh()
        learner = Learner(replica, holder)
        await learner.follow()
        yield learner
    finally:
        renewing.cancel()
        await asyncio.gather(renewing, return_exceptions=True)
        await store.release(LEARNER, holder)


async def train(replica: Replica, stretches: Iterable[Rows], delay: float = 0.0) -> Counter[str]:
    """Returns how many rows met each outcome. Rows that the ledger knows add no history."""
    await replica.create()
    outcomes: Counter[str] = Counter()
    async with as_learner(replica) as learner:
        replay = Replay(await replica.refresh(), delay, training=True)
        for rows in (part for stretch in stretches for part in _parts(stretch)):
            outcomes += await _train_rows(learner, replay, rows)
            if await replica.needs_snapshot():
                await replica.snapshot(learner.holder)
                await replica.store.trim_log()
        async with replica.held() as detector:
            draft = Draft(detector)
            for taught in replay.finish():
                learner.enter(draft, taught)
            await learner.commit(draft)
    return outcomes + draft.outcomes


async def _train_rows(learner: Learner, replay: Replay, rows: Rows) -> Counter[str]:
    ids = hash_strings(replay.detector.model.key, rows.events.ids)
    is_first = np.zeros(len(ids), np.bool_)
    is_first[np.unique(ids, return_index=True)[1]] = True
    is_new = is_first & (learner.ledger.find(ids) < 0) & ~learner.has_events(ids)

    outcomes: Counter[str] = Counter()
    if is_new.any():
        outcomes += await _replay(learner, replay, _select(rows, np.flatnonzero(is_new)))
    cards = learner.ledger.find(ids)
    standing = np.where(cards >= 0, learner.ledger.notes[cards].view(NOTE)["label"], NO_LABEL)
    differs = ~is_new & (rows.labels != NO_LABEL) & (rows.labels != standing)
    if differs.any() and replay.pending:
        pending = [cases.facts["id"][lessons["case"]] for cases, lessons in replay.pending]
        differs &= ~np.isin(ids, np.concatenate(pending))
    outcomes["repeated"] += int(np.count_nonzero(~is_new & ~differs))
    if differs.any():
        outcomes += await _relabel(learner, _select(rows, np.flatnonzero(differs)))
    return outcomes


async def _replay(learner: Learner, replay: Replay, rows: Rows) -> Counter[str]:
    shelves = learner.replica.shelves
    async with learner.replica.held() as detector:
        draft = Draft(detector)
        scored, taught = replay.step(rows)
        draft.undo = scored.undo
        draft.log.append(activity_of(scored.cases))
        kept = journal.of_scored(scored, journal.remembered(scored))
        draft.pieces += journal.shelve(shelves.imports, kept)
        unlabelled = scored.cases.facts["id"][rows.labels == NO_LABEL]
        draft.pieces += ledger.enter_unlabelled(shelves.ledger, unlabelled)
        draft.outcomes["unlabelled"] += len(unlabelled)
        learner.enter(draft, taught)
        await learner.commit(draft)
    await learner.follow()
    return draft.outcomes


async def _relabel(learner: Learner, rows: Rows) -> Counter[str]:
    """Events that are known already take the stream's way in, as labels that carry them."""
    names, kinds = ragged.to_strings(rows.events.ids), ragged.to_strings(rows.kinds)
    times = np.where(np.isnan(rows.labelled_at), rows.events.times, rows.labelled_at).tolist()
    told = [
        Told(Label(label, names[row], "", "import", kinds[row], row), TRAINED, times[row])
        for row, label in enumerate(rows.labels.tolist())
    ]
    async with learner.replica.held() as detector:
        draft = Draft(detector)
        await learner.teach(draft, told, rows.events)
        await learner.commit(draft)
    return draft.outcomes


def _parts(rows: Rows) -> Iterable[Rows]:
    """Pieces small enough for Redis to take without a long pause."""
    count = len(rows.events)
    # A file with no times is often all good rows, then all bad, and would teach little.
    order = np.arange(count) if rows.timed else np.random.default_rng(0).permutation(count)
    load = max(count / ROWS_A_COMMIT, len(rows.events.texts.data) / TEXT_BYTES_A_COMMIT)
    return (_select(rows, part) for part in np.array_split(order, int(load) + 1) if len(part))


def _select(rows: Rows, chosen: Array) -> Rows:
    return msgspec.structs.replace(
        rows,
        events=select(rows.events, chosen),
        labels=rows.labels[chosen],
        labelled_at=rows.labelled_at[chosen],
        kinds=ragged.take(rows.kinds, chosen),
    )
