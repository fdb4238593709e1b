"""The whole job in memory, for tests that need no server."""

import asyncio
import functools
from datetime import datetime

import msgspec
import numpy as np

from pipeline.demo.embedded import embedded
from pipeline.intake.batches import Rows
from pipeline.intake.verdicts import is_bad
from pipeline.replica import patches
from pipeline.replica.replica import Replica
from pipeline.settings.loading import settings_from
from pipeline.stream.batch import Batch, Incoming
from scoring import ragged


def asynchronous(test):
    @functools.wraps(test)
    def run(*arguments, **named):
        return asyncio.run(test(*arguments, **named))

    return run


def small(name="spam", more=""):
    return settings_from(f"[detectors.{name}]\nentity_capacity = 16384\nemit_scores = true\n{more}")


def job(name="spam", more="", store=None):
    return embedded(name, small(name, more), store)


def labels_of(events, **more):
    return [{"id": event["id"], "label": event["label"], **more} for event in events]


async def teach(running, events):
    await running.send(events)
    await running.label(labels_of(events))
    running.published.clear()


async def scores(running, events):
    await running.send(events)
    return running.read(running.station.topics.scores)


def label_count(running):
    return int(running.station.replica.detector.model.learnt.label_count[0])


def letters(running):
    """The headers of each dead letter since the last call, without their prefix."""
    return [
        {name.removeprefix("__connect.errors."): text.decode() for name, text in letter.headers}
        for letter in running.published.pop(running.station.topics.dead_letters, [])
    ]


def another_replica(running):
    replica = running.station.replica
    return Replica(replica.name, replica.settings, replica.store)


def state_of(detector, part=""):
    arrays = patches.arrays_of(detector.model).items()
    return {name: hash(array.tobytes()) for name, array in arrays if name.startswith(part)}


def decoded(detector, events):
    records = [Incoming("in", 0, 0, 1, None, msgspec.json.encode(event)) for event in events]
    batch = Batch.of(records)
    read, rejections = detector.decoder.decode(batch.values, batch)
    assert not rejections
    return read


def rows_of(detector, events):
    labels = [-1 if one.get("label") is None else is_bad(one["label"]) for one in events]
    known_at = [one.get("labelled_at", np.nan) for one in events]
    return Rows(
        decoded(detector, events),
        np.array(labels, np.int8),
        np.array(known_at, np.float64),
        ragged.blank(len(events)),
        timed=True,
    )


def seconds_of(event):
    return datetime.fromisoformat(event["ts"]).timestamp()
