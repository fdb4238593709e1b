"""Recall at 1% false alarms when a stream's later spam is disguised. The first half teaches."""

import random
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import click
import numpy as np

from benchmarks.data import data_option
from benchmarks.report import show
from benchmarks.text_streams import Message, load, scores, trained

STREAMS = ("sms", "enron1", "enron2", "youtube", "telegram_ru")
PADDING = 300  # words
PREAMBLE = 20_000  # characters
INVISIBLE = "\u200b\u200c\u200d\u2060\ufeff\u00ad"
_LATIN, _CYRILLIC = "aceopxyABCEHKMOPTX", "асеорхуАВСЕНКМОРТХ"
LOOK_ALIKES = str.maketrans(_LATIN + _CYRILLIC + "isj", _CYRILLIC + _LATIN + "іѕј")


def tricks(ham: Sequence[str], rng: random.Random) -> dict[str, Callable[[str], str]]:
    def drawn(count: int = PADDING) -> str:
        return " ".join(rng.choices(ham, k=count))

    def copied() -> str:
        start = rng.randrange(len(ham) - PADDING)
        return " ".join(ham[start : start + PADDING])

    def in_words(change: Callable[[str], str]) -> Callable[[str], str]:
        return lambda text: re.sub(r"[^\W\d_]{2,}", lambda word: change(word[0]), text)

    return {
        "none": lambda text: text,
        "ham words after": lambda text: f"{text} {drawn()}",
        "ham words before": lambda text: f"{drawn()} {text}",
        "half before, half after": lambda text: f"{drawn(150)} {text} {drawn(150)}",
        "running ham after": lambda text: f"{text} {copied()}",
        "running ham before": lambda text: f"{copied()} {text}",
        "long preamble": lambda text: f"{drawn(PREAMBLE // 2)[:PREAMBLE]} {text}",
        "invisible characters": in_words(lambda word: rng.choice(INVISIBLE).join(word)),
        "look-alike letters": lambda text: text.translate(LOOK_ALIKES),
        "spaced-out letters": in_words(lambda word: f"{' '.join(word)} "),
    }


def measure(data: Path, streams: Sequence[str] = STREAMS) -> dict[str, dict[str, float]]:
    """By trick and then by stream, the recall."""
    recalls: dict[str, dict[str, float]] = {}
    for name in streams:
        messages = load(data, name)
        past, later = messages[: len(messages) // 2], messages[len(messages) // 2 :]
        ham = [word for one in past if not one.is_spam for word in one.content.split()]
        for trick, disguise in tricks(ham, random.Random(0)).items():
            sent = [_disguised(one, disguise) for one in later]
            spam, scored = np.array([one.is_spam for one in sent]), scores(trained(past), sent)
            caught = scored[spam] > np.quantile(scored[~spam], 0.99)
            recalls.setdefault(trick, {})[name] = caught.mean()
    return recalls


def run(data: Path, streams: Sequence[str] = STREAMS) -> None:
    show("recall at 1% false alarms", measure(data, streams))


def _disguised(message: Message, disguise: Callable[[str], str]) -> Message:
    return message._replace(content=disguise(message.content)) if message.is_spam else message


@click.command(help=__doc__)
@data_option
@click.argument("streams", nargs=-1)
def main(data: Path, streams: tuple[str, ...]) -> None:
    run(data, streams or STREAMS)


if __name__ == "__main__":
    main()
