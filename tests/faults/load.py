"""A steady, seeded stream of events and labels, which remembers what must come of them."""

import heapq
import json
import threading
import time
from contextlib import contextmanager
from random import Random

from pipeline.demo import traffic
from tests.servers.waiting import PATIENCE_SECONDS

BODIES = 20_000
USERS = 50_000
BROKEN_EVERY = 997
LABELLED_EVERY = 100
TICK_SECONDS = 0.05


class Load(threading.Thread):
    """Event `n` has the id `n`. Labels come early, twice, changed, retracted and with events."""

    def __init__(self, topics, names, per_second, seed):
        super().__init__(daemon=True)
        self._topics, self._names, self._per_second = topics, names, per_second
        self._random = Random(seed)
        self._bodies = [
            (json.dumps({"text": one["text"]})[1:-1].encode(), one["label"])
            for one in traffic.messages(BODIES, seed=seed)
        ]
        self._producer = self._connect()
        self._running, self._finished = threading.Lock(), threading.Event()
        self._later = []
        self.sent = self.labels_sent = self.carried = 0
        self.broken, self.standing, self.refusals = set(), {}, []

    def run(self):
        while not self._finished.wait(TICK_SECONDS - time.monotonic() % TICK_SECONDS):
            with self._running:
                for _ in range(round(self._per_second * TICK_SECONDS)):
                    self._send_event()
                self._producer.poll(0)

    @contextmanager
    def paused(self):
        """All that was sent is in Kafka. Afterwards the topics may be other ones."""
        with self._running:
            self._flush()
            yield
            self._producer = self._connect()

    def finish(self):
        self.stop()
        while self._later:
            self._send_label(*heapq.heappop(self._later)[1:])
        self._flush()

    def stop(self):
        self._finished.set()
        self.join()

    def _connect(self):
        return self._topics.producer(
            linger_ms=20,
            queue_buffering_max_messages=2_000_000,
            topic_metadata_refresh_interval_ms=1000,
            delivery_report_only_error=True,
            on_delivery=lambda error, _: self.refusals.append(error),
        )

    def _flush(self):
        assert self._producer.flush(PATIENCE_SECONDS) == 0 and not self.refusals, self.refusals[:3]

    def _send_event(self):
        number, self.sent = self.sent, self.sent + 1
        body, label = self._bodies[number % BODIES]
        user = int(USERS * self._random.random() ** 2)
        value = b'{"id":%d,"user":%d,"amount":%d,%s}' % (number, user, 1 + number % 89, body)
        if number % BROKEN_EVERY == 1:
            value = value[:-1]
            self.broken.add(value)
        elif number % LABELLED_EVERY == 0:
            self._plan_labels(number, label)
        key = None if number % 7 == 0 else b"%d" % user
        self._producer.produce(self._names.events[0], value, key)
        while self._later and self._later[0][0] <= number:
            self._send_label(*heapq.heappop(self._later)[1:])

    def _plan_labels(self, number, label):
        other = "ham" if label == "spam" else "spam"
        plans = [[label], [label, label], [other, label], [label, "null"], [label, "maybe"]]
        [plan] = self._random.choices(plans, [4, 4, 1, 1, 0.2])
        # An event whose label is retracted in the batch that brought it never joins the history.
        carries = "null" not in plan and self._random.random() < 0.05
        name = f"carried-{number}" if carries else str(number)
        self.carried += carries
        due = number
        for verdict in plan:
            heapq.heappush(self._later, (due, name, verdict))
            due += self._random.randrange(1, 2 * self._per_second)

    def _send_label(self, name, verdict):
        label = {"id": name, "label": None if verdict == "null" else verdict}
        if name.startswith("carried"):
            label["event"] = {"user": name, "text": "an event that came with its label"}
        value = json.dumps(label).encode()
        if verdict == "maybe":
            self.broken.add(value)
        elif verdict == "null":
            del self.standing[name]
        else:
            self.standing[name] = verdict
        self.labels_sent += 1
        self._producer.produce(self._names.labels, value)
