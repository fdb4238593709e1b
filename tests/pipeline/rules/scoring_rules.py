"""Scores records under rules, from an empty model."""

import json

from pipeline.detector.detector import Detector
from pipeline.detector.records import explained_records
from pipeline.settings.loading import settings_from
from pipeline.stream.batch import Batch, Incoming

NOON = 1_798_891_200_000


def rule(when, effect="decibans = 10", name="it"):
    return f"[[detectors.spam.rules]]\nname = '{name}'\nwhen = {json.dumps(when)}\n{effect}\n"


def detector_with(toml=""):
    settings = settings_from(f"[detectors.spam]\nentity_capacity = 1024\n{toml}")
    return Detector("spam", settings.detector("spam"), key=7)


def decoded(detector, events):
    values = [json.dumps({"id": "e", "text": "hi"} | event).encode() for event in events]
    batch = Batch.of([Incoming("t", 0, 0, NOON, None, value) for value in values])
    return detector.decoder.decode(batch.values, batch)[0]


def score(detector, events):
    return explained_records(detector, detector.score(decoded(detector, events)))


def names(record):
    return [reason.name for reason in record.reasons]
