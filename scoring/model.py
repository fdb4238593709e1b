"""All that one detector knows."""

from typing import NamedTuple

import numpy as np

from scoring.decisions import Budgets, new_budgets
from scoring.history.activity import Activity, new_activity
from scoring.history.model import History, HistoryScratch, new_history, new_history_scratch
from scoring.history.reputations import new_reputations
from scoring.history.traffic import Traffic, new_traffic
from scoring.kinds import Kinds, new_kinds
from scoring.outcomes.tally import Outcomes, new_outcomes
from scoring.policy import Policy
from scoring.prior.base_rate import LabelBook, new_label_book
from scoring.prior.mix import ScoreMix, new_score_mix
from scoring.ragged import Array
from scoring.tables import Table
from scoring.text.model import TextModel, new_text_model
from scoring.text.novelty import new_vocabulary
from scoring.text.sheet import new_sheet


class Learnt(NamedTuple):
    """What labels change. One learner writes it, and ships the changed rows to every replica."""

    text: TextModel
    history: History
    kinds: Kinds
    reputations: Table
    labels: LabelBook
    outcomes: Outcomes
    label_count: Array


class Live(NamedTuple):
    """What events change. Every replica replays it from the log.

    Apart from `activity` its arrays are small: a batch is undone by putting copies back.
    """

    activity: Activity
    traffic: Traffic
    words: Array
    scores: ScoreMix
    budgets: Budgets


class Scratch(NamedTuple):
    text: Array
    history: HistoryScratch


class Model(NamedTuple):
    learnt: Learnt
    live: Live
    scratch: Scratch
    policy: Policy
    key: np.uint64  # of every hash


def new_model(policy: Policy, key: int, plain: bool = False, entities: int = 1 << 20) -> Model:
    learnt = Learnt(
        text=new_text_model(plain),
        history=new_history(plain),
        kinds=new_kinds(),
        reputations=new_reputations(entities // 2),
        labels=new_label_book(),
        outcomes=new_outcomes(),
        label_count=np.zeros(1, np.int64),
    )
    live = Live(
        new_activity(entities), new_traffic(), new_vocabulary(), new_score_mix(), new_budgets()
    )
    scratch = Scratch(new_sheet(key), new_history_scratch())
    return Model(learnt, live, scratch, policy, np.uint64(key))
