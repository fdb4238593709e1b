"""Streams whose truth is known: made-up messages, and a labelled file of transactions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Final, NamedTuple

import numpy as np
from msgspec.structs import replace

from pipeline.intake.batches import NO_LABEL, Events, Rows
from pipeline.intake.events import select
from pipeline.intake.fields import Fields
from pipeline.intake.files.options import FileOptions
from pipeline.intake.files.reading import open_file
from scoring import ragged
from scoring.days import DAY
from scoring.ragged import Array, Ragged

START: Final = 20_000 * DAY
LETTERS, MOST_WORDS = 5, 20_000
_language = np.random.default_rng(0)
SPELLINGS: Final = _language.integers(ord("a"), ord("z") + 1, (MOST_WORDS, LETTERS + 1), np.uint8)
SPELLINGS[:, -1] = ord(" ")


class Dialect(NamedTuple):
    """A message's tone is the chance that a word of it comes from the spammers' half of the words.

    The tone makes its words correlated, as real words are. Each class has a Beta law of tones.
    """

    vocabulary: int = 2000
    length: int = 8  # words
    bad_tones: tuple[float, float] = (7, 1.5)
    good_tones: tuple[float, float] = (1, 9)


TERSE: Final = Dialect()
WORDY: Final = Dialect(vocabulary=MOST_WORDS, length=24, bad_tones=(8, 4), good_tones=(2, 12))


class Day(NamedTuple):
    events: Events
    truth: Array


class World(NamedTuple):
    history: list[Rows]  # before the stream, labelled as a balanced import would be
    days: list[Day]


def messages(
    random: np.random.Generator, count: int, bad_share: float, time: float, dialect: Dialect = TERSE
) -> Day:
    """A day of messages, with hard cases of both classes."""
    truth = (random.random(count) < bad_share).astype(np.int8)
    tones = np.where(
        truth, random.beta(*dialect.bad_tones, count), random.beta(*dialect.good_tones, count)
    )
    shape = (count, dialect.length)
    ranks = ((dialect.vocabulary // 2) ** random.random(shape)).astype(np.int64) - 1  # Zipf's law
    words = 2 * ranks + (random.random(shape) < tones[:, np.newaxis])
    ids = random.integers(ord("a"), ord("z") + 1, (count, 16), np.uint8)
    events = Events(
        ids=_column(ids),
        times=time + np.sort(random.random(count)) * DAY,
        users=ragged.blank(count),
        texts=_column(SPELLINGS[words].reshape(count, -1)[:, :-1]),
        details=ragged.blank(count),
        amounts=np.full(count, np.nan),
        currencies=ragged.blank(count),
        entities={},
        bayes_factors=np.ones(count),
        extras={},
    )
    return Day(events, truth)


def message_world(
    seed: int, base_rate: float, days: int, daily: int, imported: int, dialect: Dialect = TERSE
) -> World:
    random = np.random.default_rng(seed)
    history = rows_of(*messages(random, imported, 0.5, START - DAY, dialect))
    stream = [messages(random, daily, base_rate, START + day * DAY, dialect) for day in range(days)]
    return World([replace(history, timed=False)], stream)


def days_of(path: Path) -> Iterator[Day]:
    """A file's events, in stretches that end at each midnight and wherever a batch ends."""
    with open_file(str(path), FileOptions()) as file:
        for rows in file.rows(file.roles(Fields()), card_key=b""):
            midnights = np.flatnonzero(np.diff(rows.events.times // DAY)) + 1
            for part in np.split(np.arange(len(rows.events)), midnights):
                yield Day(select(rows.events, part), rows.labels[part])


def file_world(seed: int, days: list[Day], imported_days: int) -> World:
    """The first days become history, with all their bad events labelled and as many good ones."""
    random = np.random.default_rng(seed)
    until = days[0].events.times[0] + imported_days * DAY
    past = [day for day in days if day.events.times[0] < until]
    share = np.concatenate([day.truth for day in past]).mean()
    history = []
    for events, truth in past:
        chosen = (truth == 1) | (random.random(len(truth)) < share / (1 - share))
        history.append(rows_of(events, np.where(chosen, truth, NO_LABEL).astype(np.int8)))
    return World(history, days[len(past) :])


def rows_of(events: Events, labels: Array) -> Rows:
    return Rows(events, labels, np.full(len(events), np.nan), ragged.blank(len(events)), True)


def _column(rows: Array) -> Ragged:
    return Ragged(rows.flatten(), np.arange(len(rows) + 1) * rows.shape[1])
