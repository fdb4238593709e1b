"""`deciban demo`."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import click

from pipeline.commands import terminal
from pipeline.phrases import percent

if TYPE_CHECKING:
    from pipeline.demo.show import Summary


@click.command()
@click.option("--kafka", is_flag=True, help="Send endless traffic to Kafka, for real workers.")
@click.option(
    "--rate",
    type=click.IntRange(1),
    default=100,
    metavar="N",
    help="With --kafka: events a second.",
)
@terminal.json_option
def demo(kafka: bool, rate: int, as_json: bool) -> None:
    """Run the whole job on generated traffic, with no servers."""
    import asyncio

    if kafka:
        from pipeline.demo.endless import send_traffic
        from pipeline.settings.loading import load_settings

        terminal.tell("Sending generated events and labels. Ctrl-C stops.")
        with suppress(KeyboardInterrupt):
            asyncio.run(send_traffic(load_settings(), rate))
        return

    terminal.tell("Starting the agents. The first run also compiles the model.")
    from pipeline.demo.show import ACTS, play

    summaries = {}
    for name in ACTS:
        summaries[name] = asyncio.run(play(name))
        if not as_json:
            click.echo(_told(name, summaries[name]))
    if as_json:
        terminal.echo_json(summaries)
    else:
        click.echo("\nNext, try it on your own labelled export: deciban backtest FILE")


def _told(name: str, summary: Summary) -> str:
    examples = (f"\n“{shown}”\n{terminal.alert(record)}" for shown, record in summary.examples)
    return "\n".join(
        [
            click.style(
                f"\n{name}: first it learnt from {summary.history:,} generated events", bold=True
            ),
            *examples,
            f"\nThen it scored {summary.events:,} more, {summary.events_per_second:,.0f} a second, "
            f"of which {summary.reviewed:,} were reviewed.",
            f"{summary.bad:,} were bad. Its {summary.alerts:,} alerts caught {summary.caught:,}: "
            f"precision {percent(summary.caught / max(summary.alerts, 1))}, "
            f"recall {percent(summary.caught / max(summary.bad, 1))}.",
        ]
    )
