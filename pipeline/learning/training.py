"""Teaches the stored model from a file of labelled history."""

from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np

from pipeline.detector.replay import Replay, Taught
from pipeline.intake.batches import NO_LABEL, Label, Rows
from pipeline.intake.files.regrouping import some_rows
from pipeline.learning.learner import Draft, Learner, Told
from pipeline.learning.lease import as_learner
from pipeline.learning.portions import portions
from pipeline.replica.replica import Replica
from scoring import ragged
from scoring.hashing import hash_strings
from scoring.lessons import TRAINED


async def train(
    replica: Replica, read: Callable[[bytes], Iterable[Rows]], delay: float = 0.0
) -> Counter[str]:
    """Returns how many rows met each outcome. Rows that the ledger knows add no history.

    `read` gets the key under which card numbers are masked.
    """
    outcomes: Counter[str] = Counter()
    async with as_learner(replica) as learner:
        await learner.follow()
        replay = Replay(await replica.refresh(), training=True)
        for rows in portions(read(replay.detector.card_key)):
            # A model taught as if labels came at once would lean on ones that live events lack.
            replay.delay = delay if rows.timed else 0.0
            outcomes += await _train_rows(learner, replay, rows)
            await _snapshot_if_due(learner)
        remaining = replay.finish()
        while True:
            async with replica.held() as detector:
                draft = Draft(detector)
                if (taught := next(remaining, None)) is None:
                    return outcomes
                _enter(learner, draft, taught)
                await learner.commit(draft)
            outcomes += draft.outcomes
            await _snapshot_if_due(learner)


async def _snapshot_if_due(learner: Learner) -> None:
    replica = learner.replica
    if await replica.needs_snapshot():
        await replica.snapshot(learner.holder)
        await replica.store.trim_log()


async def _train_rows(learner: Learner, replay: Replay, rows: Rows) -> Counter[str]:
    ids = hash_strings(replay.detector.model.key, rows.events.ids)
    is_first = np.zeros(len(ids), np.bool_)
    is_first[np.unique(ids, return_index=True)[1]] = True
    is_new = is_first & (learner.ledger.find(ids) < 0) & ~learner.archive.has(ids)

    outcomes: Counter[str] = Counter()
    if is_new.any():
        outcomes += await _replay(learner, replay, some_rows(rows, np.flatnonzero(is_new)))
    standing = learner.ledger.standing(ids)["label"]
    differs = ~is_new & (rows.labels != NO_LABEL) & (rows.labels != standing)
    if differs.any() and replay.pending:
        pending = [cases.facts["id"][lessons["case"]] for cases, lessons in replay.pending]
        differs &= ~np.isin(ids, np.concatenate(pending))
    outcomes["repeated"] += int(np.count_nonzero(~is_new & ~differs))
    if differs.any():
        outcomes += await _relabel(learner, some_rows(rows, np.flatnonzero(differs)))
    return outcomes


async def _replay(learner: Learner, replay: Replay, rows: Rows) -> Counter[str]:
    async with learner.replica.held() as detector:
        draft = Draft(detector)
        scored, taught = replay.step(rows)
        learner.import_events(draft, scored)
        unlabelled = scored.cases.facts["id"][rows.labels == NO_LABEL]
        draft.pieces += learner.ledger.blank_entries(unlabelled)
        draft.outcomes["unlabelled"] += len(unlabelled)
        _enter(learner, draft, taught)
        await learner.commit(draft)
    await learner.follow()
    return draft.outcomes


def _enter(learner: Learner, draft: Draft, taught: Taught) -> None:
    draft.pieces += learner.ledger.entries(draft.detector, taught)
    draft.count(taught.lessons["label"])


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
