"""The long form of the fault suite: `python -m tests.faults`."""

import shutil
import tempfile
from pathlib import Path

import click

from tests.faults.faults import FAULTS, lose_a_second_of_redis
from tests.faults.suite import run_suite


@click.command()
@click.option("--seed", default=0)
@click.option("--rounds", default=7, help=f"Each has all {len(FAULTS)} faults.")
@click.option("--events", default=5_000_000, help="At least this many.")
@click.option("--per-second", default=6000)
@click.option("--lost-seconds", is_flag=True, help="Measure a Redis that loses its last second.")
def main(seed, rounds, events, per_second, lost_seconds):
    faults = {"Redis loses a second": lose_a_second_of_redis} if lost_seconds else FAULTS
    folder = Path(tempfile.mkdtemp(prefix="deciban-faults-"))
    click.echo(f"The logs are in {folder}, and stay there if a guarantee is broken.", err=True)
    findings = run_suite(folder, faults, rounds, events, per_second, seed)
    for name, value in (findings.figures | findings.breaches).items():
        click.echo(f"{name:46} {value:>12,}")
    if lost_seconds:
        del findings.breaches["events whose repeats differ"]
    if any(findings.breaches.values()):
        raise click.ClickException("a guarantee was broken")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
