"""100·(1 − area under the ROC curve) on the text streams, with the peers run beside deciban."""

import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean

import click
import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.data import data_option
from benchmarks.report import show
from benchmarks.text_peers import PEERS
from benchmarks.text_streams import STREAMS, Message, load

Figures = dict[str, dict[str, float]]
CALIBRATION_BINS = 10


def measure(
    data: Path, streams: Sequence[str] = STREAMS, shuffle: int | None = None
) -> tuple[Figures, Figures]:
    """By stream: every system's ranking error, and deciban's other figures."""
    errors, others = {}, {}
    for name in streams:
        print(f"measuring {name}", file=sys.stderr)
        messages = load(data, name)
        if shuffle is not None:
            random.Random(shuffle).shuffle(messages)
        spam = np.array([message.is_spam for message in messages])
        peers = {peer: _error(spam, list(score(messages))) for peer, score in PEERS.items()}
        decibans = _deciban(messages)
        ours = _error(spam, decibans)
        errors[name] = peers | {"deciban": ours, "to the best peer": ours / min(peers.values())}
        others[name] = {"calibration error %": _calibration_error(spam, decibans)} | {
            f"recall at {rate:.1%}": _recall(spam, decibans, rate) for rate in (0.01, 0.001)
        }
    return errors, others


def run(data: Path, streams: Sequence[str] = STREAMS, shuffle: int | None = None) -> None:
    errors, others = measure(data, streams, shuffle)
    show("100·(1 − AUC)", errors)
    print(f"text ratio: {geometric_mean(row['to the best peer'] for row in errors.values()):.3f}")
    show("deciban", others)


def _deciban(messages: Sequence[Message]) -> np.ndarray:
    """It is given what the peers are: no user field and no time."""
    with tempfile.TemporaryDirectory() as folder:
        stream, scores = Path(folder, "stream.jsonl"), Path(folder, "scores.jsonl")
        rows = (
            {"email" if is_mail else "text": content, "label": "spam" if is_spam else "ham"}
            for content, is_mail, is_spam in messages
        )
        stream.write_text("\n".join(map(json.dumps, rows)))
        backtest = ["backtest", stream, "--scores", scores, "--no-baseline"]
        subprocess.run(
            [sys.executable, "-m", "pipeline", *backtest], check=True, stdout=subprocess.DEVNULL
        )
        with scores.open("rb") as lines:
            return np.array([json.loads(line)["decibans"] for line in lines])


def _error(spam: np.ndarray, scores: Sequence[float] | np.ndarray) -> float:
    return 100 * (1 - roc_auc_score(spam, scores))


def _recall(spam: np.ndarray, scores: np.ndarray, false_alarms: float) -> float:
    return np.mean(scores[spam] > np.quantile(scores[~spam], 1 - false_alarms, method="higher"))


def _calibration_error(spam: np.ndarray, decibans: np.ndarray) -> float:
    claimed = np.exp(-np.logaddexp(0, -decibans * np.log(10) / 10))
    bins = np.minimum(claimed * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return 100 * np.abs(np.bincount(bins, claimed - spam)).sum() / len(spam)


@click.command(help=__doc__)
@data_option
@click.option("--shuffle", type=int, metavar="SEED", help="Replay each stream in another order.")
@click.argument("streams", nargs=-1)
def main(data: Path, shuffle: int | None, streams: tuple[str, ...]) -> None:
    run(data, streams or STREAMS, shuffle)


if __name__ == "__main__":
    main()
