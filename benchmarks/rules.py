"""What rules and lists add to reading and deciding an event: `python -m benchmarks.rules`."""

import json
import math
import time

import numpy as np

from benchmarks.report import show
from pipeline.demo import traffic
from pipeline.detector.detector import Detector
from pipeline.settings.loading import settings_from
from pipeline.stream.batch import Batch, Incoming
from scoring.cases import LIVE

BATCHES = {"in_batches_of_2000": (2000, 30), "alone": (1, 300)}  # size and repeats
CONDITIONS = (
    "amount > 200 and terminal <> device",
    "history.user_events_1h >= 20 and amount < 2",
    "terminal in ('pos1', 'pos2', 'pos3')",
)
CASES = {  # the traffic, the conditions, and the entries on the block list
    "three rules on transactions": (traffic.transactions, CONDITIONS, 0),
    "a rule that searches messages": (traffic.messages, ("text like '%prize%'",), 0),
    "50,000 blocked, transactions": (traffic.transactions, (), 50_000),
    "50,000 blocked, messages": (traffic.messages, (), 50_000),
}


def detector_with(conditions: tuple[str, ...], blocked: int) -> Detector:
    rules = [
        f'{{name = "{n}", when = "{when}", decibans = 1}}' for n, when in enumerate(conditions)
    ]
    settings = settings_from(f"[detectors.spam]\nrules = [{', '.join(rules)}]")
    detector = Detector("spam", settings.detector("spam"), key=1)
    keys = np.random.default_rng(1).integers(0, 2**64, blocked, np.uint64)
    detector.notes.blocked.update(dict.fromkeys(keys.tolist(), math.inf))
    return detector


def microseconds(detector: Detector, batch: Batch, repeats: int) -> float:
    """The least CPU time an event, over the repeats."""
    cases, _ = detector.cases_of(detector.decoder.decode(batch.values, batch)[0], LIVE)
    detector.weigh(cases)
    times = []
    for _ in range(repeats):
        started = time.process_time()
        detector.decide(detector.decoder.decode(batch.values, batch)[0], cases)
        times.append(time.process_time() - started)
    return 1e6 * min(times) / len(batch)


def main() -> None:
    rows: dict[str, dict[str, float]] = {name: {} for name in CASES}
    for name, (generate, conditions, blocked) in CASES.items():
        for column, (size, repeats) in BATCHES.items():
            values = [json.dumps(event).encode() for event in generate(size, seed=1)]
            batch = Batch.of([Incoming("t", 0, 0, 0, None, value) for value in values])
            with_them, without = detector_with(conditions, blocked), detector_with((), 0)
            added = microseconds(with_them, batch, repeats) - microseconds(without, batch, repeats)
            rows[name][column] = added
    show("added CPU µs an event", rows)


if __name__ == "__main__":
    main()
