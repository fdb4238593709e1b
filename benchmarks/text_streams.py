"""The labelled text streams, and deciban run over them in this process."""

import gzip
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipeline.backtest.running import KEY
from pipeline.intake.mail import read_mail
from scoring import engine, ragged
from scoring.building import build_cases
from scoring.cases import Cases, log_odds
from scoring.lessons import COMPLETE, LESSON
from scoring.model import Model, new_model
from scoring.policy import Policy

STREAMS = ("sms", "youtube", "enron1", "enron2", "spamassassin", "telegram_ru")


class Message(NamedTuple):
    content: str
    is_mail: bool
    is_spam: bool


def load(data: Path, name: str) -> list[Message]:
    with gzip.open(data / f"{name}.jsonl.gz") as lines:
        rows = list(map(json.loads, lines))
    return [
        Message(row.get("email") or row["text"], "email" in row, row["label"] == "spam")
        for row in rows
    ]


def cases_of(model: Model, messages: Sequence[Message]) -> Cases:
    mails = [read_mail(one.content) for one in messages if one.is_mail]
    count = len(messages)
    nothing = ragged.blank(count)
    return build_cases(
        model.key,
        ids=ragged.from_strings(list(map(str, range(count)))),
        times=np.zeros(count),
        users=nothing,
        texts=ragged.from_strings([m.text for m in mails] or [m.content for m in messages]),
        details=ragged.from_strings([mail.details for mail in mails]) if mails else nothing,
        amounts=np.full(count, np.nan),
        currencies=nothing,
        entities={},
    )


def trained(messages: Sequence[Message]) -> Model:
    model = new_model(Policy(), KEY)
    cases, lessons = cases_of(model, messages), np.zeros(len(messages), LESSON)
    lessons["case"] = range(len(messages))
    lessons["due"], lessons["channel"] = lessons["case"] + 1, COMPLETE
    lessons["label"] = [one.is_spam for one in messages]
    engine.replay(model, cases, 0, lessons, engine.new_undo(cases.mentions))
    return model


def scores(model: Model, messages: Sequence[Message]) -> np.ndarray:
    cases = cases_of(model, messages)
    engine.replay(model, cases, 0, np.zeros(0, LESSON), engine.new_undo(cases.mentions))
    return log_odds(cases.facts)
