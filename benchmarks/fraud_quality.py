"""Average precision and log loss on the transaction streams, with the peers run beside deciban."""

import gzip
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import lightgbm
import msgspec
import numpy as np
from sklearn.naive_bayes import GaussianNB

from benchmarks.data import data_option
from benchmarks.fraud_peers import DAY, SPANS, Table, examples, figures, online_logistic, refitted
from benchmarks.report import show


class Stream(NamedTuple):
    delay_days: int
    first: int | str  # the row or the date from which it is measured
    refit: str  # the peers' calendar period
    boosting: dict[str, float]  # LightGBM's settings, which suit the stream's size


STREAMS = {
    "handbook": Stream(
        7, "2018-07-01", "M", {"learning_rate": 0.05, "num_leaves": 31, "lambda_l2": 10}
    ),
    "cloudwalk": Stream(1, 1280, "D", {"learning_rate": 0.03, "num_leaves": 7, "lambda_l2": 5}),
}
TREES = 200


def measure(data: Path, streams: tuple[str, ...] = tuple(STREAMS)) -> dict[str, dict[str, dict]]:
    """By stream and then by system, the figures."""
    return {name: _compare(data / f"{name}.jsonl.gz", STREAMS[name]) for name in streams}


def run(data: Path, streams: tuple[str, ...] = tuple(STREAMS)) -> None:
    for name, rows in measure(data, streams).items():
        show(name, rows)


def _compare(path: Path, stream: Stream) -> dict[str, dict[str, float]]:
    delay = stream.delay_days * DAY
    table, logistic = _tabulate(path, delay)
    first = stream.first
    if isinstance(first, str):
        first = int(np.searchsorted(table.times, np.datetime64(first, "s").astype(float)))
    probabilities = {
        "Gaussian naive Bayes": refitted(_gaussian, table, first, delay, stream.refit),
        "online logistic": logistic[first:],
        "LightGBM": refitted(partial(_boosted, stream.boosting), table, first, delay, stream.refit),
        "deciban": _deciban(path, stream.delay_days)[first:],
    }
    return {name: figures(table.bad[first:], claimed) for name, claimed in probabilities.items()}


def _tabulate(path: Path, delay: float) -> tuple[Table, np.ndarray]:
    """The peers' features as a table, and the online model's probabilities from the same pass."""
    with gzip.open(path) as lines:
        rows = sum(1 for _ in lines)
    columns = defaultdict(lambda: np.full(rows, np.nan, np.float32))
    times, bad, logistic = np.empty(rows), np.empty(rows, bool), np.empty(rows)
    for row, (example, probability) in enumerate(online_logistic(examples(path, delay), delay)):
        times[row], bad[row], logistic[row] = example.time, example.bad, probability
        for name, value in example.features.items():
            columns[name][row] = value
    # Trees cannot divide, so they get the amount over each entity's mean too.
    for name in [name for name in columns if name.endswith(f" amount {SPANS[-1]}")]:
        columns[f"ratio to {name}"] = columns["amount"] / (columns[name] + 0.01)
    return Table(times, np.column_stack(list(columns.values())), bad), logistic


def _gaussian(features: np.ndarray, bad: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    model = GaussianNB().fit(np.nan_to_num(features).astype(float), bad)
    return lambda later: model.predict_proba(np.nan_to_num(later).astype(float))[:, 1]


def _boosted(
    settings: dict[str, float], features: np.ndarray, bad: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    fixed = {"objective": "binary", "verbose": -1, "num_threads": 1}
    return lightgbm.train(settings | fixed, lightgbm.Dataset(features, bad), TREES).predict


def _deciban(path: Path, delay_days: int) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        scores = Path(folder, "scores.jsonl")
        options = ["--label-delay", f"{delay_days}d", "--scores", scores, "--no-baseline"]
        command = [sys.executable, "-m", "pipeline", "backtest", path, *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        with scores.open("rb") as lines:
            return np.array([msgspec.json.decode(line)["probability"] for line in lines])


@click.command(help=__doc__)
@data_option
@click.argument("streams", nargs=-1, type=click.Choice(list(STREAMS)))
def main(data: Path, streams: tuple[str, ...]) -> None:
    run(data, streams or tuple(STREAMS))


if __name__ == "__main__":
    main()
