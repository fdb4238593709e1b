"""Where silence means legitimate: events old enough to have drawn their complaints are learnt.

Those are the audit samples, good unless labelled bad, and the other allowed events that were
labelled bad. Learning a complaint when it comes, and silence months later, would teach that recent
events are the bad ones; so a complaint's first lesson is taken back and learnt again at that age.
"""

import time

import numpy as np

from pipeline.detector.replay import Taught
from pipeline.intake.batches import BAD, GOOD, NO_LABEL
from pipeline.learning.learner import Draft, Learner, lessons_of
from pipeline.replica import journal
from pipeline.replica.shelves import FLAG, is_kept, search
from scoring import cases as case_columns
from scoring.building import short_hash
from scoring.cases import Cases
from scoring.lessons import ASSUMED
from scoring.ragged import Array
from state.store import Shelf


async def ripe_cases(learner: Learner, silence: float) -> Cases | None:
    shelves, born_by = learner.replica.shelves, time.time() - silence
    rows = [
        *await _ripe_rows(learner, shelves.audits, born_by, only_bad=False),
        *await _ripe_rows(learner, shelves.complaints, born_by, only_bad=True),
    ]
    if not rows:
        return None
    cases = journal.read(rows).cases
    return case_columns.take(cases, np.unique(cases.facts["id"], return_index=True)[1])


async def mature(learner: Learner, draft: Draft, cases: Cases) -> None:
    ids = cases.facts["id"].copy()
    verdicts = learner.ledger.standing(ids)
    silent = verdicts["label"] == NO_LABEL
    verdicts["label"][silent], verdicts["channel"] = GOOD, ASSUMED
    await learner.ledger.take_back(draft.detector, ids)
    lessons = lessons_of(verdicts, cases.facts["time"].argsort(kind="stable"))
    lessons["source"], lessons["time"] = (
        short_hash(draft.detector.model.key, "assumed"),
        time.time(),
    )
    learner.learn(draft, Taught(cases, lessons))
    draft.count(verdicts["label"][silent])


async def _ripe_rows(learner: Learner, shelf: Shelf, born_by: float, only_bad: bool) -> list[bytes]:
    def is_ripe(entries: Array) -> Array:
        standing = learner.ledger.standing(entries["id"])
        is_old: Array = entries["note"].copy().view(FLAG)["time"] + 1.0 <= born_by
        ripe: Array = is_old & (standing["channel"] != ASSUMED)
        return ripe & (standing["label"] == BAD) if only_bad else ripe

    store, rows = learner.replica.store, list[bytes]()
    async for _, spans in search(store, shelf, is_ripe):
        rows += filter(is_kept, await store.read_rows(shelf.name, spans))
    return rows
