"""Drives the engine with events written as dicts, and makes ordinary traffic for it."""

import numpy as np

from scoring import cases as case_columns
from scoring import engine, ragged, reasons
from scoring.building import CONTENT_FIELD, build_cases, entity_keys, short_hash
from scoring.cases import IMPORTED
from scoring.history import entities
from scoring.history.columns import history_columns
from scoring.lessons import COMPLETE, LESSON
from scoring.model import new_model
from scoring.odds import DECIBANS_PER_NAT
from scoring.policy import Policy
from scoring.tables import Table, leaves
from scoring.text.model import text_receipts

HOUR, DAY = 3600.0, 86400.0
START = 1_700_006_400.0  # a midnight
ROLES = {"time", "user", "text", "amount", "currency", "bad"}


class Scorer:
    def __init__(self, capacity=1 << 16, plain=False, base_rate=0.01):
        self.model = new_model(Policy(base_rate=base_rate), 7, plain, capacity)
        self.names = {short_hash(self.model.key, name): name for name in ("user", CONTENT_FIELD)}

    def cases(self, events):
        def column(name):
            return ragged.from_strings([str(event.get(name, "")) for event in events])

        fields = sorted({name for event in events for name in event} - ROLES)
        self.names |= {short_hash(self.model.key, name): name for name in fields}
        return build_cases(
            self.model.key,
            ids=ragged.from_strings([repr(event["time"]) for event in events]),
            times=np.array([START + event["time"] for event in events]),
            users=column("user"),
            texts=column("text"),
            details=ragged.blank(len(events)),
            amounts=np.array([event.get("amount", np.nan) for event in events], float),
            currencies=column("currency"),
            entities={name: column(name) for name in fields},
        )

    def score(self, events):
        return self.replay(self.cases(events))

    def replay(self, cases, lessons=None):
        self.undo = engine.new_undo(cases.mentions)
        lessons = np.zeros(0, LESSON) if lessons is None else lessons
        engine.replay(self.model, cases, 0, lessons, self.undo)
        return cases

    def backtest(self, events, delay=0.0):
        """Scores the events, and learns the label of each that has one after the delay."""
        cases = self.cases(events)
        rows = np.flatnonzero(["bad" in event for event in events])
        lessons = lessons_of(rows, [events[row]["bad"] for row in rows])
        times = np.maximum.accumulate(cases.facts["time"])
        lessons["due"] = np.maximum(rows + 1, np.searchsorted(times, times[rows] + delay))
        return self.replay(cases, lessons)

    def teach(self, cases, labels, rows=None):
        lessons = lessons_of(np.arange(len(labels)) if rows is None else rows, labels)
        engine.replay(self.model, cases, len(cases.facts), lessons, engine.new_undo(cases.mentions))
        return lessons

    def retract(self, cases, lessons):
        learnt, _, scratch, _, _ = self.model
        engine.unlearn(self.model, cases, lessons, text_receipts(learnt.text, scratch.text, cases))

    def train(self, events):
        cases = self.cases(events)
        cases.facts["origin"] = IMPORTED
        return self.replay(cases)

    def column(self, cases, name):
        return history_columns(self.model.key, cases, [name])[name]

    def reasons(self, cases, row=-1, most=4):
        case = case_columns.take(cases, np.array([row % len(cases.facts)]))
        return reasons.strongest(self.model, case, self.names, most)[0][0]

    def key_of(self, value, field="user"):
        return entity_keys(self.model.key, field, ragged.from_strings([value]))[0]

    def standing(self, user, time):
        activity, known = self.model.live.activity, self.model.learnt.reputations
        return entities.standing(activity, known, self.key_of(user), 0.01, START + time)

    def label_user(self, user, label):
        entities.label_user(self.model.learnt.reputations, self.key_of(user), label, START)


def lessons_of(rows, labels):
    lessons = np.zeros(len(rows), LESSON)
    lessons["case"], lessons["label"], lessons["channel"] = rows, labels, COMPLETE
    return lessons


def decibans(cases):
    """The evidence alone, without the prior."""
    return cases.facts["evidence"] * DECIBANS_PER_NAT


def arrays(state):
    return {name: leaf.rows if isinstance(leaf, Table) else leaf for name, leaf in leaves(state)}


def contents(state):
    return {name: array.tobytes() for name, array in arrays(state).items()}


def payments(count, days, seed=0, users=300):
    """Honest customers, each with a usual amount, a device and a few terminals."""
    random = np.random.default_rng(seed)
    return [
        {
            "time": time,
            "user": f"u{user}",
            "amount": round(usual_amount(user) * np.exp(random.normal(0, 0.3)), 2),
            "device": f"d{user}" if random.random() < 0.98 else f"spare{user}",
            "terminal": f"t{(user + random.integers(5)) % 100}",
            "bad": False,
        }
        for time, user in zip(
            np.sort(random.uniform(0, days * DAY, count)).tolist(),
            random.integers(users, size=count).tolist(),
            strict=True,
        )
    ]


def usual_amount(user):
    return 10.0 * 1.5 ** (user % 9)


def in_order(*streams):
    return sorted((event for stream in streams for event in stream), key=lambda e: e["time"])
