"""librdkafka's settings for draining a backlog, with the guarantees that deciban gives."""

CONSUMER = {
    "auto.offset.reset": "earliest",
    "isolation.level": "read_committed",
    # By default a full local queue stops fetching for a second, and a quick consumer starves.
    "fetch.queue.backoff.ms": 5,
    "fetch.wait.max.ms": 100,
}
PRODUCER = {"enable.idempotence": True, "linger.ms": 5}
