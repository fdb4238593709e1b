"""Seeded streams of made-up, labelled events, for the demo, the tests and the benchmarks.

The seed picks the events. The vocabulary and each user's habits are the same under every seed, so
a model trained on one stream suits another. Shares hold on average: abuse comes in episodes.
"""

import heapq
import itertools
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from random import Random
from typing import Any, Final, NamedTuple

from pipeline.demo import chat, payments

Record = dict[str, Any]

START: Final = datetime(2026, 1, 1, tzinfo=UTC).timestamp()
EPISODE_LENGTHS: Final = range(2, 11)


class Scene(NamedTuple):
    """A kind of traffic. Both functions take the random source and the number of users."""

    id_prefix: str
    good_label: str
    bad_label: str
    ordinary: Callable[[Random, int], Record]
    episode: Callable[[Random, int], Iterator[tuple[float, Record]]]  # seconds since the last


CHAT: Final = Scene("m", "ham", "spam", chat.ordinary, chat.episode)
PAYMENTS: Final = Scene("t", "legit", "fraud", payments.ordinary, payments.episode)


def messages(
    count: int | None,
    *,
    seed: int = 0,
    start: float = START,
    spam_share: float = 0.1,
    users: int = 5_000,
    per_second: float = 0.5,
) -> Iterator[Record]:
    """Short messages in time order from `start` (epoch seconds); without end if count is None."""
    return itertools.islice(_play(CHAT, seed, start, spam_share, users, per_second), count)


def transactions(
    count: int | None,
    *,
    seed: int = 0,
    start: float = START,
    fraud_share: float = 0.01,
    users: int = 2_000,
    per_second: float = 0.05,
) -> Iterator[Record]:
    """Card payments in time order from `start` (epoch seconds); without end if count is None."""
    return itertools.islice(_play(PAYMENTS, seed, start, fraud_share, users, per_second), count)


def _play(
    scene: Scene, seed: int, now: float, bad_share: float, users: int, per_second: float
) -> Iterator[Record]:
    random = Random(seed)
    ids = (f"{scene.id_prefix}{seed}-{number}" for number in itertools.count())
    # At each tick there is an ordinary event, or an episode begins.
    episodes = bad_share / (sum(EPISODE_LENGTHS) / len(EPISODE_LENGTHS))
    ticks = episodes + (1 - bad_share)
    due: list[tuple[float, int, Record]] = []
    tie_breaker = itertools.count()

    def stamped(time: float, fields: Record, label: str) -> Record:
        ts = datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")
        return {"id": next(ids), "ts": ts.replace("+00:00", "Z"), **fields, "label": label}

    while True:
        now += random.expovariate(ticks * per_second)
        while due and due[0][0] <= now:
            time, _, fields = heapq.heappop(due)
            yield stamped(time, fields, scene.bad_label)
        if random.random() * ticks >= episodes:
            yield stamped(now, scene.ordinary(random, users), scene.good_label)
            continue
        time, length = now, random.choice(EPISODE_LENGTHS)
        for pause, fields in itertools.islice(scene.episode(random, users), length):
            time += pause
            heapq.heappush(due, (time, next(tie_breaker), fields))
