"""confluent-kafka and Vowpal Wabbit.

Batched, it hands the C++ parser many lines at once and skips the Python wrapper's objects, through
methods that the wrapper keeps private. Otherwise it calls the documented `Workspace.predict`.
"""

import gc
from math import exp

import pylibvw
from confluent_kafka import Consumer, Producer
from vowpalwabbit import Workspace

from benchmarks.stream.peers import job as jobs
from benchmarks.stream.peers.features import NAMES, History
from benchmarks.stream.peers.job import Event, Job
from benchmarks.stream.peers.tuning import CONSUMER, PRODUCER

OPTIONS = "--quiet --loss_function logistic -b 22 --adaptive -l 0.5"
NUMBERS = "| " + " ".join(f"{name}:%.2f" for name in NAMES)
BATCH = 5_000
LINES_A_PARSE = 100  # more parsed examples than this no longer fit the processor's cache


class Model:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.workspace = Workspace(f"{OPTIONS} --ngram 2" if job.reads_text else OPTIONS)
        self.history = History()

    def lines(self, events: list[Event], remember: bool = True) -> list[str]:
        if not self.job.reads_text:
            return [NUMBERS % tuple(self.history.features(event, remember)) for event in events]
        return [
            "| " + event.text.lower().replace("|", " ").replace(":", " ").replace("\n", " ")
            for event in events
        ]

    def learn(self, event: Event, label: str, remember: bool) -> None:
        (line,) = self.lines([event], remember)
        (example,) = self.workspace._parse(f"{1 if jobs.is_bad(label) else -1} {line}")
        pylibvw.vw.learn(self.workspace, example)
        self.workspace._finish_example(example)

    def probabilities(self, events: list[Event]) -> list[float]:
        lines = self.lines(events)
        margins = self._margins(lines) if self.job.batched else map(self.workspace.predict, lines)
        return [1 / (1 + exp(-margin)) for margin in margins]

    def _margins(self, lines: list[str]) -> list[float]:
        workspace, margins = self.workspace, []
        predict, finish = pylibvw.vw.predict, workspace._finish_example
        for start in range(0, len(lines), LINES_A_PARSE):
            for example in workspace._parse("\n".join(lines[start : start + LINES_A_PARSE])):
                predict(workspace, example)
                margins.append(example.get_simplelabel_prediction())
                finish(example)
        return margins


def run(job: Job) -> None:
    model = Model(job)
    for event in jobs.history(job):
        model.learn(event, event.label, remember=True)
    gc.disable()  # nothing here makes cycles
    broker = {"bootstrap.servers": job.kafka}
    consumer = Consumer(broker | CONSUMER | {"group.id": job.group, "enable.auto.commit": False})
    producer = Producer(broker | PRODUCER)
    consumer.subscribe([job.events, job.labels])
    while True:
        if not (records := consumer.consume(BATCH, timeout=0.01)):
            continue
        events = []
        for record in records:
            if record.topic() == job.events:
                events.append(jobs.read_event(record.value()))
            else:
                label = jobs.read_label(record.value())
                model.learn(label.event, label.label, remember=False)
        for key, value in jobs.alerts(job, events, model.probabilities(events)):
            producer.produce(job.alerts, value, key)
        producer.flush()
        consumer.commit(asynchronous=True)


if __name__ == "__main__":
    run(jobs.from_command_line())
