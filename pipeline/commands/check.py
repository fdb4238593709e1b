"""`deciban check`: whether a worker would start, and how it would read the topics."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from pipeline.commands import terminal
from pipeline.errors import Failure

if TYPE_CHECKING:
    from pipeline.inquiry.samples import Sample

COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command()
@terminal.detector_option
@click.option(
    "--records",
    default=3,
    show_default=True,
    type=click.IntRange(0, 1000),
    help="How many of each detector's latest records to read.",
)
@terminal.json_option
def check(detector: str | None, records: int, as_json: bool) -> None:
    """Try the settings and connections, and show how live records are read. Changes nothing."""
    from pipeline.inquiry.checkup import check_up
    from pipeline.settings.loading import load_settings

    settings = load_settings()
    checkup = check_up(settings, terminal.chosen(settings, detector), records)
    if as_json:
        terminal.echo_json(checkup)
    else:
        width = max(len(finding.subject) for finding in checkup.findings)
        for one in checkup.findings:
            level = click.style(f"{one.level:7}", COLOURS[one.level])
            click.echo(f"{level}  {one.subject:{width}}  {terminal.printable(one.message)}")
        for name, samples in checkup.samples.items():
            for sample in samples:
                click.echo(f"\n{name} reads {sample.place} as")
                for role, value in _rows(sample):
                    click.echo(terminal.printable(f"  {role:11}  {value}"))
    if problems := sum(finding.level == "problem" for finding in checkup.findings):
        raise Failure(f"the check found {problems} problem{'s' * (problems > 1)}")


def _rows(sample: Sample) -> Iterator[tuple[str, object]]:
    if sample.problem:
        yield "dead letter", sample.problem
    yield from sample.read.items()
    yield from (("entity", f"{name} = {value}") for name, value in sample.entities.items())
    yield from (("kept", f"{path} = {value}") for path, value in sample.kept.items())
    if sample.unread:
        yield "not read", ", ".join(sample.unread)
