"""Makes up a language with honest and spam subjects, and drives the engine with its texts."""

import random

import numpy as np

from scoring import engine, ragged
from scoring.building import build_cases
from scoring.lessons import COMPLETE, LESSON
from scoring.model import new_model
from scoring.policy import Policy
from scoring.text.model import text_receipts

LATIN = "abcdefghijklmnopqrstuvwxyz"


class Language:
    """Everyone uses the common words. Each subject has words of its own."""

    def __init__(self, letters=LATIN, sizes=(3, 8), space=" ", seed=0):
        self.random, self.letters, self.sizes, self.space = (
            random.Random(seed),
            letters,
            sizes,
            space,
        )
        self.common, self.honest, self.spam = self.words(100), self.words(400), self.words(60)

    def words(self, count):
        sizes = [self.random.randint(*self.sizes) for _ in range(count)]
        return ["".join(self.random.choices(self.letters, k=size)) for size in sizes]

    def text(self, subject):
        words = self.random.choices(self.common, k=self.random.randint(3, 9))
        words += self.random.choices(subject, k=self.random.randint(4, 9))
        self.random.shuffle(words)
        return self.space.join(words)

    def texts(self, subject, count):
        return [self.text(subject) for _ in range(count)]

    def stream(self, count, spam=None):
        labels = [self.random.random() < 0.2 for _ in range(count)]
        return [self.text((spam or self.spam) if bad else self.honest) for bad in labels], labels


def new(plain=False):
    return new_model(Policy(), 7, plain, 1 << 12)


def cases_of(model, texts, details=None, amounts=None):
    count = len(texts)
    nothing = ragged.blank(count)
    return build_cases(
        model.key,
        ids=ragged.from_strings(list(map(str, range(count)))),
        times=np.arange(count) * 3600.0,
        users=nothing,
        texts=column(texts),
        details=column(details) if details else nothing,
        amounts=np.array(amounts or [np.nan] * count, float),
        currencies=nothing,
        entities={},
    )


def column(values):
    return ragged.from_bytes([one if isinstance(one, bytes) else one.encode() for one in values])


def score(model, texts, details=None, amounts=None, history=True):
    cases = cases_of(model, texts, details, amounts)
    if not history:
        cases.mentions.offsets[:] = 0
    engine.replay(model, cases, 0, np.zeros(0, LESSON), engine.new_undo(cases.mentions))
    return cases


def evidence(model, texts, details=None):
    return score(model, texts, details).facts["evidence"]


def teach(model, texts, labels, details=None, kinds=0, amounts=None):
    """Scores each text and then learns its label. Returns the cases and the lessons."""
    cases, lessons = cases_of(model, texts, details, amounts), np.zeros(len(texts), LESSON)
    lessons["case"], lessons["due"] = range(len(texts)), range(1, len(texts) + 1)
    lessons["label"], lessons["channel"], lessons["kind"] = labels, COMPLETE, kinds
    engine.replay(model, cases, 0, lessons, engine.new_undo(cases.mentions))
    return cases, lessons


def retract(model, cases, lessons):
    receipts = text_receipts(model.learnt.text, model.scratch.text, cases)
    engine.unlearn(model, cases, lessons, receipts)


def trained(language, count=3000):
    model = new()
    teach(model, *language.stream(count))
    return model


def recall(model, language, spam):
    """At 1% false alarms."""
    threshold = np.quantile(evidence(model, language.texts(language.honest, 500)), 0.99)
    return np.mean(evidence(model, spam) > threshold)


def tokens(model, text):
    receipts = text_receipts(model.learnt.text, model.scratch.text, cases_of(model, [text]))
    return set(receipts.data.tolist())
