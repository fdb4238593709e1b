"""Events whose evidence is a true likelihood ratio, for testing all that comes after evidence."""

import numpy as np
from scipy.special import logit

from scoring import cases as case_columns
from scoring import engine, ragged
from scoring.building import build_cases
from scoring.days import DAY
from scoring.lessons import LESSON, SENT
from scoring.model import new_model
from scoring.policy import Policy
from scoring.prior.base_rate import base_rate
from scoring.ragged import Ragged

START = 20_000 * DAY


class Stream:
    def __init__(self, seed=0, **policy):
        self.model = new_model(Policy(**policy), key=1, entities=1024)
        self.random = np.random.default_rng(seed)
        self.now = START

    def draw(self, count, rate, days=1.0, separation=4.0, amounts=np.nan):
        """Scored cases that no model has seen yet, and whether each is bad."""
        truth = self.random.random(count) < rate
        blank = ragged.blank(count)
        cases = build_cases(
            self.model.key,
            ids=blank,
            times=self.now + np.arange(count) / count * days * DAY,
            users=blank,
            texts=blank,
            details=blank,
            amounts=np.full(count, amounts, np.float64),
            currencies=blank,
            entities={},
        )
        self.now += days * DAY
        cases.facts["id"] = self.random.integers(0, 2**64, count, np.uint64)
        cases.facts["evidence"] = self.random.normal((truth - 0.5) * separation**2, separation)
        cases.facts["prior"], cases.facts["doubt"] = logit(rate), 0.35
        return cases, truth

    def decide(self, *arguments, **options):
        cases, truth = self.draw(*arguments, **options)
        self.decide_drawn(cases)
        return cases, truth

    def decide_drawn(self, cases):
        engine.decide_all(self.model, cases.facts)

    def follow(self, cases):
        engine.follow(self.model, cases.facts, cases.mentions, engine.new_undo(cases.mentions))

    def label(self, cases, labels, chosen, source=1, channel=SENT):
        cases = case_columns.take(cases, np.flatnonzero(chosen))
        lessons = np.zeros(len(cases.facts), LESSON)
        lessons["case"], lessons["label"] = np.arange(len(lessons)), labels[chosen]
        lessons["source"], lessons["channel"] = source, channel
        lessons["time"] = self.now
        engine.replay(self.model, cases, len(lessons), lessons, engine.new_undo(cases.mentions))
        return cases, lessons

    def retract(self, cases, lessons):
        no_tokens = Ragged(np.zeros(0, np.uint32), np.zeros(len(lessons) + 1, np.int64))
        engine.unlearn(self.model, cases, lessons, no_tokens)

    def some(self, cases, share):
        return self.random.random(len(cases.facts)) < share

    @property
    def base_rate(self):
        return base_rate(self.model.learnt.labels, self.model.live.scores, self.model.policy)


def alerted(cases):
    return cases.facts["decision"] != case_columns.ALLOW


def asked(cases):
    return alerted(cases) | (cases.facts["audited"] > 0)
