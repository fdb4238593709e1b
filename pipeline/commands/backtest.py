"""`deciban backtest`: how well a detector would have done on a labelled file."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import click

from pipeline import durations
from pipeline.commands.files import FileRequest, file_options, open_input
from pipeline.commands.terminal import json_option
from pipeline.errors import BadInput


@click.command()
@file_options
@click.option("--label-delay", default="0", metavar="7d", help="How long a label takes to come.")
@click.option("--measure-from", default="1", metavar="ROW|TIME", help="Earlier rows only teach.")
@click.option("--sort", is_flag=True, help="Replay in order of time, and not of the file.")
@click.option("--baseline/--no-baseline", default=True, help="Run plain naive Bayes beside it.")
@click.option("--scores", metavar="OUT", help="Write a score record for each row.")
@click.option("--report", metavar="OUT.html", help="Write a page of curves and mistakes.")
@json_option
def backtest(
    request: FileRequest,
    label_delay: str,
    measure_from: str,
    sort: bool,
    baseline: bool,
    scores: str | None,
    report: str | None,
    as_json: bool,
) -> None:
    """Replay a labelled FILE from an empty model, with no servers."""
    import msgspec

    from pipeline.backtest.backtest import Backtest, Choices
    from pipeline.backtest.wording import as_text
    from pipeline.settings.loading import load_settings

    choices = Choices(durations.seconds(label_delay), measure_from, sort, baseline)
    with (
        open_input(request, load_settings()) as given,
        _output(scores, request.name) as score_file,
        _output(report, request.name) as report_file,
    ):
        given.require_labels()
        test = Backtest(given, choices)
        summary = test.run(score_file)
        if report_file:
            report_file.write(test.report(summary))
    shown = msgspec.json.encode(summary).decode() if as_json else as_text(summary)
    click.echo(shown, err="-" in (scores, report))


@contextmanager
def _output(name: str | None, read: str) -> Iterator[IO[bytes] | None]:
    """A draft, which is copied to `name` only if the backtest ends well."""
    if name is None:
        yield None
        return
    path = Path(name)
    if name != "-":
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise BadInput(f"cannot write {name}")
        if path.exists() and Path(read).exists() and path.samefile(read):
            raise BadInput(f"{name} is the file being read; write to another")
    with tempfile.TemporaryFile() as draft:
        yield draft
        draft.seek(0)
        try:
            with click.open_file(name, "wb") as final:
                shutil.copyfileobj(draft, final)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise BadInput(f"cannot write {name}: {error.strerror}") from None
