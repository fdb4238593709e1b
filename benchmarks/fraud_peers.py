"""The peers of the transaction benchmarks, and the features that their user would make by hand.

For each entity: its events, its mean amount and its fraud rate, over 1, 7 and 30 days.
`python -m benchmarks.fraud_peers FILE DELAY_SECONDS` is River's whole backtest, file to report.
"""

import gc
import gzip
import json
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from math import log, log1p
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from river import linear_model, optim, preprocessing
from sklearn.metrics import average_precision_score, log_loss

DAY = 86400
SPANS = (DAY, 7 * DAY, 30 * DAY)
NOT_ENTITIES = {"id", "ts", "amount", "label"}


class Example(NamedTuple):
    time: float
    features: dict[str, float]
    bad: bool


class Past:
    """One entity's values as running totals, and where each span of time begins in them."""

    __slots__ = ("starts", "times", "totals")

    def __init__(self) -> None:
        self.times: list[float] = []
        self.totals, self.starts = [0.0], [0] * len(SPANS)

    def add(self, time: float, value: float) -> None:
        self.times.append(time)
        self.totals.append(self.totals[-1] + value)

    def within(self, span: int, now: float) -> tuple[int, float]:
        """The number and the mean of the values in a span that ends now."""
        times, start, since = self.times, self.starts[span], now - SPANS[span]
        while start < len(times) and times[start] < since:
            start += 1
        self.starts[span], count = start, len(times) - start
        return count, (self.totals[-1] - self.totals[start]) / count if count else 0.0


def examples(path: Path, delay: float) -> Iterator[Example]:
    """Each row's features, which see only the labels that are `delay` old."""
    amounts, labels = defaultdict(Past), defaultdict(Past)
    waiting: deque[tuple[float, list[tuple[str, str]], bool]] = deque()
    names: dict[str, list[tuple[str, ...]]] = {}
    with gzip.open(path) as lines:
        for row in map(msgspec.json.decode, lines):
            now, amount = datetime.fromisoformat(row["ts"]).timestamp(), row["amount"]
            while waiting and waiting[0][0] <= now - delay:
                then, entities, bad = waiting.popleft()
                for entity in entities:
                    labels[entity].add(then, bad)
            features = {"amount": amount, "log amount": log1p(amount), "hour": now % DAY // 3600}
            features["weekend"] = (now // DAY + 3) % 7 >= 5
            entities = [entity for entity in row.items() if entity[0] not in NOT_ENTITIES]
            for entity in entities:
                if (field := entity[0]) not in names:
                    kinds = ("events", "amount", "fraud")
                    names[field] = [tuple(f"{field} {kind} {s}" for kind in kinds) for s in SPANS]
                paid, judged = amounts[entity], labels[entity]
                paid.add(now, amount)
                for span, (events, mean, rate) in enumerate(names[field]):
                    features[events], features[mean] = paid.within(span, now)
                    features[rate] = judged.within(span, now - delay)[1]
            waiting.append((now, entities, row["label"] == "fraud"))
            yield Example(now, features, waiting[-1][2])


def online_logistic(stream: Iterable[Example], delay: float) -> Iterator[tuple[Example, float]]:
    scaler = preprocessing.StandardScaler()
    model = linear_model.LogisticRegression(optim.AdaGrad(0.1), intercept_init=log(0.005))
    waiting: deque[Example] = deque()
    for example in stream:
        while waiting and waiting[0].time <= example.time - delay:
            _, scaled, bad = waiting.popleft()
            model.learn_one(scaled, bad)
        scaler.learn_one(example.features)
        scaled = scaler.transform_one(example.features)
        waiting.append(Example(example.time, scaled, example.bad))
        yield example, model.predict_proba_one(scaled)[True]


class Table(NamedTuple):
    times: np.ndarray
    features: np.ndarray  # NaN where an event lacks the entity
    bad: np.ndarray


Fit = Callable[[np.ndarray, np.ndarray], Callable[[np.ndarray], np.ndarray]]


def refitted(fit: Fit, table: Table, first: int, delay: float, period: str) -> np.ndarray:
    """Probabilities from row `first` on, of a model fitted afresh each calendar "D" or "M"."""
    periods = table.times.astype("datetime64[s]").astype(f"datetime64[{period}]")
    probabilities = []
    while first < len(periods):
        stop = np.searchsorted(periods, periods[first], "right")
        known = np.searchsorted(table.times, table.times[first] - delay, "right")
        predict = fit(table.features[:known], table.bad[:known])
        probabilities.append(predict(table.features[first:stop]))
        first = stop
    return np.concatenate(probabilities)


def figures(bad: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    return {
        "average_precision": float(average_precision_score(bad, probabilities)),
        "log_loss": float(log_loss(bad, probabilities)),
    }


if __name__ == "__main__":
    gc.disable()  # nothing here makes cycles, and the waiting labels would be scanned over and over
    seconds = float(sys.argv[2])
    scored = online_logistic(examples(Path(sys.argv[1]), seconds), seconds)
    outcomes = np.fromiter(((example.bad, p) for example, p in scored), np.dtype((float, 2)))
    print(json.dumps(figures(*outcomes.T)))
