"""`python -m benchmarks quality` or `speed`: every table, with the peers run beside deciban."""

import subprocess
import sys
from pathlib import Path

import click

from benchmarks.data import data_option

DATA = "--data"
# Each is a module that also runs alone. Separate processes keep one's memory from another's.
SUITES = {
    "quality": [("text_quality", DATA), ("evasion", DATA), ("fraud_quality", DATA)],
    "speed": [
        ("stream", "all"),
        ("text_speed", DATA),
        ("backtest_speed", DATA),
        ("http",),
        ("commands",),
    ],
}


@click.command(help=__doc__)
@click.argument("suite", type=click.Choice(list(SUITES)))
@data_option
def main(suite: str, data: Path) -> None:
    for module, *arguments in SUITES[suite]:
        folder = [str(data)] if DATA in arguments else []
        command = [sys.executable, "-m", f"benchmarks.{module}", *arguments, *folder]
        subprocess.run(command, check=True)


main()
