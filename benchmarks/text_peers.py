"""Other text filters. Each starts empty, and scores a message before it learns the label."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

from river.feature_extraction import BagOfWords
from river.naive_bayes import MultinomialNB
from vowpalwabbit import Workspace

from benchmarks.text_streams import Message

MAIL_CHARACTERS = 3000
VOWPAL_WABBIT = "--quiet --loss_function logistic -b 22 --adaptive -l 0.5"
# In its input format these separate features, values and namespaces.
RESERVED = str.maketrans({"|": "¦", ":": "∶"})


def cut(message: Message) -> str:
    return message.content[:MAIL_CHARACTERS] if message.is_mail else message.content


def river(messages: Sequence[Message]) -> Iterator[float]:
    words, model = BagOfWords(), MultinomialNB()
    for message in messages:
        counts = words.transform_one(cut(message))
        # Its probabilities round to 0 and 1, and would tie where its log-likelihoods do not.
        joint = model.joint_log_likelihood(counts)
        yield joint[True] - joint[False] if len(joint) == 2 else 0.0
        model.learn_one(counts, message.is_spam)


def as_mail(message: Message) -> bytes:
    return (cut(message) if message.is_mail else f"\n{message.content}\n").encode()


def bogofilter(messages: Sequence[Message]) -> Iterator[float]:
    with tempfile.TemporaryDirectory() as folder:
        command = ["bogofilter", "-C", "-d", folder, "--charset-default=utf-8"]
        for mail, message in zip(map(as_mail, messages), messages, strict=True):
            # It fails until it has a word list, and its exit status is its verdict.
            said = subprocess.run([*command, "-TT"], input=mail, capture_output=True).stdout
            yield float(said or 0.5)
            subprocess.run([*command, "-s" if message.is_spam else "-n"], input=mail, check=True)


def four_grams(text: str) -> set[str]:
    joined = "_".join(text.split())
    return {joined[at : at + 4] for at in range(max(len(joined) - 3, 1))}


def words_and_pairs(text: str) -> set[str]:
    words = text.split()
    return {*words, *map("_".join, pairwise(words))}


def vowpal_wabbit(split: Callable[[str], set[str]], messages: Sequence[Message]) -> Iterator[float]:
    model = Workspace(VOWPAL_WABBIT)
    for message in messages:
        features = sorted(split(cut(message).lower().translate(RESERVED)))
        line = f"|t:{max(len(features), 1) ** -0.5} {' '.join(features)}"
        yield model.predict(line)
        model.learn(f"{1 if message.is_spam else -1} {line}")
    model.finish()


PEERS = {
    "River naive Bayes": river,
    "bogofilter": bogofilter,
    "Vowpal Wabbit, 4-grams": partial(vowpal_wabbit, four_grams),
    "Vowpal Wabbit, words": partial(vowpal_wabbit, words_and_pairs),
}
