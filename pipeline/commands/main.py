"""The entry point: finds the command, and turns failures into a message and an exit status."""

import os
import sys

import click

from pipeline.commands.backtest import backtest
from pipeline.commands.cases import explain, forget, user
from pipeline.commands.check import check
from pipeline.commands.demo import demo
from pipeline.commands.inspect import inspect
from pipeline.commands.lists import lists
from pipeline.commands.model import model
from pipeline.commands.plan import plan
from pipeline.commands.run import run
from pipeline.commands.schema import schema
from pipeline.commands.score import score
from pipeline.commands.send import send
from pipeline.commands.status import status
from pipeline.commands.tail import tail
from pipeline.commands.train import train
from pipeline.errors import Failure
from pipeline.memory import tune_memory
from state.errors import StoreError


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="deciban")
def deciban() -> None:
    """Score messages and transactions for spam and fraud, and learn from labels."""


deciban.add_command(backtest)
deciban.add_command(check)
deciban.add_command(demo)
deciban.add_command(explain)
deciban.add_command(forget)
deciban.add_command(inspect)
deciban.add_command(lists)
deciban.add_command(model)
deciban.add_command(plan)
deciban.add_command(run)
deciban.add_command(schema)
deciban.add_command(score)
deciban.add_command(send)
deciban.add_command(status)
deciban.add_command(tail)
deciban.add_command(train)
deciban.add_command(user)


def main() -> None:
    tune_memory()
    try:
        deciban(prog_name="deciban")
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if not isinstance(error, Failure | StoreError):
            if os.environ.get("DECIBAN_DEBUG"):
                raise
            error = Failure(f"unexpected {type(error).__name__}; DECIBAN_DEBUG=1 shows where")
        click.echo(f"deciban: {error}", err=True)
        sys.exit(error.exit_status if isinstance(error, Failure) else 1)
