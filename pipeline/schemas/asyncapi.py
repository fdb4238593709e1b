"""An installation's topics and what flows on each, as AsyncAPI 3."""

from typing import Final

from pipeline.intake.batches import Rejection
from pipeline.schemas.records import Json, event_schema, label_schema, score_schema
from pipeline.settings.service import Settings
from pipeline.stream.batch import Incoming, dead_letter

VERSION: Final = "1"  # of the records, not of the release


def asyncapi(settings: Settings) -> Json:
    letter = dead_letter("", "", Incoming("", 0, 0, 0, None, None), Rejection(0, "", ""))
    messages: Json = {
        "score": {"contentType": "application/json", "payload": score_schema()},
        "dead-letter": {
            "contentType": "application/octet-stream",
            "description": "The record as it came, but for card numbers and secrets.",
            "headers": {
                "type": "object",
                "properties": {name: {"type": "string"} for name, _ in letter.headers},
            },
        },
    }
    channels: Json = {}
    operations: Json = {}

    def add(action: str, topic: str, message: str, description: str) -> None:
        channel = channels.setdefault(
            topic, {"address": topic, "description": description, "messages": {}}
        )
        channel["messages"][message] = {"$ref": f"#/components/messages/{message}"}
        operation = {"action": action, "channel": {"$ref": f"#/channels/{topic}"}}
        operations[f"{action}.{topic}"] = operation

    for name, detector in settings.detectors.items():
        topics = settings.topics(name)
        if detector.emit_scores:
            add("send", topics.scores, "score", "Every event's score record.")
        if detector.shadow_of:
            continue
        for kind, schema in (("event", event_schema), ("label", label_schema)):
            payload = schema(detector.fields)
            messages[f"{name}.{kind}"] = {"contentType": "application/json", "payload": payload}
        wire = " JSON, or Confluent's wire format." if detector.format == "registry" else ""
        for topic in topics.events:
            add("receive", topic, f"{name}.event", f"Events to score.{wire}")
        add("receive", topics.labels, f"{name}.label", "Labels to learn from.")
        add("send", topics.alerts, "score", "Events to review or block, with reasons.")
        add("send", topics.audit, "score", "A random sample of allowed events, to review.")
        add("send", topics.dead_letters, "dead-letter", "Records that cannot be read or matched.")
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "deciban", "version": VERSION},
        "servers": {
            "kafka": {"host": settings.environment.kafka.split(",")[0], "protocol": "kafka"}
        },
        "channels": channels,
        "operations": operations,
        "components": {"messages": messages},
    }
