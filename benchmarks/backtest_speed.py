"""`deciban backtest` of handbook, from file to report, beside River doing the same job."""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path

import click

from benchmarks.data import data_option
from benchmarks.fraud_peers import DAY
from benchmarks.report import show

DELAY_DAYS = 7


def measure(data: Path) -> dict[str, dict[str, float]]:
    """By system: the time of its whole process, start-up included, and how well it ranked."""
    handbook = data / "handbook.jsonl.gz"
    backtest = ["pipeline", "backtest", "--json", "--label-delay", f"{DELAY_DAYS}d"]
    _timed([*backtest, data / "cloudwalk.jsonl.gz"])  # the first run compiles
    rows = {
        "River": _timed(["benchmarks.fraud_peers", handbook, str(DELAY_DAYS * DAY)]),
        "deciban": _timed([*backtest, handbook]),
        "deciban --no-baseline": _timed([*backtest, "--no-baseline", handbook]),
    }
    river = rows["River"]
    return {
        name: row
        | {
            "times_River": river["seconds"] / row["seconds"],
            "times_River_by_cpu": river["cpu_seconds"] / row["cpu_seconds"],
        }
        for name, row in rows.items()
    }


def run(data: Path) -> None:
    show("backtest of handbook", measure(data))


def _timed(arguments: list[str | Path]) -> dict[str, float]:
    cpu, wall = _children_cpu(), time.perf_counter()
    done = subprocess.run([sys.executable, "-m", *arguments], check=True, stdout=subprocess.PIPE)
    return {
        "seconds": time.perf_counter() - wall,
        "cpu_seconds": _children_cpu() - cpu,
        "average_precision": json.loads(done.stdout)["average_precision"],
    }


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@click.command(help=__doc__)
@data_option
def main(data: Path) -> None:
    run(data)


if __name__ == "__main__":
    main()
