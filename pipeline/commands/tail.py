"""`deciban tail`."""

from contextlib import closing, suppress
from itertools import islice

import click

from pipeline.commands import terminal


@click.command()
@terminal.detector_option
@click.option(
    "--last", type=click.IntRange(0), default=10, metavar="N", help="Start N alerts back."
)
@click.option("--count", type=click.IntRange(1), metavar="N", help="Stop after N alerts.")
@click.option("--audit", is_flag=True, help="Follow the audit sample in place of the alerts.")
@click.option("--json", "as_json", is_flag=True, help="Print each record as a line of JSON.")
def tail(detector: str | None, last: int, count: int | None, audit: bool, as_json: bool) -> None:
    """Follow the alerts, with their reasons."""
    import msgspec

    from pipeline.detector.records import ScoreRecord
    from pipeline.settings.loading import load_settings
    from pipeline.stream.following import follow

    settings = load_settings()
    named = map(settings.topics, terminal.chosen(settings, detector))
    topics = {one.audit if audit else one.alerts for one in named}
    with suppress(KeyboardInterrupt), closing(follow(settings.environment, topics, last)) as values:
        for value in islice(values, count):
            try:
                record = msgspec.json.decode(value, type=ScoreRecord)
            except msgspec.DecodeError:
                terminal.tell("passed over a record that is not a score record")
                continue
            click.echo(msgspec.json.encode(record) if as_json else terminal.alert(record))
