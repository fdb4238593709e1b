import json
from contextlib import ExitStack

import pytest

from tests.faults.forked import ForkedWorker
from tests.faults.topics import Topics
from tests.servers import assert_becomes, wait_until

SPAM_ONLY = """
[kafka]
partitions = 1
[detectors.fraud]
enabled = false
[detectors.spam]
entity_capacity = 1024
emit_scores = true
"""


class Installation:
    """One prefix on a broker: its workers, and what goes into and comes out of its topics."""

    def __init__(self, folder, kafka, redis_url, prefix, stack):
        self.topics, self.prefix = Topics(kafka), prefix
        self.messages, self.dead_letters = f"{prefix}.messages", f"{prefix}.dead-letters"
        self._folder, self._kafka, self._redis_url, self._stack = folder, kafka, redis_url, stack

    def worker(self, config="", wait=True, **variables):
        """`config` goes on in the spam detector's table."""
        folder = self._folder / f"worker-{len([*self._folder.iterdir()])}"
        worker = ForkedWorker(
            folder, self._kafka, self._redis_url, self.prefix, SPAM_ONLY + config, **variables
        )
        self._stack.callback(worker.start(wait=False).kill)
        if wait:
            worker.wait_until_ready()
        return worker

    def send(self, *ids, **fields):
        events = [json.dumps({"id": name, "text": "hello", **fields}).encode() for name in ids]
        self.topics.send(self.messages, events)

    def outputs(self, topic):
        """In the order sent. Outputs arrive at least once, so exact repeats are left out."""
        records = self.topics.read(topic)
        return [*{(one.value(), *(one.headers() or ())): one for one in records}.values()]

    def ids_up_to(self, last):
        """Of the score records, once there is one with this id."""

        def ids():
            found = [json.loads(one.value())["id"] for one in self.outputs(f"{self.prefix}.scores")]
            return last in found and found

        return wait_until(ids, f"the score record of {last}")

    def at_least(self, count, topic):
        def enough():
            found = self.outputs(topic)
            return len(found) >= count and found

        return wait_until(enough, f"{count} records on {topic}")

    def letters(self, count):
        return self.at_least(count, self.dead_letters)

    def wait_for_checkpoint(self, offset):
        """Then the outputs of all earlier messages are delivered, and will not be sent again."""
        assert_becomes(lambda: self.topics.checkpoint(f"{self.prefix}.spam", self.messages), offset)


@pytest.fixture
def install(tmp_path_factory, prefix):
    """Call it with a broker's address and a Redis URL."""
    with ExitStack() as stack:
        yield lambda kafka, url: Installation(
            tmp_path_factory.mktemp("w"), kafka, url, prefix, stack
        )


@pytest.fixture
def site(install, kafka, redis_url):
    return install(kafka, redis_url)
