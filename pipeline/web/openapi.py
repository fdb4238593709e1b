"""The OpenAPI description, generated from the record types."""

from typing import Final

import msgspec

from pipeline import limits
from pipeline.schemas.records import Json, event_schema, label_schema, score_schema
from pipeline.settings.service import Settings
from pipeline.web.labeller import Accepted
from pipeline.web.refusals import Problem

SCORE_PATH: Final = "/v1/detectors/{detector}/score"
LABELS_PATH: Final = "/v1/detectors/{detector}/labels"
API_VERSION: Final = "1"

_COMPONENT: Final = "#/components/schemas/{name}"
_REFUSALS: Final = {
    "400": "The request cannot be read.",
    "401": "The token is missing or wrong.",
    "403": "Another web origin sent it, or the worker needs a token and has none set.",
    "404": "No detector has this name.",
    "408": "The body took too long to arrive.",
    "413": "The request or a record is past a limit.",
    "415": "The body is not application/json, plain or gzipped.",
    "429": "The worker has too much to do. Try again after Retry-After.",
    "503": "Redis or Kafka is away. Try again after Retry-After.",
}


def describe(settings: Settings) -> Json:
    (accepted, problem), schemas = msgspec.json.schema_components(
        [Accepted, Problem], ref_template=_COMPONENT
    )
    # Detectors may read different fields. Most installations have one layout for all.
    layouts = dict.fromkeys(one.fields for one in settings.detectors.values())
    for name, schema_of in (("Event", event_schema), ("Label", label_schema)):
        first, *others = forms = [schema_of(fields) for fields in layouts]
        schemas[name] = first if all(one == first for one in others) else {"anyOf": forms}
    schemas["ScoreRecord"], record = score_schema(), _reference("ScoreRecord")
    detector = {"name": "detector", "in": "path", "required": True}
    detector["schema"] = {"type": "string", "enum": list(settings.detectors)}
    dry_run = {"name": "dry_run", "in": "query", "schema": {"type": "boolean", "default": False}}
    dry_run["description"] = "Score, and leave no history, journal entry or alert."
    refusals = {status: _content(why, problem) for status, why in _REFUSALS.items()}
    scores = {"anyOf": [record, {"type": "array", "items": {"anyOf": [record, problem]}}]}
    in_order = "A score record; for a batch, one for each event, or why it could not be read."
    score = {
        "operationId": "score",
        "summary": "Score one event or a batch",
        "security": [{"scoreToken": []}],
        "parameters": [detector, dry_run],
        "requestBody": _one_or_batch("Event"),
        "responses": {"200": _content(in_order, scores), **refusals},
    }
    label = {
        "operationId": "label",
        "summary": "Send one label or a batch",
        "security": [{"labelToken": []}],
        "parameters": [detector],
        "requestBody": _one_or_batch("Label"),
        "responses": {"202": _content("Kafka has the labels.", accepted), **refusals},
    }
    bearer = {"type": "http", "scheme": "bearer"}
    return {
        "openapi": "3.1.0",
        "info": {"title": "deciban", "version": API_VERSION},
        "paths": {SCORE_PATH: {"post": score}, LABELS_PATH: {"post": label}},
        "components": {
            "schemas": schemas,
            "securitySchemes": {
                "scoreToken": bearer | {"description": "DECIBAN_SCORE_TOKEN"},
                "labelToken": bearer | {"description": "DECIBAN_LABEL_TOKEN"},
            },
        },
    }


def _one_or_batch(name: str) -> Json:
    one = _reference(name)
    batch = {"type": "array", "items": one, "maxItems": limits.REQUEST_EVENTS}
    return _content(f"One {name.lower()}, or an array.", {"anyOf": [one, batch]}) | {
        "required": True
    }


def _reference(name: str) -> Json:
    return {"$ref": _COMPONENT.format(name=name)}


def _content(description: str, schema: Json) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
