"""The entry point: finds the command, and turns failures into a message and an exit status."""

import sys

import click

from pipeline.commands.backtest import backtest
from pipeline.commands.inspect import inspect
from pipeline.commands.plan import plan
from pipeline.errors import Failure


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="deciban")
def deciban() -> None:
    """Score messages and transactions for spam and fraud, and learn from labels."""


deciban.add_command(backtest)
deciban.add_command(inspect)
deciban.add_command(plan)


def main() -> None:
    try:
        deciban(prog_name="deciban")
    except Failure as failure:
        click.echo(f"deciban: {failure}", err=True)
        sys.exit(failure.exit_status)
