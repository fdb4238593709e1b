"""Who is still known after 20 million labelled transactions from 10 million new users."""

import resource
import time

import numpy as np

from benchmarks.report import show
from scoring import engine, ragged
from scoring.building import USER_FIELD, build_cases, entity_keys
from scoring.history.entities import standing
from scoring.lessons import COMPLETE, LESSON
from scoring.model import Model, new_model
from scoring.policy import Policy

OFFENDERS, REGULARS, VISITS = 20_000, 100_000, 5
NEW_USERS, EVENTS, BAD_SHARE = 10_000_000, 20_000_000, 0.005
BATCH = 50_000
START, EVENTS_A_SECOND = 1.8e9, 100


def measure() -> dict[str, float]:
    model, random = new_model(Policy(base_rate=BAD_SHARE), key=1), np.random.default_rng(0)
    known = np.arange(OFFENDERS + REGULARS)
    for visit in range(VISITS):
        _send(model, known, (known < OFFENDERS) & (visit == 0), START)
    began, now = time.process_time(), START
    for sent in range(0, EVENTS, BATCH):
        now = START + sent / EVENTS_A_SECOND
        users = len(known) + np.arange(sent, sent + BATCH) % NEW_USERS
        _send(model, users, random.random(BATCH) < BAD_SHARE, now)
    seconds = time.process_time() - began
    standings = [
        standing(model.live.activity, model.learnt.reputations, key, BAD_SHARE, now)
        for key in entity_keys(model.key, USER_FIELD, _names(known))
    ]
    offenders = [bool(user and user.bad > 0.5) for user in standings[:OFFENDERS]]
    regulars = [bool(user and user.events_this_month > 4) for user in standings[OFFENDERS:]]
    return {
        "offenders_lost": offenders.count(False),
        "regulars_lost": regulars.count(False),
        "cpu_us_an_event": 1e6 * seconds / EVENTS,
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def run() -> None:
    show("flood of new users", {f"{OFFENDERS:,} offenders, {REGULARS:,} regulars": measure()})


def _names(numbers: np.ndarray) -> ragged.Ragged:
    return ragged.Ragged(numbers.view(np.uint8), np.arange(len(numbers) + 1) * numbers.itemsize)


def _send(model: Model, users: np.ndarray, bad: np.ndarray, now: float) -> None:
    count, blank = len(users), ragged.blank(len(users))
    cases = build_cases(
        model.key,
        ids=_names(users),
        times=np.full(count, now),
        users=_names(users),
        texts=blank,
        details=blank,
        amounts=np.full(count, 25.0),
        currencies=blank,
        entities={},
    )
    lessons = np.zeros(count, LESSON)
    lessons["case"], lessons["due"] = np.arange(count), np.arange(count) + 1
    lessons["label"], lessons["channel"] = bad, COMPLETE
    engine.replay(model, cases, 0, lessons, engine.new_undo(cases.mentions))


if __name__ == "__main__":
    run()
