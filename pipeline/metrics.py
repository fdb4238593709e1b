"""Every metric, named and explained in one place. None carries a user's value."""

from collections.abc import Callable, Iterable, Iterator
from typing import Final, NamedTuple, get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from pipeline.intake.faults import Reason
from scoring.cases import DECISIONS

UNMATCHED: Final = "unmatched_label"
LEARNT: Final = ("bad", "good")
NOT_LEARNT: Final = ("repeated", "overruled", "retracted", "user")

# Each worker counts its own share of these, so add them up. Name: help, label, its values.
COUNTERS: Final = {
    "events": ("Events scored.", "decision", DECISIONS),
    "labels": ("Labels learnt from events.", "label", LEARNT),
    "other_labels": ("Labels that taught no new event.", "outcome", NOT_LEARNT),
    "dead_letters": ("Records that could not be used.", "reason", (*get_args(Reason), UNMATCHED)),
}

# Every worker reports the same value of these, so take the maximum. An estimate is absent until
# the labels support it. Its 90% credible interval is `<name>_low_ratio` to `<name>_high_ratio`.
ESTIMATES: Final = {
    "precision": "The share of alerts that are bad.",
    "recall": "The share of bad events that alert.",
    "false_alarm": "The share of good events that alert.",
    "negative_predictive_value": "The share of allowed events that are good.",
    "false_alarms_per_catch": "False alarms for each bad event caught.",
    "calibration": "The mean probability divided by the true rate.",
    "cost_saved": "The share of the cost of doing nothing that the decisions save.",
}
SHARED_GAUGES: Final = {
    "base_rate_ratio": "The share of events that are bad, as the prior has it.",
    "expected_precision_ratio": "The precision that the probabilities promise, before any label.",
    "drift_ratio": "How far the latest scores are from the usual ones.",
    "model_labels": "Labels that the model has learnt.",
    "journal_reach_seconds": "How far back a label by id still finds an ordinary event.",
    "redis_used_bytes": "The memory that the whole Redis server uses.",
    "redis_limit_bytes": "Redis's maxmemory; absent where it has none.",
    **{
        f"{name}{end}_ratio": text + more
        for name, text in ESTIMATES.items()
        for end, more in (("", ""), ("_low", " Lower bound."), ("_high", " Upper bound."))
    },
}
# Each worker reports its own part of these.
WORKER_GAUGES: Final = {
    "ready": "1 while this worker can score for the detector.",
    "learner": "1 on the one worker that learns for the detector.",
    "consumer_lag_records": "Events not yet scored, in the partitions that this worker owns.",
    "label_lag_records": "Labels not yet read by the learner.",
    "waiting_labels": "Labels that wait for their events.",
}
BATCH_SECONDS: Final = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Reading(NamedTuple):
    name: str
    detector: str
    value: float | None


class Meters(NamedTuple):
    """One detector's counters, each by the value of its label."""

    events: dict[str, Counter]
    labels: dict[str, Counter]
    dead_letters: dict[str, Counter]
    batch_seconds: Histogram


class Metrics(Collector):
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.sources: list[Callable[[], Iterable[Reading]]] = []
        self._counters = {
            name: Counter(f"deciban_{name}", text, ["detector", label], registry=self.registry)
            for name, (text, label, _) in COUNTERS.items()
        }
        self._batch_seconds = Histogram(
            "deciban_batch_duration_seconds",
            "From a batch of events in hand to its commit.",
            ["detector"],
            buckets=BATCH_SECONDS,
            registry=self.registry,
        )
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def meters(self, detector: str) -> Meters:
        """They start at 0, so that a rate sees the first increase."""
        of = {
            name: {value: self._counters[name].labels(detector, value) for value in values}
            for name, (_, _, values) in COUNTERS.items()
        }
        labels = of["labels"] | of["other_labels"]
        return Meters(
            of["events"], labels, of["dead_letters"], self._batch_seconds.labels(detector)
        )

    def collect(self) -> Iterator[GaugeMetricFamily]:
        families = {
            name: GaugeMetricFamily(f"deciban_{name}", text, labels=["detector"])
            for name, text in (SHARED_GAUGES | WORKER_GAUGES).items()
        }
        for source in self.sources:
            for name, detector, value in source():
                if value is not None:
                    families[name].add_metric([detector], value)
        return (family for family in families.values() if family.samples)
