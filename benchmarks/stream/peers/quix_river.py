"""Quix Streams and River.

Batched, a sink scores each checkpoint's records with River's mini-batch methods. Otherwise a
streaming data frame scores one record at a time, as both projects' tutorials do.
"""

import gc

import pandas as pd
from quixstreams import Application
from quixstreams.sinks import BatchingSink, SinkBatch
from river import feature_extraction, linear_model, naive_bayes, preprocessing

from benchmarks.stream.peers import job as jobs
from benchmarks.stream.peers.features import NAMES, History
from benchmarks.stream.peers.job import Event, Job
from benchmarks.stream.peers.tuning import CONSUMER, PRODUCER

RECORDS_A_CHECKPOINT = 20_000


class TextModel:
    def __init__(self) -> None:
        self.words = feature_extraction.BagOfWords()
        self.bayes = naive_bayes.MultinomialNB()

    def learn(self, event: Event, label: str, remember: bool) -> None:
        self.bayes.learn_one(self.words.transform_one(event.text), jobs.is_bad(label))

    def probability(self, event: Event) -> float:
        return self.bayes.predict_proba_one(self.words.transform_one(event.text))[True]

    def probabilities(self, events: list[Event]) -> list[float]:
        counts = self.words.transform_many(pd.Series([event.text for event in events]))
        return self.bayes.predict_proba_many(counts)[True].tolist()


class PaymentModel:
    def __init__(self) -> None:
        self.history = History()
        self.model = preprocessing.StandardScaler() | linear_model.LogisticRegression()

    def _named(self, event: Event, remember: bool = True) -> dict[str, float]:
        return dict(zip(NAMES, self.history.features(event, remember), strict=True))

    def learn(self, event: Event, label: str, remember: bool) -> None:
        self.model.learn_one(self._named(event, remember), jobs.is_bad(label))

    def probability(self, event: Event) -> float:
        return self.model.predict_proba_one(self._named(event))[True]

    def probabilities(self, events: list[Event]) -> list[float]:
        table = pd.DataFrame([self.history.features(event) for event in events], columns=NAMES)
        return self.model.predict_proba_many(table)[True].tolist()


class AlertSink(BatchingSink):
    def __init__(self, app: Application, job: Job, model: TextModel | PaymentModel) -> None:
        super().__init__()
        self.producer, self.job, self.model = app.get_producer(), job, model

    def write(self, batch: SinkBatch) -> None:
        events = [jobs.read_event(item.value) for item in batch]
        for key, value in jobs.alerts(self.job, events, self.model.probabilities(events)):
            self.producer.produce(self.job.alerts, value, key)
        self.producer.flush()


def run(job: Job) -> None:
    model = TextModel() if job.reads_text else PaymentModel()
    for event in jobs.history(job):
        model.learn(event, event.label, remember=True)
    gc.freeze()
    gc.set_threshold(100_000)  # a checkpoint's records would otherwise be scanned again and again
    app = Application(
        broker_address=job.kafka,
        consumer_group=job.group,
        auto_offset_reset="earliest",
        consumer_extra_config=CONSUMER,
        producer_extra_config=PRODUCER,
        consumer_poll_timeout=0.01,
        commit_every=RECORDS_A_CHECKPOINT,
        commit_interval=0.5,
        loglevel="WARNING",
    )

    def learn(value: bytes) -> None:
        label = jobs.read_label(value)
        model.learn(label.event, label.label, remember=False)

    def alerts(value: bytes) -> list[bytes]:
        event = jobs.read_event(value)
        return [alert for _, alert in jobs.alerts(job, [event], [model.probability(event)])]

    app.dataframe(app.topic(job.labels, value_deserializer="bytes")).update(learn)
    events = app.dataframe(app.topic(job.events, value_deserializer="bytes"))
    if job.batched:
        events.sink(AlertSink(app, job, model))
    else:
        events.apply(alerts, expand=True).to_topic(app.topic(job.alerts, value_serializer="bytes"))
    app.run()


if __name__ == "__main__":
    run(jobs.from_command_line())
