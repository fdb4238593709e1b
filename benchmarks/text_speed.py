"""CPU time to tokenize and score a text beside Vowpal Wabbit, and raw mail beside bogofilter."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import click
import numpy as np

from benchmarks.data import data_option
from benchmarks.report import show
from benchmarks.text_peers import RESERVED, VOWPAL_WABBIT, four_grams
from benchmarks.text_streams import Message, cases_of, load, trained
from pipeline.backtest.running import KEY
from pipeline.detector.detector import Detector
from pipeline.settings.detector import DetectorSettings
from scoring.cases import Cases
from scoring.kernel import kernel
from scoring.ragged import Array
from scoring.reasons import strongest
from scoring.text.model import TextModel, score_text

BYTES_TIMED = 12_000_000
LONG = 20_000  # characters
MAILS_A_BATCH = 200
TRIES = 3


def measure(data: Path) -> tuple[dict[str, dict[str, float]], dict[str, dict[str, float]]]:
    """Microseconds a message: by workload for text, and for raw mail."""
    mail = load(data, "enron1")
    workloads = {
        "short (sms)": load(data, "sms"),
        "Russian (telegram_ru)": load(data, "telegram_ru"),
        "mail text (enron1)": mail,
        "20 kB (enron1, joined)": _joined(mail),
    }
    texts = {name: _compare_text(messages) for name, messages in workloads.items()}
    return texts, {"spamassassin": _compare_mail(load(data, "spamassassin"))}


def run(data: Path) -> None:
    for title, rows in zip(("tokenize and score", "raw mail"), measure(data), strict=True):
        show(title, rows)


def _joined(messages: Sequence[Message]) -> list[Message]:
    long = []
    for is_spam in (False, True):
        text = " ".join(one.content for one in messages if one.is_spam == is_spam)
        long += [Message(text[at : at + LONG], False, is_spam) for at in range(0, len(text), LONG)]
    return long


def _compare_text(messages: Sequence[Message]) -> dict[str, float]:
    """Each learns every other message, and then scores them all, many times over."""
    repeats = BYTES_TIMED // sum(len(one.content.encode()) for one in messages)
    model = trained(messages[::2])
    cases, once = cases_of(model, list(messages) * repeats), cases_of(model, messages)
    text, sheet, count = model.learnt.text, model.scratch.text, len(cases.facts)
    ours = _cpu(lambda: _score_all(text, model.live.words, sheet, cases)) / count
    texts = [" ".join(one.content.lower().translate(RESERVED).split()) for one in messages]
    grams = [" ".join(four_grams(text)) for text in texts]
    by_words = _vowpal_wabbit(messages, texts, repeats, "--ngram", "2") / count
    by_grams = _vowpal_wabbit(messages, grams, repeats) / count
    return {
        "deciban_us": ours,
        "Vowpal_Wabbit_words_us": by_words,
        "times_words": by_words / ours,
        "Vowpal_Wabbit_4-grams_us": by_grams,
        "times_4-grams": by_grams / ours,
        "with_reasons_us": _cpu(lambda: strongest(model, once, {}, 6)) / len(messages),
    }


@kernel
def _score_all(text: TextModel, words: Array, sheets: Array, cases: Cases) -> None:
    for index in range(len(cases.facts)):
        fact = cases.facts[index]
        fact.evidence, fact.id = score_text(text, words[0], sheets[0], cases, index)


def _vowpal_wabbit(
    messages: Sequence[Message], texts: list[str], repeats: int, *options: str
) -> float:
    """Its native driver reads a file of cleaned texts. Start-up is left out."""
    with tempfile.TemporaryDirectory() as folder:
        model, taught, scored, empty = (Path(folder, name) for name in "mtse")
        labelled = list(zip(messages, texts, strict=True))[::2]
        taught.write_text("".join(f"{2 * m.is_spam - 1} | {text}\n" for m, text in labelled))
        scored.write_text("".join(f"| {text}\n" for text in texts) * repeats)
        empty.write_text("")
        driver = [sys.executable, "-m", "vowpalwabbit"]
        _run([*driver, *VOWPAL_WABBIT.split(), *options, "-d", taught, "-f", model])
        scoring = [*driver, "--quiet", "--testonly", "-i", model, "-d"]
        return _cpu(lambda: _run([*scoring, scored])) - _cpu(lambda: _run([*scoring, empty]))


def _compare_mail(messages: Sequence[Message]) -> dict[str, float]:
    """deciban's time is the detector's whole work, from JSON records to decisions."""
    past, later = messages[::2], messages[1::2]
    detector = Detector("spam", DetectorSettings(), KEY)
    detector.model = trained(past)
    records = [
        json.dumps({"id": number, "ts": 1_800_000_000 + number, "email": one.content}).encode()
        for number, one in enumerate(later)
    ]
    batches = [records[at : at + MAILS_A_BATCH] for at in range(0, len(records), MAILS_A_BATCH)]

    def score_all() -> None:
        for batch in batches:
            detector.score(detector.decoder.decode(batch, None)[0])

    ours = _cpu(score_all) / len(later)
    with tempfile.TemporaryDirectory() as folder:
        command = ["bogofilter", "-C", "-d", folder]
        for flag, is_spam in (("-n", False), ("-s", True)):
            paths = _files(Path(folder, flag), [one for one in past if one.is_spam == is_spam])
            _run([*command, flag, "-b"], paths)
        paths = _files(Path(folder, "later"), later)
        theirs = _cpu(lambda: _run([*command, "-e", "-T", "-b"], paths)) / len(later)
    return {"bogofilter_us": theirs, "deciban_us": ours, "times_as_fast": theirs / ours}


def _files(folder: Path, messages: Sequence[Message]) -> str:
    """Write each mail to a file, and list their paths."""
    folder.mkdir()
    for number, message in enumerate(messages):
        (folder / str(number)).write_text(message.content)
    return "".join(f"{folder / str(number)}\n" for number in range(len(messages)))


def _run(command: list[str | Path], given: str = "") -> None:
    subprocess.run(command, input=given.encode(), check=True, stdout=subprocess.DEVNULL)


def _cpu(work: Callable[[], object]) -> float:
    """The least of a few tries, in microseconds, child processes included."""

    def used() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    moments = [used()]
    for _ in range(TRIES):
        work()
        moments.append(used())
    return 1e6 * float(np.diff(moments).min())


@click.command(help=__doc__)
@data_option
def main(data: Path) -> None:
    run(data)


if __name__ == "__main__":
    main()
