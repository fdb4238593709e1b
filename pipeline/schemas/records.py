"""The JSON Schema of each kind of record. Each stands alone, and refers to no other."""

from typing import Any, Final

import msgspec

from pipeline.detector.records import ScoreRecord
from pipeline.intake.fields import ROLES, Fields
from pipeline.intake.labels import LabelRecord
from pipeline.intake.verdicts import SPELLINGS

Json = dict[str, Any]
DIALECT: Final = "https://json-schema.org/draft/2020-12/schema"

_NAME: Final = ["string", "integer", "null"]
_TEXT: Final = ["string", "null"]
_NUMBER: Final = ["number", "string", "null"]
_OF_ROLE: Final = {
    "id": (_NAME, "Labels name the event by it. Default: the record's place in Kafka."),
    "ts": (_NUMBER, "ISO 8601, or epoch seconds or milliseconds. Default: the record's time."),
    "user": (_NAME, "Who sent or paid."),
    "subject": (_TEXT, "Read before the text."),
    "text": (_TEXT, "What a reader sees."),
    "email": (_TEXT, "A raw RFC 822 mail, or an address."),
    "amount": (_NUMBER, "Negative for a refund."),
    "currency": (_NAME, "Qualifies the amount."),
    "bayes_factor": (_NUMBER, "A reviewer's or a second check's likelihood ratio, above 0."),
}


def event_schema(fields: Fields) -> Json:
    """The roles, at the paths that a detector reads them from."""
    schema: Json = {
        "title": "Event",
        "description": "It needs a text, a mail, an amount or an entity. Any field may be added.",
        "type": "object",
    }
    for role in ROLES:
        types, description = _OF_ROLE[role]
        for path in fields.paths(role):
            *parents, leaf = path.split(".")
            holder = schema
            for parent in parents:
                members = holder.setdefault("properties", {})
                holder = members.setdefault(parent, {"type": ["object", "null"]})
            holder.setdefault("properties", {})[leaf] = {"type": types, "description": description}
    return schema


def label_schema(fields: Fields) -> Json:
    schema = _of_type(LabelRecord)
    members = schema["properties"]
    members["label"]["description"] = f"{SPELLINGS}, in any letter case. Null retracts."
    members["event"] = event_schema(fields) | {"type": ["object", "null"]}
    return schema | {"anyOf": [{"required": [name]} for name in ("id", "event", "user")]}


def score_schema() -> Json:
    return _of_type(ScoreRecord)


def _of_type(struct: type) -> Json:
    schema = msgspec.json.schema(struct)

    def inlined(part: Any) -> Any:
        match part:
            case {"$ref": str(reference)}:
                return inlined(schema["$defs"][reference.rpartition("/")[2]])
            case dict():
                return {key: inlined(value) for key, value in part.items()}
            case list():
                return [*map(inlined, part)]
        return part

    whole: Json = inlined(schema)
    return whole
